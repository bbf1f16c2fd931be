"""`derive.check` in a browser: what the site serves for it, and the Python that runs there."""

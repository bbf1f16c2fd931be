"""The error that `numeric` raises."""


class FitError(ValueError):
    """Input that cannot be fitted. The message names the cause."""

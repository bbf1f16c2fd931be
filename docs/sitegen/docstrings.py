"""Show the doctests of docstrings as code. Markdown would read `>>>` as three nested quotes."""

import re
from typing import Any

import griffe


class FenceDoctests(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **kwargs: Any) -> None:
        if docstring := obj.docstring:
            docstring.value = re.sub(
                r"(?m)^>>> .*(\n.+)*", "```pycon\n\\g<0>\n```", docstring.value
            )

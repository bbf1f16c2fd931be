"""Docstrings are plain text with doctests. Make of them Markdown that says the same."""

import ast
import doctest
import re
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import Any

import griffe

DOCTEST = re.compile(r"(?m)^>>> .*(?:\n.+)*")
CODE_OR_STAR = re.compile(r"(?s)(`+).*?\1|\*")


def _imports(text: str, home: str) -> Iterator[str]:
    """A doctest sees its module's names. A reader who copies it has to import them."""
    source = "".join(example.source for example in doctest.DocTestParser().get_examples(text))
    names = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)]
    assigned = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    known, package = vars(import_module(home)), import_module(home.partition(".")[0])
    for name in sorted({node.id for node in names} & known.keys() - assigned):
        if isinstance(known[name], ModuleType):
            yield f"import {known[name].__name__} as {name}"
        else:
            yield f"from {package.__name__ if name in package.__all__ else home} import {name}"


class AsMarkdown(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **kwargs: Any) -> None:
        if not (docstring := obj.docstring):
            return
        text = docstring.value
        if DOCTEST.search(text):
            imports = "".join(f">>> {line}\n" for line in _imports(text, obj.module.path))
            text = DOCTEST.sub("```pycon\n\\g<0>\n```", text).replace(">>> ", f"{imports}>>> ", 1)
        docstring.value = CODE_OR_STAR.sub(lambda match: match[0] if match[1] else r"\*", text)

    def on_class_members(self, *, cls: griffe.Class, **kwargs: Any) -> None:
        """List the fields of a record that does not describe them."""
        is_record = any(str(base) == "NamedTuple" for base in cls.bases)
        if is_record and cls.docstring and "Attributes:" not in cls.docstring.value:
            fields = ", ".join(f"`{name}`" for name, a in cls.attributes.items() if a.annotation)
            cls.docstring.value += f"\n\nIts fields, in order: {fields}."

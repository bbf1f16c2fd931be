"""Lean names for users' symbols. Whatever a symbol is called, its name is only a name."""

import re
from collections.abc import Hashable

from sympy.printing.pretty.pretty_symbology import greek_unicode

from derive.lean.library import WORDS

GREEK = {name: letter for name, letter in greek_unicode.items() if name.islower() and letter != "λ"}
RESERVED = {"I", "E", "δ", "π", "ω", "Ω", "Prop", "Sort", *(w for w in WORDS if len(w) > 1)}


def identifier(name: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9α-κμ-ω]+", "_", name).strip("_")
    return plain if plain[:1].isalpha() else f"v{plain}"


def variable_name(wish: str) -> str:
    stem, *rest = identifier(wish).split("_")
    name = "_".join([GREEK.get(stem, stem), *rest])
    may_be_keyword = re.fullmatch("[a-z]{2,}", name) and name != "lambda"
    return f"{name}'" if may_be_keyword or name in RESERVED else name


class Names:
    def __init__(self) -> None:
        self._names: dict[Hashable, str] = {}

    def of(self, thing: Hashable, wish: str) -> str:
        """The same for the same thing, and another for any other."""
        if thing not in self._names:
            name = variable_name(wish)
            while name in self._names.values():
                name += "'"
            self._names[thing] = name
        return self._names[thing]

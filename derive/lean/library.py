"""The prelude: the definitions and lemmas that a file needs, and no others."""

import re
from collections.abc import Iterator
from importlib.resources import files
from typing import NamedTuple

DECLARED = r"(?:theorem|def|class|structure|inductive) ([\w.]+)"
WORD = re.compile(r"[^\W\d]\w*|[∑∏ᵀ]")
# Besides the names that it declares, what calls for a part.
SPELLINGS = re.compile(r'export \w+ \((.*)\)|(?:macro|elab|postfix:max) "(\S+?) ?"')


class PreludePart(NamedTuple):
    text: str
    provides: frozenset[str]  # A part that provides nothing is always there.


def _words(source: str) -> set[str]:
    code = re.sub(r"/--.*?-/|--[^\n]*", "", source, flags=re.DOTALL).replace("ᵀ", " ᵀ ")
    return set(WORD.findall(code.replace("Mat.", "Mat Mat_")))


def _parts(file: str, boundary: str) -> Iterator[PreludePart]:
    source = files(__package__).joinpath("prelude", file).read_text(encoding="utf-8")
    for text in re.split(boundary, re.sub(r"(?m)^-- .*\n", "", source).strip()):
        spellings = " ".join(a + b for a, b in SPELLINGS.findall(text))
        names = _words(" ".join([*re.findall(DECLARED, text), spellings]))
        yield PreludePart(text, frozenset(names - {"Mat"} if "structure" not in text else names))


_LEMMA = r"(?<!-/)\n+(?=theorem|variable|/--)"
DEFINITIONS = [*_parts("definitions.lean", "\n\n")]
LEMMAS = [
    *(part._replace(provides=frozenset()) for part in _parts("ring.lean", "\n\n")),
    *_parts("scalars.lean", _LEMMA),
    *_parts("matrices.lean", _LEMMA),
]
WORDS = _words(" ".join(part.text for part in DEFINITIONS + LEMMAS))


def needed(parts: list[PreludePart], source: str) -> list[str]:
    """Each part is about earlier ones only, so one pass from the end finds them all."""
    used, kept = _words(source), list[str]()
    for part in reversed(parts):
        is_idle = not kept and re.fullmatch("variable .*", part.text)
        if part.provides & used or not (part.provides or is_idle):
            kept.append(part.text)
            used |= _words(part.text)
    return kept[::-1]

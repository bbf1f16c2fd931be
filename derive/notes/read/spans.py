"""What every kind of markup is cut into, and the parts of the cutting that they share."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

Kind = Literal[
    "prose",  # Its text is words, without markup.
    "chapter",  # Its text is the title.
    "section",
    "exercise",  # One of several in a row.
    "inline",  # Its text is TeX, with each character at its place in the source.
    "display",
    "directive",  # Its text is what follows "provenfit:".
    "include",  # Its text is the name of a file whose notes stand here.
    "package",  # Its text is the name of a file that gives only macros.
    "settings",  # Its text is YAML.
    "script",  # Its text is JavaScript, which may configure MathJax.
]


class MarkupSpan(NamedTuple):
    kind: Kind
    start: int
    end: int
    text: str


class Region(NamedTuple):
    """A stretch of a text that is not plain prose, and what it holds."""

    start: int
    end: int
    spans: Iterable[MarkupSpan] = ()


def taken(kind: Kind, match: re.Match[str], group: str) -> Region:
    """A match, of which one group counts."""
    return Region(*match.span(), [MarkupSpan(kind, *match.span(group), match[group])])


def paragraph_break(start: int, end: int, words: str = "") -> Region:
    return Region(start, end, [MarkupSpan("prose", start, end, f"\n\n{words}")])


def scan(
    text: str,
    within: range,
    pattern: re.Pattern[str],
    interpret: Callable[[re.Match[str]], Region | None],
    words: Callable[[str], str],
    blocks: Iterable[Region] = (),
) -> Iterator[MarkupSpan]:
    """Cut a text at the blocks and at the matches that mean something. What starts first wins."""
    pending, position = deque(blocks), within.start
    match = pattern.search(text, position, within.stop)
    while match or pending:
        if pending and (match is None or pending[0].start <= match.start()):
            region: Region | None = pending.popleft()
        elif match:
            region = interpret(match)
            if region is None:
                match = pattern.search(text, match.end(), within.stop)
        if region is None or region.start < position:
            continue
        yield MarkupSpan("prose", position, region.start, words(text[position : region.start]))
        yield from region.spans
        position = min(region.end, within.stop)
        if match and match.start() < position:
            match = pattern.search(text, position, within.stop)
    yield MarkupSpan("prose", position, within.stop, words(text[position : within.stop]))


def blanked(text: str, filler: str = " ") -> str:
    """A text of the same length and lines, with nothing in it."""
    return "\n".join(filler * len(line) for line in text.split("\n"))


_STATEMENTS = {
    "Theorem. ": "theorem|thm|theo",
    "Lemma. ": "lemma|lem",
    "Proposition. ": "proposition|prop|prp|claim",
    "Corollary. ": "corollary|cor",
    "Definition. ": "definition|defn?|dfn|defi",
    "Assumption. ": "assumptions?|assum|asm|ass|axiom",
    "Example. ": "example|exm|exa|exmp",
    "Exercise. ": "exercise|exr|exer|problem|prob|question",
    "Solution. ": "solution|sol|soln|answer",
    "Proof. ": "proof|pf",
    "Remark. ": "remark|rem|rmk",
}


def statement_title(name: str) -> str:
    """What a reader sees at the top of an environment, a directive or a div of this name."""
    titles = (t for t, names in _STATEMENTS.items() if re.fullmatch(names, name, re.IGNORECASE))
    return next(titles, "")


_OPTIONS = re.compile(
    r"(?:[ \t]*:[\w-]+:(?:[ \t][^\n]*)?\n|[ \t]*---\n(?:[^\n]*\n){0,20}?[ \t]*---\n)*"
)


def after_options(text: str, start: int, end: int) -> int:
    """Where the body of a Sphinx or MyST directive starts."""
    options = _OPTIONS.match(text, start, end)
    return options.end() if options else start


def equations(text: str, start: int, end: int) -> Iterator[MarkupSpan]:
    """The displays of a math directive, in which a blank line parts one from the next."""
    depth = 0
    for mark in re.compile(r"\\begin\{|\\end\{|\n[ \t]*\n|\Z").finditer(text, start, end):
        depth += {r"\begin{": 1, r"\end{": -1}.get(mark[0], 0)
        if (mark[0].isspace() and depth == 0) or not mark[0]:
            if text[start : mark.start()].strip():
                yield MarkupSpan("display", start, mark.start(), text[start : mark.start()])
            start = mark.end()

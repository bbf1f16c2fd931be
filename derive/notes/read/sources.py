"""Find the math, the prose and the directives in a file, and keep their places."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes

from derive.errors import DeriveError

TEX_SUFFIXES = (".tex", ".ltx", ".sty", ".rnw")
SUFFIXES = (".md", ".markdown", ".mdx", ".qmd", ".rmd", ".tex", ".ipynb", ".txt")
MAX_BYTES = 100_000_000


@dataclass(frozen=True)
class Source:
    """A file's text, or one Markdown cell of a notebook."""

    file: str
    text: str
    cell: int | None = None

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def locate(self, offset: int) -> tuple[int, int]:
        """The line and the column of an offset, both from 1."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def place(self, offset: int) -> str:
        line, column = self.locate(offset)
        return f"{self.file}:{f'cell {self.cell}:' if self.cell else ''}{line}:{column}"

    def position(self, offset: int) -> dict[str, str | int | None]:
        line, column = self.locate(offset)
        return {"file": self.file, "cell": self.cell, "line": line, "column": column}


class Notice(NamedTuple):
    """Something that was left unread, and the place that asks for it."""

    source: Source
    offset: int
    message: str


class Span(NamedTuple):
    """A stretch of a source. `assume` is the math of a directive."""

    kind: str  # prose, chapter, section, inline, display, macros or assume
    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]


def files(paths: Sequence[Path]) -> list[Path]:
    """Each named file, and the notes in each named folder outside its hidden and built parts."""
    found: list[Path] = []
    for path in paths:
        inside = [
            file
            for file in sorted(path.rglob("*"))
            if file.suffix.lower() in SUFFIXES and file.is_file()
            if not re.search(
                r"(^|/)(\.|(_build|node_modules|site-packages)/)", file.relative_to(path).as_posix()
            )
        ]
        if path.is_dir() and not inside:
            raise DeriveError(f"{path}: no notes in this folder ({', '.join(SUFFIXES)})")
        found += inside or [path]
    return list(dict.fromkeys(found))


def read(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise DeriveError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    data = path.read_bytes()
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"]).best()
    if text is None or data.startswith(b"%PDF") or "\0" in str(text):
        raise DeriveError(f"{path}: not a text file; give the Markdown, TeX or notebook source")
    return str(text)


def cells(text: str, file: str) -> list[Source]:
    """The Markdown cells of a notebook. Any other file is one cell."""
    if not file.lower().endswith(".ipynb"):
        return [Source(file, re.sub("\r\n?", "\n", text))]
    try:
        return [
            Source(file, "".join(cell["source"]), number)
            for number, cell in enumerate(json.loads(text)["cells"], 1)
            if cell["cell_type"] == "markdown"
        ]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise DeriveError(f"{file}: not a Jupyter notebook ({error})") from None


# No math runs on into a new paragraph of words, so a $$ that is never closed ends there.
_BREAK = r"\n[ \t]*\n(?:[ \t]*\n|\#|[A-Za-z]{2,}[ ,:]+[a-z]{2})"
_BLOCK = rf"(?:(?!{_BREAK})[^\\$]|\\.|\$(?!\$))"
_DISPLAYS = r"(?:equation|align|alignat|flalign|eqnarray|gather|multline|displaymath|dmath|"
_DISPLAYS += r"IEEEeqnarray|aligned|split)\*?"
_MACRO = r"\\(?:(?:re)?newcommand|providecommand|DeclareMathOperator|DeclarePairedDelimiter|def)\b"
_MATH = rf"""
    \$\$(?P<display_dollars>{_BLOCK}*+)(?:\$\$)?
  | \\(?P<doubled>\\?)\[(?P<display_brackets>(?:(?!\\\[)[^\\]|\\[^[])*?)\\(?P=doubled)\]
  | (?P<display_named>\\begin\{{(?P<name>{_DISPLAYS})\}}
        (?:(?!\\begin\{{(?P=name)\}}).)*?\\end\{{(?P=name)\}})
  | \\\\?\((?P<inline_brackets>(?:[^\\]|\\[^(])*?)\\\\?\)
  | (?P<macros>{_MACRO})
  | \\.
"""
_INLINE = r"(?:[^\\$\n]|\\.|\n(?![ \t]*\n))+"
_TEX = rf"""
    %[ \t]*provenfit:(?P<directive>[^\n]*)
  | (?P<hidden>%[^\n]* | \\verb\*?(?P<bar>[^\w\s])[^\n]*?(?P=bar) | \\iffalse\b.*?(?:\\fi\b|\Z)
      | \\begin\{{(?P<code>verbatim|Verbatim|lstlisting|minted|comment)\*?\}}
        .*?(?:\\end\{{(?P=code)\*?\}}|\Z)
      | \\end\{{document\}}.* | \\\\)
  | \\(?:input|include|usepackage)\{{(?P<input>[^{{}}\n]*)\}}
  | (?P<chapter>\\(?:chapter|part)\b) | (?P<section>\\(?:sub)*section\b)
  | {_MATH}
  | \$(?P<inline_dollars>{_INLINE})\$
"""
_MARKDOWN = rf"""
    (?:<!--|^%)[ \t\n]*provenfit:(?P<directive>(?:(?<=provenfit:)(?:(?!<!--).)*?-->)|[^\n]*)
  | ^[ \t>]*(?P<math_fence>```+|~~~+|:::+)[ ]*(?:\{{math\}}|math\b)[^\n]*\n
        (?:[ \t]*:\w+:[^\n]*\n|---\n.*?\n---\n)*(?P<display_fenced>.*?)(?:(?P=math_fence)|\Z)
  | ^[ \t>]*(?:```+|~~~+)\{{(?:note|tip|hint|important|warning|caution|attention|admonition
        |dropdown|margin|sidebar|toggle|exercise|solution|proof|theorem|prf:\w+|=latex|=tex)\}}
  | \{{\{{<[ ]*include[ ]+(?P<input>[^\s>]+)[ ]*>\}}\}}
  | ^[ ]+['"]?(?P<macros_listed>\\[A-Za-z]+['"]?:[ ]*['"][^\n]*)['"],?[ ]*$
  | (?P<hidden_indented>(?<=\n\n)(?:(?:[ ]{{4}}|\t)[^\n]*\n+)++)
  | (?P<hidden><!--.*?(?:-->|\Z) | ^%[^\n]* | <(?P<tag>pre|code|script)\b.*?(?:</(?P=tag)>|\Z)
      | ^[ \t>]*(?P<fence>```+|~~~+)[^`\n]*(?:\n.*?^[ \t>]*(?P=fence)[`~]*[ \t]*$|.*)
      | (?<!`)(?P<ticks>`++)[^\n]*?(?<!`)(?P=ticks)(?!`) | \]\([^()\s]*\))
  | (?:\{{math\}}|\$)`(?P<inline_role>[^`\n]+)`\$?
  | (?P<chapter>^\#[ ]) | (?P<section>^\#\#+[ ])
  | {_MATH}
  | \$(?P<inline_dollars>(?!\d[\d,.]*[ ]+[a-z]{{2}}){_INLINE})\$(?!\d)
"""
_TEX_PATTERN, _MARKDOWN_PATTERN = (re.compile(p, re.M | re.S | re.X) for p in (_TEX, _MARKDOWN))
_CLOSING_FENCE = re.compile(r"[ \t>]*(```+|~~~+)[ \t]*$", re.M)


def spans(source: Source, parents: tuple[str, ...] = ()) -> Iterator[Span]:
    """The source in order, without its code, its comments and the blocks it asks to skip."""
    is_tex = source.file.lower().endswith(TEX_SUFFIXES) or "\\documentclass" in source.text[:500]
    pattern, text = _TEX_PATTERN if is_tex else _MARKDOWN_PATTERN, source.text
    position, skip, open_admonitions = 0, "", 0
    while match := pattern.search(text, position):
        yield Span("prose", source, position, match.start())
        position = match.end()
        group = next((name for name in _KINDS if match.groupdict().get(name) is not None), "")
        kind, (start, end) = _KINDS.get(group), match.span(group or 0)
        if group == "directive":
            word, _, rest = match[group].removesuffix("-->").strip().partition(" ")
            if word in ("define", "assume", "let"):
                start = text.index(word, start) + len(word)
                yield Span("assume", source, start, start + 1 + len(rest))
            elif word in ("skip", "off", "on"):
                skip = word
            else:
                raise DeriveError(
                    f"{source.place(start)}: unknown directive {word!r}; "
                    "use define, assume, skip, off or on"
                )
        elif group == "input":
            yield from _included_macros(source, match[group], parents)
        elif group == "hidden_indented":  # Code, unless it is the body of a list or an admonition.
            above = text[max(0, start - 2000) : start].rstrip().rpartition("\n")[2]
            if re.match(r"[-*+\d!?=:>\s<]|$", above) or source.file.lower().endswith(".txt"):
                position = start + 1
        elif group == "hidden":
            # A bare fence closes an open MyST admonition, whose body is prose and not code.
            if open_admonitions and (fence := _CLOSING_FENCE.match(text, start)):
                position, open_admonitions = fence.end(), open_admonitions - 1
        elif kind is None:
            open_admonitions += match[0].endswith("}") and len(match[0]) > 2
        elif group == "macros":
            position = _end_of_macro(text, end)
            yield Span(kind, source, start, position)
        elif skip == "skip" and kind == "display":
            skip = ""
        elif skip != "off":
            yield Span(kind, source, start, end)
    yield Span("prose", source, position, len(text))


_KINDS = {
    group: group.partition("_")[0]
    for group in {**_TEX_PATTERN.groupindex, **_MARKDOWN_PATTERN.groupindex}
    if re.match("display|inline|macros|chapter|section|directive|input|hidden", group)
}


def _end_of_macro(text: str, start: int) -> int:
    """The end of the first line, past `start`, on which every brace is closed."""
    depth = 0
    for mark in re.compile(r"\\.|[{}]|\n(?![ \t]*\{)|\$").finditer(text, start, start + 5000):
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if depth <= 0 and mark[0] in "\n$":
            return mark.start()
    return min(len(text), start + 5000)


def _included_macros(source: Source, name: str, parents: tuple[str, ...]) -> Iterator[Span]:
    """The macros of a file that this one loads from its own folder."""
    for suffix in ("", ".tex", ".sty"):
        path = Path(source.file).parent / (name + suffix)
        if (
            path.suffix in (*TEX_SUFFIXES, *SUFFIXES)
            and path.is_file()
            and str(path.resolve()) not in parents
        ):
            included = spans(Source(str(path), read(path)), (*parents, str(path.resolve())))
            yield from (span for span in included if span.kind == "macros")

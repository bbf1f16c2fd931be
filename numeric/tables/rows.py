"""The one classifier of rows. It serves to find a table, and to judge each odd row in it."""

import re
from collections import defaultdict
from collections.abc import Set
from enum import Enum
from typing import NamedTuple

from numeric.tables.cells import Block
from numeric.tables.spelling import Status, kind

SUMMARY = re.compile(
    r"""(?xi) \W{0,3} (?: (?P<sum> total[set]? | totaal | sum | summe | somme | suma | (ins)?gesamt
        | razem | ogółem | celkem | yhteensä | összesen | итого | всего )
    | (?P<mean> average | avg | mean | median | mittelwert | moyenne | promedio | overall | průměr
        | durchschnitt | gemiddelde? | średnia | keskiarvo | среднее | st(an)?d\w*\W*(dev|err)\w* )
    | (?P<subtotal> sub\W?totals? | grand\ total | zwischensumme )
    | (?P<weak> .+\ totals? | (totals?|sum|mean|average)\W.* | m(in|ax)(imum)? | count | n | std
        | s\.?[de]\.? | sem | var | variance | range | mode | r?cv | slope | intercept | r\^?[2²]
        | correl(ation)? | skew(ness)? | kurt(osis)? | iqr | m[eé]dia | mittel | ø | ensemble ) )
    \W{0,3}"""
)
_COMMENT = re.compile(r"(?i)[#%!;]|//|(sources?|notes?|quelle):")


class Role(Enum):
    DATA = "data"
    COMMENT = "a comment"
    WORDS = "text, not data"
    SUMMARY = "a summary of other rows"


class Row(NamedTuple):
    """A row's cells, less any comment after its numbers, and the columns of each kind of cell."""

    line: int
    text: str
    cells: list[str]
    values: set[int]
    words: set[int]
    flaws: set[int]

    @classmethod
    def of(cls, block: Block, index: int) -> "Row":
        cells = block.row(index)
        columns: dict[Status, set[int]] = defaultdict(set)
        for column, cell in enumerate(cells):
            if columns[Status.VALUE] and _opens_comment(cell, block.separator):
                del cells[column:]
                break
            columns[kind(cell)].add(column)
            if column in columns[Status.VALUE] and "#" in cell:
                del cells[column + 1 :]
                break
        text = block.raw(index).decode(errors="surrogateescape").strip("\r ")
        kinds = (columns[status] for status in (Status.VALUE, Status.TEXT, Status.MALFORMED))
        return cls(int(block.lines[index]), text, cells, *kinds)

    @property
    def is_marked(self) -> bool:
        """Whether it starts like a comment, and not like a spreadsheet's #REF! or ####."""
        start = self.cells[0]
        is_overflow = start.startswith("###") and 0 in self.flaws and not self.words and self.values
        return bool(_COMMENT.match(start)) and kind(start) != Status.MISSING and not is_overflow

    def role(self, numeric: Set[int]) -> Role:
        """What the row is, in a table that has numbers in these columns."""
        has_numbers = bool(self.values & numeric)
        is_label = has_numbers and 0 not in numeric and re.match(r"\W\w", self.cells[0])
        if self.is_marked and not is_label:  # as #1 or #ff0000 may be
            return Role.COMMENT
        if has_numbers:
            is_summary = any(SUMMARY.fullmatch(self.cells[k]) for k in self.words & numeric)
            return Role.SUMMARY if is_summary else Role.DATA
        is_prose = re.search(r"[^\W\d]{2}.* .*[^\W\d]{2}", self.text) and self.flaws == {0}
        is_damaged = self.flaws & numeric and not (is_prose or self.words & numeric)
        return Role.DATA if is_damaged else Role.WORDS


def _opens_comment(cell: str, separator: str) -> bool:
    if separator == " ":
        return cell.startswith("#") and kind(cell) != Status.MISSING
    return cell.startswith("# ")

"""Enumerate the ways to read an ambiguous step, most plausible first."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

MAX_READINGS = 24
Option = TypeVar("Option")


class Reading:
    """One set of answers to the questions that come up while a step is read."""

    def __init__(self, picks: dict[str, int]) -> None:
        self.picks = picks
        self.asked: dict[str, int] = {}
        self.conventions: dict[str, None] = {}
        self.is_spare = False  # Set if this reading can prove a step but need not be refuted.
        self.doubt = ""  # Set if this reading can excuse a step but is too strained to prove it.

    def choose(self, question: str, options: Sequence[Option]) -> Option:
        self.asked.setdefault(question, len(options))
        return options[min(self.picks.get(question, 0), len(options) - 1)]

    def maybe(self, alternative: str, is_doubtful: bool = False) -> bool:
        """False at first, and True in a later reading, which then reports the alternative."""
        is_taken = self.choose(alternative, (False, True))
        if is_taken:
            self.note(alternative)
            self.doubt = alternative if is_doubtful else self.doubt
        return is_taken

    def note(self, convention: str) -> None:
        self.conventions[convention] = None


def readings() -> Iterator[Reading]:
    """Each reading must be used before the next is asked for: its questions lead to the rest."""
    pending: list[dict[str, int]] = [{}]
    for picks in pending:
        reading = Reading(picks)
        yield reading
        settled = dict(picks)
        for question, count in reading.asked.items():
            if question not in picks:
                pending += [{**settled, question: pick} for pick in range(1, count)]
                settled[question] = 0

"""What notation leaves open. The first proof to ask a question settles it for its section."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

MAX_READINGS = 12
Option = TypeVar("Option")


class Choices:
    """One set of answers to the questions that come up while a step is given its meaning."""

    def __init__(
        self, settled: Mapping[str, int], trying: Mapping[str, int] = {}, with_rivals: bool = False
    ) -> None:
        self.settled, self.trying, self.with_rivals = settled, trying, with_rivals
        self.asked: dict[str, int] = {}  # Each open question, and how many answers it has.
        self.answers: dict[str, int] = {}
        self.conventions: dict[str, None] = {}
        self.rival = ""  # Set if this reading can excuse a step, but is too strained to prove it.

    def choose(self, question: str, options: Sequence[Option]) -> Option:
        if question not in self.settled:
            self.asked.setdefault(question, len(options))
        pick = self.settled.get(question, self.trying.get(question, 0))
        self.answers[question] = pick
        return options[min(pick, len(options) - 1)]

    def maybe(self, alternative: str) -> bool:
        """False at first, and True in a later reading, which then reports the alternative."""
        is_taken = self.choose(alternative, (False, True))
        if is_taken:
            self.note(alternative)
        return is_taken

    def perhaps(self, alternative: str) -> bool:
        """Like `maybe`, for an alternative that each step may take or leave."""
        is_taken = self.maybe(alternative)
        del self.answers[alternative]
        return is_taken

    def rivalled(self, alternative: str) -> bool:
        """Like `perhaps`, for an alternative that never proves a step."""
        if self.with_rivals:
            self.asked.setdefault(alternative, 2)
        if self.trying.get(alternative):
            self.rival = alternative
        return bool(self.trying.get(alternative))

    def take_over(self, other: "Choices") -> None:
        self.asked |= other.asked
        self.answers |= other.answers
        self.conventions |= other.conventions
        self.rival = other.rival

    def note(self, convention: str) -> None:
        self.conventions[convention] = None


def readings(settled: Mapping[str, int], with_rivals: bool) -> Iterator[Choices]:
    """Each reading must be used before the next is asked for: its questions lead to the rest."""
    pending: list[dict[str, int]] = [{}]
    for trying in pending:
        choices = Choices(settled, trying, with_rivals)
        yield choices
        passed = dict(trying)
        for question, count in choices.asked.items():
            if question not in trying:
                pending += [{**passed, question: pick} for pick in range(1, count)]
                passed[question] = 0

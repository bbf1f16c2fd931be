"""A slip that a later step undoes is one finding, with the false steps between them."""

from collections.abc import Sequence
from dataclasses import replace

from derive.notes.judge.assertion import Assertion
from derive.notes.judge.proof import Search
from derive.notes.meaning.environment import Environment
from derive.notes.report.results import Step

MAX_SLIP_LENGTH = 12


def _leap(first: Assertion, last: Assertion) -> Assertion | None:
    """The step from before one slip to after another, if both are in one derivation."""
    if last.premises and last.position != "later":
        return replace(last, premises=first.premises)
    if first.relation.first in last.earlier:
        return last.about(last.relation.with_args(first.relation.first, last.relation.second))
    return None


def mark_recovery(judged: Sequence[tuple[Assertion, Step]], environment: Environment) -> None:
    """If the last of these steps undoes an earlier slip, say so on each."""
    recent = judged[-MAX_SLIP_LENGTH - 1 :]
    last, recovery = recent[-1]
    for start, (first, slip) in enumerate(recent[:-1]):
        if slip.status != "refuted" or slip.recovery or slip.slip:
            continue
        if (leap := _leap(first, last)) and Search(leap, environment).proof():
            slip.recovery = recovery
            for _, later in recent[start + 1 :]:
                later.slip = slip if later.status == "refuted" else None
            return

"""Ask the kernel, once for each claim."""

from collections.abc import Sequence
from functools import lru_cache

from derive.errors import Undecided
from derive.kernel import Theorem, deduce
from derive.kernel.scalars import MAX_PARTS
from derive.kernel.terms import Term

# No screen tells when facts will not help. In real notes, no proof from facts has needed more.
MAX_PARTS_WITH_FACTS = 1_000


@lru_cache(maxsize=1 << 10)
def theorem_of(claim: Term, *given: Term) -> Theorem | str:
    """The theorem, or why there is none."""
    try:
        return deduce(claim, given, parts=MAX_PARTS_WITH_FACTS if given else MAX_PARTS)
    except Undecided as failure:
        return str(failure)


def holds(claim: Term, given: Sequence[Term] = ()) -> bool:
    return isinstance(theorem_of(claim, *given), Theorem)

"""The list of theorems. Each is proved when it is first asked for."""

from collections.abc import Callable
from functools import cache, wraps

from derive.kernel import Theorem

THEOREMS: dict[str, Callable[[], Theorem]] = {}


def theorem(proof: Callable[[], Theorem]) -> Callable[[], Theorem]:
    """List a proof under its function's name, with its docstring as its meaning."""

    @cache
    @wraps(proof)
    def proved() -> Theorem:
        return proof().titled(proof.__name__, " ".join((proof.__doc__ or "").split()))

    THEOREMS[proof.__name__] = proved
    return proved

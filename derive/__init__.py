"""Prove least-squares results for every N, check derivations, and generate code from proofs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from derive.errors import DeriveError

if TYPE_CHECKING:
    from derive.crosschecking import crosscheck
    from derive.kernel import Cov, E, ForAll, Random, Theorem, Var, define
    from derive.models import model
    from derive.models.fit import fit
    from derive.notes import check
    from derive.proofs.calc import calc
    from derive.proofs.verdict import Verdict, prove

__all__ = [
    "Cov",
    "DeriveError",
    "E",
    "ForAll",
    "Random",
    "Theorem",
    "Var",
    "Verdict",
    "calc",
    "check",
    "crosscheck",
    "define",
    "fit",
    "model",
    "prove",
]

# Loaded on first use, so that `provenfit fit` and `--help` do not wait for sympy.
_HOMES = {
    "Cov": "kernel",
    "E": "kernel",
    "ForAll": "kernel",
    "Random": "kernel",
    "Theorem": "kernel",
    "Var": "kernel",
    "Verdict": "proofs.verdict",
    "calc": "proofs.calc",
    "check": "notes",
    "crosscheck": "crosschecking",
    "define": "kernel",
    "fit": "models.fit",
    "model": "models",
    "prove": "proofs.verdict",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'derive' has no attribute {name!r}")
    return getattr(import_module(f"derive.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

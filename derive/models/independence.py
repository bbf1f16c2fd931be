"""Refuse a model whose terms are dependent, whatever the data.

No algebra knows every identity (sin 2x, log x², cosh² − sinh²), so this looks at the terms' values
to many digits. It can only refuse: independence on the user's data stays a hypothesis.
"""

from collections.abc import Sequence
from random import Random

import sympy as sp
from flint import arb, ctx, fmpq

from derive.errors import DeriveError
from derive.kernel.terms import Term
from derive.refute.numbers import ball

BITS = 1024
POINTS_TRIED = 2_000


def _dot(u: Sequence[Term], v: Sequence[Term]) -> Term:
    return sum(a * b for a, b in zip(u, v, strict=True))


def _rows(columns: Sequence[Term], variables: Sequence[Term]) -> list[list[Term]]:
    """The terms at points of many sizes and both signs, each row scaled to length one."""
    random, rows = Random(0), []
    centres = [
        0,
        *(sign * n for c in columns for n in sorted(c.atoms(sp.Rational)) for sign in (1, -1)),
    ]
    for _ in range(POINTS_TRIED):
        point = {
            v: ball(sp.S(random.choice(centres)))
            + arb(fmpq(random.randint(-9999, 9999), 10 ** random.randint(2, 4)))
            for v in variables
        }
        row = [ball(column, point) for column in columns]
        if all(value.is_finite() for value in row):
            length = _dot(row, row).sqrt()
            rows.append([value / length for value in row] if length > 0 else [arb(0)] * len(row))
        if len(rows) == 4 * len(columns) + 20:
            return rows
    raise DeriveError("the model has no real value at almost any of the points tried")


def require_independent(
    parameters: Sequence[Term], columns: Sequence[Term], variables: Sequence[Term]
) -> None:
    with ctx.workprec(BITS):
        basis: list[list[Term]] = []
        for k, values in enumerate(zip(*_rows(columns, variables), strict=True)):
            rest, noise = list(values), _dot(values, values) * arb(2) ** -BITS
            for unit in basis:
                projection = _dot(unit, rest)
                rest = [(v - projection * u).mid() for u, v in zip(unit, rest, strict=True)]
            squared_length = _dot(rest, rest)
            if not squared_length > noise:
                others = ", ".join(map(str, parameters[:k]))
                cause = f"a combination of those of {others}" if noise > 0 else "zero"
                raise DeriveError(
                    f"the terms are dependent: that of {parameters[k]} is always {cause}, "
                    "so no data can fix the parameters"
                )
            basis.append([v / squared_length.sqrt() for v in rest])

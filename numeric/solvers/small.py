"""The coefficients of a small fit, in Python's integers, so that a short script starts quickly.

Error: none but the last rounding. It leaves to the exact solver whatever that might refuse.
"""

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from numeric.columns import Array, Column, quotient
from numeric.inputs import Data
from numeric.limbs import Unit, block_sums, gram_rows
from numeric.model import Model
from numeric.solvers.answer import NOISE, Answer

if TYPE_CHECKING:
    from numeric.solvers.exact import Solution

MOST_TERMS = 6
MOST_ROWS = 2**13


def solve(data: Data) -> Answer | None:
    """What `exact.solve` would answer, or None."""
    model = data.model
    if not (model.intercept and 1 < model.width <= MOST_TERMS and data.rows <= MOST_ROWS):
        return None
    if model.absolute or len((block := data.block(slice(None)))[0]) < model.width:
        return None
    sums, units = block_sums(block, [c.scale for c in data.columns], model.degree, model.weighted)
    if (ratios := _eliminate(model, gram_rows(sums, model.degree))) is None:
        return None
    y_top, y_bottom = units[len(model.x_names)]
    terms = [(1, 1), *((units[j][0] ** k, units[j][1] ** k) for j, k in model.powers)]
    coef = [
        quotient(top * y_top * x_bottom, bottom * y_bottom * x_top)
        for (top, bottom), (x_top, x_bottom) in zip(ratios, terms, strict=True)
    ]
    if any(map(math.isinf, coef)):
        return None
    weights = data.columns[-1]._replace(values=block[-1].copy()) if model.weighted else None
    n = len(block[0])
    return Answer(np.array(coef), n, model, partial(_solution, model, n, sums, units, weights))


def _eliminate(model: Model, gram: list[list[int]]) -> list[tuple[int, int]] | None:
    """Solve by Bareiss's method: its pivots are the leading minors, and its divisions are exact."""
    rows, last, diagonal = gram[:-1], 1, 1
    for k in range(len(rows)):
        own, pivot = rows[k], rows[k][k]
        if not pivot:
            return None
        diagonal *= gram[k][k]
        # By Hadamard's inequality, no Gⱼⱼ·(G⁻¹)ⱼⱼ of the columns exceeds this quotient.
        if k == len(model.x_names):
            noise = (NOISE * math.hypot(*model.roundings)) ** 2
            if noise and noise * quotient(diagonal, pivot) > 0.5:
                return None
        for i, row in enumerate(rows):
            if i != k:
                rows[i] = [(pivot * a - row[k] * b) // last for a, b in zip(row, own, strict=True)]
        last = pivot
    return [(row[-1], last) for row in rows]


def _solution(
    model: Model, n: int, sums: Array, units: list[Unit], weights: Column | None
) -> "Solution":
    from flint import fmpq

    from numeric.solvers.exact import Solution
    from numeric.sums import Gram, log_sum

    logs = 0.0 if weights is None else log_sum(weights)
    return Solution(Gram.scaled(model, n, sums, [fmpq(*unit) for unit in units], logs))

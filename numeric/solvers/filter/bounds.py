"""The errors of the kernels' sums, which docs/reference/exact-solver.md derives."""

from numeric.solvers.filter import BLOCK

U = 2.0**-53


def relative_error(degree: int, size: int, rows: float, additions: float) -> float:
    """ε: the sums and their factorisation are those of a matrix within ε·dᵢ·dⱼ of the true one."""
    low_parts = 4 * degree + 10
    summing = low_parts * (min(rows, BLOCK) + low_parts + 4) + 4 * additions
    return (summing + 64 * (size + 4)) * U * U


def pilot_error(degree: int, size: int, is_deep: bool, rest: float, constant: float) -> float:
    """δ: the error of y less its pilot fit, from the size of the pilot's constant and the rest."""
    low_parts = 4 * degree + 10
    powers = low_parts**2 * rest if degree > 1 else 0.0
    if is_deep:
        return (100 * size**3 * U * rest + powers) * U * U
    return (4 * (size + 1) * (5 * size + low_parts) * (rest + constant) + powers) * U * U

"""The textbook methods, in plain float64, for teaching and for comparison.

Each takes the design matrix A and the observations y, and returns the coefficients. Below,
u = 2⁻⁵³, κ is the condition number of A with its columns scaled to one size, and errors are
relative to the largest scaled coefficient.
"""

import numpy as np

from numeric.columns import Floats
from numeric.errors import FitError
from numeric.inputs import Data


def sums(design: Floats, y: Floats) -> Floats:
    """Fill the textbook's matrix of sums (N, Σx, Σx², ...) one entry at a time, and eliminate.

    Error: about κ²u. Defeated by κ near 10⁸: a line on timestamps, a cubic in calendar years.
    """
    matrix = np.array([[np.sum(a * b) for b in design.T] for a in design.T])
    return _eliminate(matrix, np.array([np.sum(a * y) for a in design.T]))


def normal(design: Floats, y: Floats) -> Floats:
    """Solve AᵀA a = Aᵀy, which is the system of `sums` formed by matrix products.

    Error: about κ²u. Defeated by κ near 10⁸, where forming AᵀA has already lost every digit.
    """
    return _eliminate(design.T @ design, design.T @ y)


def qr(design: Floats, y: Floats) -> Floats:
    """Make A triangular by Householder reflections, then substitute backwards.

    Error: about κu + κ²u·‖residual‖/‖y‖. Defeated by κ near 10¹⁶ (a cubic on timestamps), or
    near 10⁸ when the fit is poor.
    """
    work = np.column_stack([design, y])
    width = design.shape[1]
    for k in range(width):
        mirror = work[k:, k].copy()
        # Adding with the same sign avoids cancellation.
        mirror[0] += np.copysign(np.linalg.norm(mirror), mirror[0])
        work[k:, k:] -= np.outer(mirror, 2 * (mirror @ work[k:, k:]) / (mirror @ mirror))
    return _substitute(work[:width])


def svd(design: Floats, y: Floats) -> Floats:
    """Apply the pseudoinverse V Σ⁻¹ Uᵀ from LAPACK's decomposition, cutting off no small σ.

    Error: as for `qr`, and defeated by the same data.
    """
    u, sigma, vt = np.linalg.svd(design, full_matrices=False)
    return np.asarray(vt.T @ (u.T @ y / sigma))


METHODS = {solver.__name__: solver for solver in (sums, normal, qr, svd)}


def _eliminate(matrix: Floats, right: Floats) -> Floats:
    """Gaussian elimination with partial pivoting."""
    work = np.column_stack([matrix, right])
    for k in range(len(work)):
        pivot = k + int(np.argmax(np.abs(work[k:, k])))
        work[[k, pivot]] = work[[pivot, k]]
        work[k + 1 :] -= np.outer(work[k + 1 :, k] / work[k, k], work[k])
    return _substitute(work)


def _substitute(work: Floats) -> Floats:
    """Solve an upper triangular system whose last column is its right-hand side."""
    coef = np.zeros(len(work))
    for k in reversed(range(len(work))):
        coef[k] = (work[k, -1] - work[k, k + 1 : -1] @ coef[k + 1 :]) / work[k, k]
    return coef


@np.errstate(all="ignore")
def solve(data: Data, method: str) -> Floats:
    """Run a method on the data rounded to floats."""
    model = data.model
    data = data.complete()
    columns = np.array([column.floats() for column in data.columns])
    roots = np.broadcast_to(data.root_weights(), data.rows)
    # Scaling by powers of two changes no digit, and keeps powers and squares in range.
    exponents = np.frexp(np.abs(columns).max(axis=1))[1]
    columns, roots = np.ldexp(columns, -exponents[:, None]), roots / roots.max()
    powers = [(0, 0), *model.powers][model.fitted.start :]
    design = np.array([roots * columns[j] ** k for j, k in powers]).T
    y = len(model.x_names)
    if np.isfinite(design).all():
        coef = METHODS[method](design, roots * columns[y])
        coef = np.ldexp(coef, [exponents[y] - k * exponents[j] for j, k in powers])
        if np.isfinite(coef).all():
            return coef
    raise FitError(
        f'method="{method}" breaks down on this data, which is too ill-conditioned for floats; '
        'method="exact" solves it'
    )

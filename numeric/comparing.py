"""Test a fit against a smaller one that is nested in it."""

import numpy as np

from numeric import hypotheses
from numeric.errors import FitError
from numeric.hypotheses import FTest
from numeric.influence import AGREEMENT
from numeric.result import Fit


def compare(smaller: Fit, larger: Fit) -> FTest:
    """Whether the terms that `larger` adds explain more than chance would.

    The test uses the kind of standard errors that `larger` has.

    >>> from numeric import fit
    >>> x, y = [0, 1, 2, 3], [0, 1, 3, 9]
    >>> round(compare(fit(x, y), fit(x, y, 2)).f_value, 4)
    13.8889

    Raises:
        FitError: The fits are of different rows, or are not known to be nested.
    """
    if not (isinstance(smaller, Fit) and isinstance(larger, Fit)):
        raise FitError("compare takes two fits: the smaller, then the larger")
    if smaller.method != "exact" or larger.method != "exact":
        raise FitError('compare needs fits by method="exact", whose RSS is the least possible')
    ours, theirs = smaller._solution, larger._solution
    if smaller.n != larger.n:
        raise FitError(f"the fits are of different rows: {smaller.n} and {larger.n} of them")
    if not all(hypotheses.is_same(ours, term, theirs, term) for term in (0, -1)):
        raise FitError("the fits differ in their y or their weights")
    if (count := len(larger.coef) - len(smaller.coef)) <= 0:
        raise FitError(
            "the second fit must have more coefficients than the first, "
            f"but has {len(larger.coef)} for {len(smaller.coef)}"
        )
    shared = hypotheses.matching_terms(ours, theirs)
    if theirs.sandwich:
        if shared is None:
            raise FitError("with robust errors, each term of the smaller fit must be in the larger")
        return hypotheses.by_terms(theirs, sorted(set(range(len(larger.coef))) - set(shared)))
    is_mean = len(smaller.coef) == 1 and ours.is_centred and theirs.is_centred
    if shared is None and not is_mean:
        _check_nested(smaller, larger)
    return hypotheses.by_losses(theirs, ours.rss, count)


def _check_nested(smaller: Fit, larger: Fit) -> None:
    """If the larger fit can give the smaller's values, its residuals are normal to them."""
    residuals = []
    for fit in (smaller, larger):
        if fit._rows is None:
            raise FitError(
                "the fits are not known to be nested: "
                "give the larger one every column of the smaller, and then its own"
            )
        rows = fit._rows().complete()
        given = rows.columns[: len(rows.model.x_names) + 1]
        residuals.append(fit._curve.residuals(given) * rows.root_weights())
    ours, theirs = residuals / np.abs(residuals).max(initial=np.finfo(float).tiny)
    if abs(theirs @ (ours - theirs)) > AGREEMENT * np.linalg.norm(ours) * np.linalg.norm(theirs):
        raise FitError("the fits are not nested: the larger cannot give what the smaller does")

"""Student's t distribution has its stated digits."""

import math

import mpmath
import pytest

from numeric import student


@pytest.mark.parametrize("freedom", [1, 2, 7, 100, 10**4, 10**8])
def test_student_against_the_incomplete_beta_function(freedom):
    def tail(t):
        with mpmath.workdps(120):
            share = mpmath.mpf(t) ** 2 / (freedom + mpmath.mpf(t) ** 2)
            return 1 - mpmath.betainc(0.5, freedom / 2, 0, share, regularized=True)

    for t in (0, 1e-9, 0.3, 2, 6.5, 18):
        expected = float(tail(t))
        tolerance = 1e-15 * (1 - math.log(expected))
        assert student.p_value(-t, freedom) == pytest.approx(expected, rel=tolerance, abs=0)
    for level in (0.5, 0.95, 1 - 2**-20):
        assert tail(student.critical(level, freedom)) == pytest.approx(1 - level, rel=1e-13, abs=0)

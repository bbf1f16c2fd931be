"""Products of limbs add without rounding."""

import numpy as np

from numeric import Sums
from tests.numeric import oracle


def test_the_largest_limbs_of_a_full_block_still_add_exactly():
    n, top = 40_000, 2**57 - 1
    x = np.full(n, top)
    x[0] = 0
    fit = Sums.of(x, -x, weights=np.full(n, top)).fit()
    assert oracle.reported(fit) == [0, -1, 0, 0, 0, 0, 1]

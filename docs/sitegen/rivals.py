"""Three unbiased slopes for the femur data, each a weighted sum of the heights."""

import numpy as np
from numpy.typing import NDArray

from sitegen.femur import X


def weights() -> dict[str, NDArray[np.float64]]:
    deviations = X - X.mean()
    contrasts = {
        "least squares": deviations,
        "two halves": np.repeat([-1, 1], len(X) // 2),
        "first and last": np.array([-1, *np.zeros(len(X) - 2), 1]),
    }
    # Each contrast adds up to zero. At this scale, it gives the true slope if there is no noise.
    return {name: contrast / (contrast @ X) for name, contrast in contrasts.items()}


def variances() -> dict[str, float]:
    """In units of the noise's variance."""
    return {name: float(each @ each) for name, each in weights().items()}

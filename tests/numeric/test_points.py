"""New points are matched to a fit's columns, or refused."""

import numpy as np
import pytest

import numeric

pytestmark = pytest.mark.usefixtures("path")


def test_predict_follows_the_shape_of_its_points():
    line = numeric.fit([0, 1, 2], [1, 3, 5])
    assert line.predict(3) == 7
    assert isinstance(line.predict(3), float)
    assert line.predict([[0, 1], [2, 3]]).tolist() == [[1, 3], [5, 7]]
    assert line.predict([[0], [2]]).tolist() == [1, 5]
    assert line.predict([]).shape == (0,)
    plane = numeric.fit([[0, 0], [1, 0], [0, 1]], [1, 3, 4])
    assert plane.predict([1, 1]) == 6
    assert np.isnan([*plane.interval([1, 1]), *plane.stderr, *plane.p_values]).all()
    for call, message in (
        (lambda: plane.predict([1, 2, 3]), "x must have 2 columns"),
        (lambda: line.predict("3"), "not a real number"),
        (lambda: line.interval(1, level=95), "level must be between 0 and 1"),
        (lambda: line.interval(1, kind="band"), "kind must be one of"),
        (lambda: line.interval(1, weights=0), "weights must be one positive number"),
    ):
        with pytest.raises(numeric.FitError, match=message):
            call()

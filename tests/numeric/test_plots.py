"""What `plot` draws of names, and what it refuses."""

import io
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib.figure import Figure

import numeric


def test_control_characters_do_not_reach_an_svg():
    x, y = {"a\x1b[2J": [1, 2, 4]}, {"b\x00\udc80": [1, 3, 4]}
    for label in (None, "c\x07"):
        figure, picture = (
            numeric.plot(numeric.fit(x, y), x, y, figure=Figure(), label=label),
            io.BytesIO(),
        )
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            figure.savefig(picture, format="svg")
        texts = set(ElementTree.fromstring(picture.getvalue()).itertext())
        assert {r"a\x1b[2J", r"b\x00\udc80"} <= texts


def test_a_figure_with_other_axes_is_refused():
    figure = Figure()
    figure.subplots()
    with pytest.raises(numeric.FitError, match="figure must be an empty"):
        numeric.plot(numeric.fit([1, 2], [1, 3]), [1, 2], [1, 3], figure=figure)


def test_a_curve_beyond_the_floats_is_refused():
    steep = numeric.fit([0, 1e-10, 2e-10], [0, 1e290, 3e290])
    with pytest.raises(numeric.FitError, match="cannot be drawn"):
        numeric.plot(steep, [0, 1e10], [0, 1], figure=Figure())

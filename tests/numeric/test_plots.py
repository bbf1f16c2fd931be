"""What `plot` draws of names, and what it refuses."""

import io
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib.figure import Figure

import numeric
from tests.numeric import samples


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


def test_several_columns_are_drawn_without_a_band():
    x, y, *_ = samples.ordinary()
    top, _ = numeric.plot(numeric.fit(x, y), x, y, figure=Figure()).axes
    assert len(top.collections) == 1


def test_diagnostics_show_each_studentized_residual():
    x, y, weights, _ = samples.ordinary()
    fit = numeric.fit(x, y, weights=weights)
    found = fit.influence(x, y, weights=weights)
    panels = numeric.plot_diagnostics(fit, x, y, weights=weights, figure=Figure()).axes
    points = panels[3].collections[0].get_offsets().T
    assert points.tolist() == [found.leverage.tolist(), found.studentized.tolist()]
    assert str(found.cooks_distance.argmax()) in [text.get_text() for text in panels[0].texts]

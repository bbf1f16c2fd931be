import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import numeric
from numeric.plots import plot


def test_points_curve_bands_and_residuals():
    table = pd.DataFrame({"dose": [0, 1, 2, 3, 4], "effect": [1, 3, None, 6, 10]})
    fit = numeric.fit(table.dose, table.effect, missing="drop")
    top, bottom = plot(fit, table.dose, table.effect, figure=Figure()).axes
    assert (bottom.get_xlabel(), top.get_ylabel()) == ("dose", "effect")
    points, confidence, prediction = top.collections
    assert points.get_offsets().tolist() == [[0, 1], [1, 3], [3, 6], [4, 10]]
    assert top.lines[0].get_xydata()[[0, -1]].round(9).tolist() == [[0, 0.8], [4, 9.2]]
    assert bottom.collections[0].get_offsets()[:, 1].round(9).tolist() == [0.2, 0.1, -1.1, 0.8]
    for band, kind in ((confidence, "confidence"), (prediction, "prediction")):
        assert band.get_paths()[0].vertices[:, 1].max() == pytest.approx(fit.interval(4, kind).high)


def test_a_million_points_are_thinned_but_an_outlier_shows():
    x, y = np.random.default_rng(0).normal(size=(2, 10**6))
    y[123] = 40
    figure = plot(numeric.Sums.of(x, y).fit(), x, y, figure=Figure())
    for axes in figure.axes:
        shown = axes.collections[0].get_offsets()
        assert len(shown) < 40_000
        assert x[123] in shown[:, 0]


def test_times_are_labelled_as_dates():
    days = np.arange("2026-01", "2026-07", dtype="datetime64[M]")
    figure = plot(numeric.fit(days, range(6)), days, range(6), figure=Figure())
    figure.draw_without_rendering()
    assert "Mar" in [label.get_text() for label in figure.axes[1].get_xticklabels()]


def test_columns_must_match_the_fit():
    with pytest.raises(numeric.FitError, match="one row for each y"):
        plot(numeric.fit([0, 1], [1, 2]), [[0, 1], [1, 2]], [1, 2], figure=Figure())

"""A fit as people read it."""

import numpy as np
import pytest

import numeric

pytestmark = pytest.mark.usefixtures("path")

MILLISECONDS = 1_790_000_000_000 + 60_000 * np.arange(30)


def test_the_summary_is_centred_only_where_raw_coefficients_would_mislead():
    assert numeric.fit([0, 1, 2], [-1, -3, -5]).equation() == "y = -1 - 2 x"
    minutes = np.arange(30) - 15
    cubic = numeric.fit({"t": MILLISECONDS}, 5 + 216 * minutes**3, 3)
    assert cubic.equation().endswith("+ 1e-12 (t - 1790000900000)^3")
    assert cubic.equation().startswith("y = 5 + 0 (t - 1790000900000) ")
    assert "The table is of the raw terms" in str(cubic)
    assert "R² is uncentred" in str(numeric.fit([1, 2, 3], [2, 4, 7], intercept=False))


def test_names_are_escaped_in_jupyter():
    fit = numeric.fit({"<b>": [0, 1, 2]}, {"a&b": [1, 3, 6]})
    assert fit._repr_html_() == fit.summary()._repr_html_()
    assert "<td>&lt;b&gt;</td>" in fit._repr_html_()
    assert "<b>" not in fit._repr_html_()


def test_control_characters_in_names_are_shown_as_escapes():
    days = np.arange(4).astype("datetime64[D]")
    x, y = {"a\x1b[2J\n": days}, {"b\x07\u202e": [1, 3, 6, 6]}
    fit = numeric.fit(x, y)
    assert fit.names[1] == "a\x1b[2J\n"
    for text in (repr(fit), fit.equation(), fit._repr_html_(), repr(numeric.Sums.of(x, y))):
        assert r"a\x1b[2J\n" in text
        assert text.replace("\n", "").isprintable()
    assert len(set(map(len, fit.summary().splitlines()[2:5]))) == 1

"""Correct digits on NIST's certified linear least-squares sets, for us and for our peers."""

import json
import math
import warnings
from decimal import Decimal
from fractions import Fraction

import numpy as np
import scipy.linalg
from sklearn.linear_model import LinearRegression
from statsmodels.regression.linear_model import OLS

import numeric
from tests.benchmarks.harness import SHARED, record

FOLDER = SHARED / "data" / "nist"
CERTIFIED_DIGITS = 15


def digits(found, certified):
    pairs = zip(found, certified, strict=True)
    error = max(abs(Fraction(float(value)) / Fraction(truth) - 1) for value, truth in pairs)
    return round(max(0.0, -math.log10(max(error, 10**-CERTIFIED_DIGITS))), 1)


def peers(x, y, degree, intercept):
    columns = np.hstack([x**power for power in range(1, degree + 1)])
    design = np.column_stack([np.ones(len(y))] * intercept + [columns])
    learned = LinearRegression(fit_intercept=intercept).fit(columns, y)
    is_polynomial = intercept and x.shape[1] == 1
    return [
        np.polyfit(x[:, 0], y, degree)[::-1] if is_polynomial else None,
        np.linalg.lstsq(design, y)[0],
        scipy.linalg.lstsq(design, y)[0],
        OLS(y, design).fit().params,
        [learned.intercept_] * intercept + [*learned.coef_],
    ]


def row(name, nist):
    lines = (FOLDER / nist["file"]).read_text().splitlines()[nist["first_data_line"] - 1 :]
    decimals = np.vectorize(Decimal)([line.split() for line in lines if line.strip()])
    floats, degree, intercept = decimals.astype(float), nist["degree"] or 1, nist["intercept"]
    from_decimals, from_floats = (
        numeric.fit(table[:, 1:], table[:, 0], degree, intercept=intercept).coef
        for table in (decimals, floats)
    )
    answers = [from_floats, *peers(floats[:, 1:], floats[:, 0], degree, intercept)]
    scores = [None if coef is None else digits(coef, nist["coef"]) for coef in answers]
    best = max(score for score in scores if score is not None)
    cells = [
        "–" if score is None else f"**{score}**" if score == best else score for score in scores
    ]
    return [name, *cells, digits(from_decimals, nist["coef"])]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sets = json.loads((FOLDER / "certified.json").read_text())
    libraries = ["numpy polyfit", "numpy lstsq", "scipy lstsq", "statsmodels", "scikit-learn"]
    record(
        "nist",
        ["Set", "provenfit", *libraries, "provenfit, on decimals"],
        [row(name, nist) for name, nist in sets.items()],
        f"Correct digits of the worst coefficient, of the {CERTIFIED_DIGITS} that NIST's "
        "Statistical Reference Datasets certify. But for the last column, every library gets the "
        "same float64 x and y and its default settings, and the best of each row is bold. Those "
        "that need a design matrix get powers of x computed in floats. A dash marks a model that "
        "polyfit cannot express.",
        ["numpy", "scipy", "statsmodels", "scikit-learn"],
    )

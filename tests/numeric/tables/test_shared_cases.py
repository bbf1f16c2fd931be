"""The reference tables, each of a kind that is easy to misread."""

import json
import re

import pytest


def test_each_is_read_rightly_or_refused_with_its_cause(fit, shared):
    folder, failures = shared / "cases" / "tables", {}
    for case in json.loads((folder / "cases.json").read_text()):
        status, out, err = fit.run(folder / case["file"], *case["args"], "--json")
        if status == 0:
            result = json.loads(out)
            right = READINGS.get(case["file"], case)
            is_right = "coef" in right and result["n"] == right["n"]
            is_right = is_right and result["coef"] == pytest.approx(right["coef"], rel=1e-14)
        else:
            pattern = case.get("refuse", case.get("or_refuse"))
            is_right = status == 2 and pattern and re.search(pattern, err)
        if not is_right:
            failures[case["file"]] = out + err
    assert not failures


# The lines through the tables as their authors meant them, where cases.json gives none.
USUAL = {"coef": [0.05, 1.99], "n": 5}
READINGS = {
    "clock.csv": {"coef": [11 / 12, 1 / 24], "n": 3},
    "compact_date.csv": {"coef": [1 - 20482, 1], "n": 5},
    "long_preamble.csv": USUAL,
    "parquet_type.parquet": USUAL,
}

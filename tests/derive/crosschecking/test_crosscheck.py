import re
import sys
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import numeric
from derive import crosscheck
from derive.cli import main
from derive.crosschecking import built_in, compare_solvers, hard_data
from derive.crosschecking.diagnostics import diagnostics
from derive.crosschecking.uncertainty import uncertainties
from derive.theorems import THEOREMS
from tests.derive.crosschecking import solvers


@pytest.mark.parametrize("degree", [1, 2])
@given(data=st.data())
def test_generated_code_solvers_numpy_and_identities_agree_with_the_oracle(degree, data):
    outcomes = list(built_in.outcomes(data.draw(hard_data(degree)), degree))
    assert [name for name, passed, _ in outcomes if not passed] == []
    assert all(name in THEOREMS for name, _, share in outcomes if share is None)


def failed_rows():
    return {row.subject for row in compare_solvers(examples=30).rows if row.failure}


def test_the_comparison_notices_generated_code_that_is_slightly_off(monkeypatch):
    fit = built_in.GENERATED[1]
    monkeypatch.setitem(built_in.GENERATED, 1, lambda x, y: fit(x, y) * (1 + 1e-11))
    assert "generated code" in failed_rows()


def test_the_comparison_notices_a_wrong_moment(monkeypatch):
    moments = numeric.moments
    monkeypatch.setattr(
        numeric, "moments", lambda x, y: (m := moments(x, y))._replace(rho=m.rho * (1 - 1e-12))
    )
    assert {"error_identity", "r_squared_is_rho_squared"} <= failed_rows()


@pytest.mark.parametrize("solver", [solvers.centred, solvers.in_place, solvers.qr])
def test_a_sound_line_passes(solver):
    assert crosscheck(solver)


@pytest.mark.parametrize("degree", [2, 5])
def test_qr_passes_and_the_normal_equations_fail_at_higher_degrees(degree):
    assert crosscheck(partial(solvers.qr, degree=degree), degree, examples=100)
    assert not crosscheck(partial(solvers.normal_equations, degree=degree), degree, examples=100)


@pytest.mark.parametrize(
    "name", ["raw_sums", "mixed_divisors", "single_precision", "swapped", "drops_ties"]
)
def test_an_unsound_line_fails_with_a_small_example_that_runs_as_a_test(name, tmp_path):
    from runpy import run_path

    report = crosscheck(getattr(solvers, name), examples=100)
    assert not report.passed
    assert len(report.failure.x) <= 4
    assert report.failure.digits_lost > 5
    (tmp_path / "pasted.py").write_text(str(report).split("To paste into a test:")[1])
    test = f"test_{name}_on_a_hard_case"
    run_path(str(tmp_path / "pasted.py"), {name: solvers.centred})[test]()
    with pytest.raises(AssertionError):
        run_path(str(tmp_path / "pasted.py"), {name: getattr(solvers, name)})[test]()


@pytest.mark.parametrize(
    ("solver", "cause"),
    [
        (lambda x, y: 1 / 0, "raised ZeroDivisionError"),
        (lambda x, y: sys.exit(), "raised SystemExit"),
        (lambda x: x, "raised TypeError"),
        (lambda x, y: None, "must return 2 real numbers"),
        (lambda x, y: {"slope": 1}, "must return 2 real numbers"),
        (lambda x, y: np.array([1j, 2]), "must return 2 real numbers"),
        (lambda x, y: [np.nan, 1], "returned [nan, 1.0]"),
        (lambda x, y: [1e308, -1e308], "match the exact answer"),
        (lambda x, y: np.random.default_rng().normal(size=2), "match the exact answer"),
    ],
)
def test_a_misbehaving_solver_is_reported(solver, cause):
    assert cause in str(crosscheck(solver, examples=5))


@pytest.mark.parametrize(
    ("member", "degree", "theorem"),
    [
        ("stderr", 1, "slope_variance"),
        ("cov", 1, "slope_intercept_covariance"),
        ("cov", 2, "coefficient_covariance"),
        ("stderr", 2, "generalised_covariance"),
        ("interval", 1, "new_observation_variance"),
        ("interval", 2, "matrix_fitted_value_variance"),
    ],
)
def test_an_uncertainty_that_is_slightly_off_breaks_its_theorem(
    member, degree, theorem, monkeypatch
):
    points, real = ([1.0, 2.0, 4.0, 7.0, 8.0], [1.0, 3.0, 2.0, 6.0, 5.0]), numeric.fit
    assert all(uncertainties(points, degree).values())

    class Off:
        def __init__(self, *arguments, **options):
            self.fit = real(*arguments, **options)

        def __getattr__(self, name):
            value = getattr(self.fit, name)
            if name == member == "interval":
                return lambda *x, **options: np.multiply(value(*x, **options), 1 + 1e-7)
            return value * (1 + 1e-12) if name == member else value

    monkeypatch.setattr(numeric, "fit", Off)
    assert not uncertainties(points, degree)[theorem]


@pytest.mark.parametrize(
    ("member", "theorem"),
    [
        ("influence", "leverages_sum_to_p"),
        ("influence", "leave_one_out"),
        ("influence", "leave_one_out_residual"),
        ("influence", "residual_covariance"),
        ("stderr", "sandwich_covariance"),
        ("chi_squared", "generalised_expected_rss"),
        ("f_value", "nested_sums_of_squares"),
        ("adjusted_r_squared", "nested_sums_of_squares"),
        ("aic", "matrix_expected_rss"),
        ("invert", "matrix_new_observation_variance"),
    ],
)
def test_a_diagnostic_that_is_slightly_off_breaks_its_theorem(member, theorem, monkeypatch):
    points, real = (
        ([1.0, 2.0, 4.0, 7.0, 8.0], [1.0, 3.0, 2.0, 6.0, 5.0]),
        getattr(numeric.Fit, member),
    )
    assert all(holds for _, holds in diagnostics(points, 1))

    def off(*arguments, **options):
        if isinstance(real, property):
            return real.fget(*arguments) * (1 + 1e-10)
        found = real(*arguments, **options)
        return found._make(np.multiply(found, 1 + 1e-10))

    monkeypatch.setattr(numeric.Fit, member, property(off) if isinstance(real, property) else off)
    assert (theorem, False) in diagnostics(points, 1)


@pytest.mark.parametrize(
    ("solver", "advice"),
    [
        (lambda x, y: np.polyfit(x, y, 1), "reversed.*then it passes"),
        (lambda x, y: solvers.raw_sums(x, y)[::-1], "reversed.*even so"),
        (lambda x, y: np.trim_zeros(solvers.centred(x, y), "b"), "trimmed.*then it passes"),
        (lambda x, y: np.trim_zeros(solvers.centred(x, y)[::-1], "f"), "reversed.*then it passes"),
        (solvers.raw_sums, "^$"),
        (lambda x, y: [y.mean()], "^$"),  # padding mends it on level data, by chance
    ],
)
def test_a_result_in_another_layout_is_recognised(solver, advice):
    report = crosscheck(solver, examples=100)
    assert re.search(advice, report.failure.advice)
    assert report.failure.advice in str(report)


def test_the_same_seed_gives_the_same_report():
    first, second = (str(crosscheck(solvers.raw_sums, examples=40, seed=3)) for _ in range(2))
    assert first == second


@pytest.mark.parametrize(
    ("target", "status", "message"),
    [
        (f"{solvers.__file__}:centred", 0, "centred passed"),
        (f"{solvers.__file__}:raw_sums", 1, "digits lost"),
        (f"{solvers.__file__}:absent", 2, "defines no absent; it has centred, qr"),
        (solvers.__file__, 2, "FILE.py:FUNC"),
        ("absent.py:fit", 2, "no such file"),
    ],
)
def test_the_command(target, status, message, capsys):
    assert main(["crosscheck", target, "--examples", "20"]) == status
    assert message in "".join(capsys.readouterr())

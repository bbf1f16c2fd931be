import math
import subprocess
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import derive
import numeric
from derive.crosschecking import hard_data
from derive.crosschecking.built_in import generated_bounds
from derive.theorems import generate
from numeric.generated import line
from tests.derive.codegen.targets import BUILDERS, build_c, build_js, program

GENERATED = Path(numeric.__file__).parent / "generated"
U = 2.0**-53
model = cache(derive.model)


@pytest.fixture(scope="module", params=BUILDERS)
def compiled(request, tmp_path_factory):
    with ExitStack() as stack:

        @cache
        def build(formula, **options):
            derived = model(formula, **options)
            source, folder = derived.code(request.param), tmp_path_factory.mktemp("code")
            return stack.enter_context(
                BUILDERS[request.param](source, folder, len(derived.parameters))
            )

        yield build


@pytest.mark.parametrize(
    ("degree", "formula"), [(1, "a + b*x"), (2, "a + b*x + c*x^2"), (3, "a + b*x + c*x^2 + d*x^3")]
)
@given(data=st.data())
def test_polynomials_are_as_accurate_as_their_conditioning_allows(compiled, degree, formula, data):
    points = data.draw(hard_data(degree))
    try:
        exact = numeric.fit(*points, degree).coef
    except numeric.FitError:
        assume(False)
    assume(np.ptp(points[0]) ** degree > 1e-90)  # The stated limit, with room.
    errors = abs(compiled(formula)(*points) - exact)
    assert all(errors <= np.array(generated_bounds(points, degree)) + np.spacing(abs(exact)))


# The model, and its columns and offset written out again in numpy.
MODELS = {
    "c*cos(x) + a + b*sin(x)": lambda x: ([np.cos(x), x**0, np.sin(x)], 0),
    "a*x": lambda x: ([x], 0),
    "a": lambda x: ([x**0], 0),
    "k*x^2 + m*x + q": lambda x: ([x**2, x, x**0], 0),
    "a/(1 + x) + b*sqrt(x)/3 + sqrt(2)*c - x^4": lambda x: (
        [1 / (1 + x), np.sqrt(x) / 3, x**0 * 2**0.5],
        -(x**4),
    ),
    "a*exp(-x/2) + b*abs(x - pi) + c*x^1.5 + d/x^2": lambda x: (
        [np.exp(-x / 2), abs(x - np.pi), x**1.5, x**-2],
        0,
    ),
    "a*max(0, x - 2) + b*min(x, 1e30)": lambda x: ([np.maximum(0, x - 2), x], 0),
    "a + b*u + c*v + d*u*v": lambda x: ([x[:, 0] ** 0, x[:, 0], x[:, 1], x[:, 0] * x[:, 1]], 0),
}


@pytest.mark.parametrize("penalised", [False, True])
@pytest.mark.parametrize("formula", MODELS)
@given(seed=st.integers(0, 2**32))
def test_any_model_agrees_with_the_exact_solver(compiled, formula, penalised, seed):
    random, n = np.random.default_rng(seed), 12
    x = random.uniform(0.5, 6, (n, 2) if "u" in formula else n)
    y, w, ridge = random.normal(size=n), np.r_[0, random.uniform(0, 3, n - 1)], random.uniform(0, 5)
    columns, offset = MODELS[formula](x)
    design, target, weights = np.column_stack(columns), y - offset, np.ones(n)
    if penalised:  # A penalty is a row for each parameter whose column is not constant.
        rows = np.eye(len(columns))[np.ptp(design, axis=0) > 0]
        design, target = np.r_[design, rows], np.r_[target, [0] * len(rows)]
        weights = np.r_[w, [ridge] * len(rows)]
    exact = numeric.fit(design, target, weights=weights, intercept=False).coef
    fit = compiled(formula, weights=penalised, ridge=penalised)
    found = fit(x.tolist(), y.tolist(), *([w.tolist(), ridge] if penalised else []))
    # Wedin's bound for a backward error of 4np roundings.
    singular = np.linalg.svd(design * np.sqrt(weights)[:, None], compute_uv=False)
    condition, reach = (
        singular[0] / singular[-1],
        np.linalg.norm(target * np.sqrt(weights)) / singular[-1],
    )
    assert np.linalg.norm(found - exact) <= 4 * design.size * U * 3 * condition * reach


@pytest.mark.parametrize("start", [1_790_000_000, 1_790_000_000_000])
def test_a_line_on_unix_times_keeps_nine_digits_of_its_slope(compiled, start):
    random = np.random.default_rng(0)
    x = start + np.cumsum(random.uniform(0, 0.2, 20_000))
    y = 20 + 1e-3 * (x - start) + random.normal(size=x.size)
    assert compiled("a*x + b")(x.tolist(), y.tolist())[0] == pytest.approx(
        numeric.fit(x, y).coef[1], rel=1e-9
    )


@pytest.mark.parametrize(
    ("formula", "x", "y", "cause"),
    [
        ("a + b*x", [0.1, 0.1, 0.1], [1, 2, 3], "singular"),
        ("a + b*x", [1], [1], "singular"),
        ("a + b*x", [], [], "singular|no points"),
        ("a*x", [0, 0], [1, 2], "singular"),
        ("a + b*x + c*x^2", [0.1, 0.7] * 50, [*range(100)], "singular"),
        (
            "a + b*u + c*v",
            [[t, 1.8 * t + 32] for t in (0.1, 7.3, 21.9, 30.2)],
            [1, 2, 4, 3],
            "singular",
        ),
        ("a + b*x", [1e-170, 2e-170, 4e-170], [1, 2, 3], "singular"),
        ("a + b*x", [1, 2, math.nan], [1, 2, 3], "NaN|not finite"),
        ("a*max(0, log(x))", [-1, 2, 3], [1, 2, 3], "not finite"),
        ("log(y) = a + b*x", [1, 2, 3], [1, -2, 3], "not finite"),
        ("a + b*x", [1, 2, 3], [1, math.inf, 3], "NaN|not finite"),
        ("a + b*x", [1e200, 2e200, 4e200], [1, 2, 3], "not finite"),
        ("a + b*log(x)", [1, 2, -1], [1, 2, 3], "not finite"),
        ("a + b/x", [1, 2, math.inf], [1, 2, 3], "NaN|not finite"),
    ],
)
def test_data_that_break_the_hypotheses_are_reported(compiled, formula, x, y, cause):
    with pytest.raises(ValueError, match=cause):
        compiled(formula)(x, y)


def test_a_point_of_weight_zero_has_no_effect_and_a_negative_weight_is_reported(compiled):
    fit = compiled("a + b*x", weights=True)
    assert fit([1e20, 0, 2], [math.nan, 1, 5], [0, 1, 1]) == [1, 2]
    with pytest.raises(ValueError, match=r"negative|>= 0"):
        fit([0, 1, 2], [1, 2, 3], [1, -1, 1])


def test_c_needs_nothing_but_libm(tmp_path):
    with build_c(model("a + b*sin(x)").code("c"), tmp_path, 2):
        subprocess.run([program("gcc"), "-c", "fit.c"], cwd=tmp_path, check=True)
        needed = subprocess.check_output([program("nm"), "-u", "fit.o"], cwd=tmp_path, text=True)
    assert {name.lstrip("_") for name in needed.split()} - {"U", "stack_chk_fail", "memset"} == {
        "sin"
    }


@pytest.mark.parametrize(
    ("compiler", "flags", "cause"),
    [
        ("avr-gcc", ["-mmcu=atmega328p"], "64-bit double"),
        ("gcc", ["-ffast-math"], "IEEE"),
        ("gcc", ["-Ofast"], "IEEE"),
        ("gcc", ["-ffinite-math-only"], "IEEE"),
        ("gcc", ["-fsingle-precision-constant"], "double_precision"),
    ],
)
def test_c_does_not_compile_where_it_would_be_wrong(compiler, flags, cause, tmp_path):
    (tmp_path / "fit.c").write_text(model("a + b*x + c*x^2").code("c"), encoding="utf-8")
    command = [program(compiler), "-std=c99", *flags, "-c", "fit.c"]
    built = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert built.returncode
    assert cause in built.stderr


def test_the_statistics_survive_a_large_offset_in_both_languages(tmp_path):
    x, y = [1.79e12 + k for k in (0, 1, 3, 4, 9)], [1e9 + k / 8 for k in (2, 1, 5, 4, 7)]
    moments, fit = numeric.moments(x, y)._asdict(), numeric.fit(x, y)
    expected = moments | {"slope": fit.coef[1], "rss": fit.rss, "rss_by_rho": fit.rss}
    del expected["n"]
    with build_js(generate.line_source("js"), tmp_path, 2) as node:
        for statistics in (line.statistics, lambda x, y: node(x, y, name="statistics")):
            # About 4n roundings, which the cancellation in 1 − ρ² magnifies.
            assert statistics(x, y) == pytest.approx(
                expected, rel=20 * U / (1 - moments["rho"] ** 2)
            )
            with pytest.raises(ValueError, match="sigma_Y is zero"):
                statistics(x, [0.1] * 5)


def test_the_committed_code_has_not_drifted():
    assert generate.drifted(GENERATED) == {}, "run `provenfit generate`"


def test_drift_is_noticed_in_a_changed_a_missing_and_an_extra_file(tmp_path):
    sources = generate.sources()
    (tmp_path / "__init__.py").write_text(sources["__init__.py"])
    (tmp_path / "line.py").write_text(sources["line.py"].replace(" - ", " + "), encoding="utf-8")
    (tmp_path / "cubic.py").touch()
    assert list(generate.drifted(tmp_path)) == ["cubic.py", "line.py", "quadratic.py"]


def test_a_transformed_response_is_fitted(compiled):
    found = compiled("log(y) = a + b*x")([0, 1, 2], np.exp([1, 3, 5]).tolist())
    assert found == pytest.approx([1, 2], rel=1e-14)


def test_two_models_with_prefixes_share_one_c_file(tmp_path):
    sources = model("a*x").code("c", prefix="gain"), model("fit_a + b*x").code("c", prefix="drift")
    assert "fit_a, b, in that order" in sources[1]
    (tmp_path / "both.c").write_text("".join(sources), encoding="utf-8")
    subprocess.run(
        [program("gcc"), "-std=c99", "-Werror", "-c", "both.c"], cwd=tmp_path, check=True
    )
    for language, prefix in (("c", "a b"), ("c", "double"), ("c", ""), ("js", "gain")):
        with pytest.raises(derive.DeriveError, match="prefix"):
            model("a*x").code(language, prefix=prefix)

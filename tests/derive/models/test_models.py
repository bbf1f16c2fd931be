from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import derive
from derive.cli import main
from derive.display import text


@pytest.mark.parametrize(
    ("formula", "parameters", "variables", "columns"),
    [
        ("c*cos(x) + a + b*sin(x)", "c a b", "x", "cos(xᵢ); 1; sin(xᵢ)"),
        ("y = a*x^2 - b*x**3/2", "a b", "x", "xᵢ²; −xᵢ³/2"),
        ("b0 + b1*x10 + b2*x2", "b0 b1 b2", "x2 x10", "1; x₁₀,ᵢ; x₂,ᵢ"),
        ("z = a*(x + y) + 0.1*b*t", "a b", "t x y", "xᵢ + yᵢ; tᵢ/10"),
        ("(a + e*x)/(1 + x)", "a e", "x", "1/(xᵢ + 1); xᵢ/(xᵢ + 1)"),
        ("a*abs(x) + b*x", "a b", "x", "|xᵢ|; xᵢ"),
        ("log(y) = a*max(0, x - 2) + b*min(x, 1)", "a b", "x", "max(0, xᵢ − 2); min(1, xᵢ)"),
        ("a + b*log(x - 1000)", "a b", "x", "1; log(xᵢ − 1000)"),
    ],
)
def test_a_model_is_read_and_derived(formula, parameters, variables, columns):
    model = derive.model(formula)
    assert " ".join(map(str, model.parameters)) == parameters
    assert " ".join(map(str, model.variables)) == variables
    assert "; ".join(map(text, model.columns)) == columns
    assert model.minimum.statement.rel_op == model.stable_solution.statement.rel_op == ">="
    assert list(model.solution.statement.lhs) == list(model.parameters)


@pytest.mark.parametrize(("term", "count"), [("a{0}/(x + {0})", 10), ("a{0}*x^{0}", 20)])
def test_large_models_stay_within_the_kernels_limits(term, count):
    model = derive.model(" + ".join(term.format(k) for k in range(count)))
    assert len(model.stable_solution.statement.rhs.arguments) == len(model.gradient) == count


def test_ridge_spares_the_intercept():
    gram, _ = derive.model("a + b*x", weights=True, ridge=True).normal_equations.statement.lhs.args
    assert text(gram) == "[Σᵢ wᵢ, Σᵢ wᵢ xᵢ; Σᵢ wᵢ xᵢ, Σᵢ wᵢ xᵢ² + λ]"


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("a*exp(b*x)", "not linear in b"),
        ("a*b*x", "not linear in a and b"),
        ("x/a", "not linear in a"),
        ("a + b*temp", "name the variables"),
        ("v0 + a*t", "v0 could be a parameter or data"),
        ("a*x + b*2*x", "dependent"),
        ("a + b", "dependent"),
        ("a + b*sin(x)^2 + c*cos(x)^2", "dependent"),
        ("a*sin(2*x) + b*sin(x)*cos(x)", "dependent"),
        ("a*log(x) + b*log(x^2)", "dependent"),
        ("a*x + b*(x - x)", "that of b is always zero"),
        ("a*sqrt(-1 - x^2)", "no real value"),
        ("a + b*x/0", "no real value"),
        ("x^2", "0 parameters"),
        ("", "cannot read"),
        ("a + 2x", "cannot read"),
        ("a + b*y", "y stands for the response"),
        ("N*x", "N stands for"),
        ("a1 + a_1*x", "typeset alike"),
        ("a*floor(x)", "is not one of"),
        ("a*x.real", "not a usable"),
        ("__import__('os').getcwd()", "is not one of"),
        ('a*x # """', "write the model as"),
        ("a*x^9^9^9", "power above"),
        ("a+b*(x+t+u+1)^20", "more than 100 terms"),
        ("a*sin(((x+t+u+1)^3+v)^9)", "more than 100 terms"),
        ("a*x + 1/(x+sin(x)+cos(x)+1)^20", "more than 100 terms"),
        ("a*1e999999999", "not a usable number"),
        ("a*" + "sin(" * 90 + "x" + ")" * 90, "nested more than"),
        ("+".join(f"a{k}*x^{k}" for k in range(25)), "25 parameters"),
        ("a*x" + " " * 3000, "longer than"),
    ],
)
def test_a_bad_model_is_refused_with_the_cause(formula, cause, capsys):
    assert main(["derive", formula]) == 2
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert cause in error


@pytest.mark.parametrize("markup", ["markdown", "latex"])
@pytest.mark.parametrize(
    "arguments",
    [
        ["a + b*sin(x) + c*cos(x)"],
        ["a*x"],
        ["log(y) = a + b*max(0, x - 2)"],
        ["b0 + b1*x1 + b2*x2", "--weights", "--ridge"],
        ["z = alpha + beta*log(t) + gamma/y"],
        ["slope*temp + offset", "--variables", "temp"],
    ],
)
def test_written_notes_pass_the_checker_with_no_step_undecided(arguments, markup, tmp_path, capsys):
    assert main(["derive", *arguments, "--format", markup]) == 0
    notes = tmp_path / ("notes.md" if markup == "markdown" else "notes.tex")
    notes.write_text(capsys.readouterr().out, encoding="utf-8")
    assert main(["check", "--strict", str(notes)]) == 0, capsys.readouterr().out


def test_the_terminal_shows_each_stage(capsys):
    assert main(["derive", "a*x"]) == 0
    out = capsys.readouterr().out
    for stage in ("Σᵢ (a xᵢ − yᵢ)²", "2 a Σᵢ xᵢ² − 2 Σᵢ xᵢ yᵢ", "[Σᵢ xᵢ²]⁻¹", "L(a) ≥ L(â)"):
        assert stage in out


def test_a_column_stays_whole_in_the_normal_equations():
    gram, _ = derive.model("a + b*(x - 5)^3").normal_equations.statement.lhs.args
    assert text(gram) == "[N, Σᵢ (xᵢ − 5)³; Σᵢ (xᵢ − 5)³, Σᵢ (xᵢ − 5)⁶]"


ATOMS = ["x", "x", "t", "a", "0", "1", "2", "0.5", "1e300", "1e-90", "pi", "-1", "."]
FORMS = ["({})+({})", "({})-({})", "({})*({})", "({})/({})", "({})^({})", "{}^{}"]
CALLS = ["abs", "atan", "cos", "cosh", "exp", "log", "log10", "sqrt", "tan", "tanh", "-"]
parts = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: (
        st.builds(str.format, st.sampled_from(FORMS), inner, inner)
        | st.builds("{}({})".format, st.sampled_from(CALLS), inner)
    ),
    max_leaves=5,
)
noise = st.text("abxy012.e_+-*/^()=, \x00\n'[:j²é", max_size=12)


@settings(max_examples=settings().max_examples * 3)
@given(st.builds("b*({}) + c*({})".format, parts, parts) | parts | noise)
def test_any_text_gives_code_that_parses_or_a_refusal(formula):
    with suppress(derive.DeriveError):
        model = derive.model(formula)
        assert model.notes()
        compile(model.code("numpy"), "fit.py", "exec")

"""Finding and parsing math: what our printer writes reads back, and no text crashes the reader."""

import json

import pytest
import sympy as sp
from hypothesis import assume, given
from hypothesis import strategies as st

from derive import display
from derive.errors import DeriveError
from derive.notes import check

FALSE = r"\sum_i (x_i + c) = \sum_i x_i + c = c + \sum_i x_i"
i, N = sp.Symbol("i", integer=True), sp.Symbol("N", integer=True, positive=True)
x, y = sp.IndexedBase("x"), sp.IndexedBase("y")
SYMBOLS = sp.symbols("a beta_hat_1 theta c_0")


def statuses(text, **options):
    return [step.status for step in check(text, **options).steps]


def formulas(leaves):
    return st.recursive(
        st.sampled_from(leaves) | st.fractions(-3, 3, max_denominator=3).map(sp.Rational),
        lambda parts: st.one_of(
            st.builds(sp.Add, parts, parts),
            st.builds(sp.Mul, parts, parts),
            st.builds(sp.Pow, parts, st.sampled_from([-2, -1, 2, 3])),
            parts.map(lambda e: sp.sqrt(1 + e**2)),
            parts.map(lambda e: sp.sin(e, evaluate=False)),
        ),
        max_leaves=5,
    )


def value(e):
    """The value on fixed data, by sympy alone."""
    e = e.subs({s: 3 for s in e.free_symbols if s.name == "N"}).doit()
    data = {d: sp.Rational(7 * d.indices[0] + ord(d.base.name), 11) for d in e.atoms(sp.Indexed)}
    e = e.xreplace(data)
    letters = {s: sp.Rational(ord(display.text(s)[0]), 89) for s in e.free_symbols}
    return sp.N(e.xreplace(letters), 50)


totals = formulas([x[i], y[i], *SYMBOLS]).map(lambda e: sp.Sum(e * x[i], (i, 1, N)))


@given(formulas([N, *SYMBOLS]), totals, totals)
def test_what_the_printer_writes_reads_back(factor, first, second):
    e = factor * first - second / N
    expected = value(e)
    assume(expected.is_finite and not e.has(sp.zoo, sp.nan))
    (step,) = check(rf"$$ {display.latex(e)} = \sqrt{{2}} \pi $$").steps
    # Both values have 50 digits, and a misreading changes far more than the last 20.
    assert abs(value(step.outcome.term.lhs) - expected) <= 1e-30 * (1 + abs(expected))


PIECES = r"""$$ $ \[ \] { } ( ) [ ] | \| ^ _ ' = = = + - / , . & \\ x x_i y X A 1 0 2 n i T I \sum
\frac
\sqrt \hat \bar \partial \nabla \dots \mathbf \text \le \sim \in \Rightarrow := \quad \log \cdot
\begin{bmatrix} \end{bmatrix} \begin{align} \end{align} \def \newcommand \x #1 \underbrace \overset
\left \right \over ^T ^{-1} ^2 \mathbb{R} \times \mathrm \prod \langle \rangle ² x̄ % ``` <!--"""
soup = st.lists(st.sampled_from([*PIECES.split(), "\n"]) | st.characters(), max_size=12).map(
    " ".join
)
ATOMS = (
    r"""x y X A I 0 1 2 n x_i x_1 \bar{x} \hat\beta \mathbf{1} e_i s_x \sigma \dots f(x) 0.5 i"""
)
FORMS = r"""@+@ @-@ @~@ @/@ (@)^T (@)^2 (@)^{-1} @^{@} \frac{@}{@} \sqrt{@} \sum~@ \|@\| |@| (@)_i
\sum_{i=@}^{@}@ \nabla_{@}@ \frac{\partial~@}{\partial~@} \begin{bmatrix}@&@\end{bmatrix} (@,@)
\begin{bmatrix}@\\@\end{bmatrix} \overline{@} \log(@) \det(@) \mathrm{tr}(@) @\cdot~@ J(@) z_{@}"""
math = st.recursive(
    st.sampled_from(ATOMS.split()),
    lambda parts: st.builds(
        lambda form, *fillers: (
            form.replace("%", "").replace("@", "%s") % fillers[: form.count("@")]
        ),
        st.sampled_from(FORMS.split()),
        *[parts] * 3,
    ),
    max_leaves=6,
)


@given(st.lists(soup | math, min_size=4, max_size=4), st.sampled_from(["a.md", "a.tex"]))
def test_no_text_crashes_the_reader(texts, name):
    report = check("$${} = {}$$ so $${} = {} = x$$".format(*texts), name=name)
    assert all(step["reason"] for step in report.as_json()["steps"])
    assert all(step.outcome.counterexample for step in report.steps if step.status == "refuted")
    assert "undecided" in repr(report)


@pytest.mark.parametrize(
    ("math", "limit"),
    [
        ("(a+b+u+v)^{500}", "limit of 64"),
        ("{" * 5000 + "a" + "}" * 5000, "limit of 40"),
        ("(" * 5000 + "a" + ")" * 5000, "limit of 40"),
        ("-" * 5000 + "a", "limit of 40"),
        (r"\sqrt" * 5000 + " a", "limit of 40"),
        ("a" + "/a" * 5000, "limit of 40"),
        ("a+" * 50_000 + "a", "limit of 20,000"),
        ("9" * 5000, "limit of 100"),
        (r"\def\x{\x\x} \x", "limit of 20,000"),
    ],
    ids=lambda text: text[:12],
)
def test_a_step_past_a_limit_is_undecided_and_the_file_goes_on(math, limit):
    first, *rest = check(f"$$ {math} = a + 1 $$\n\n$$ {FALSE} $$").steps
    assert (first.status, limit in first.reason) == ("undecided", True)
    assert [step.status for step in rest] == ["refuted", "proved"]


def test_unreadable_math_spoils_only_its_own_steps():
    chain = r"$$ (a+b)^2 = a^2 + 2ab + b^2 = \oint a = a (a + 1) = a^2 + a $$"
    assert statuses(chain) == ["proved", "undecided", "undecided", "proved"]


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("a.md", "$@$"),
        ("a.md", r"\\[@\\]"),
        ("a.md", "```math\n@\n```"),
        ("a.md", "{math}`@`"),
        ("a.md", "$`@`$"),
        ("a.md", "- item\n\n    $$@$$\n"),
        ("a.md", "!!! note\n\n    $$@$$\n"),
        ("a.md", "It costs $5 and `$` is a sign.\n\n$$\r\n@\r\n$$"),
        ("a.md", "$$ y = x^2\n\nThat one was never closed.\n\n$$@$$"),
        ("a.txt", r"\(@\)"),
        ("a.tex", r"5\% of \begin{equation*}\begin{split}@\end{split}\end{equation*}"),
        ("a.tex", r"\begin{alignat}{2}@\end{alignat}"),
    ],
)
def test_math_is_found(name, form):
    assert statuses(form.replace("@", FALSE), name=name) == ["refuted", "proved"]


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("a.md", "`$@$`"),
        ("a.md", "~~~tex\n$$@$$\n~~~"),
        ("a.md", "````\n```\n$$@$$\n```\n````"),
        ("a.md", "Type this:\n\n    $$@$$\n"),
        ("a.md", "<!-- $$@$$ -->"),
        ("a.md", "% $$@$$"),
        ("a.md", "<!-- provenfit: skip -->\n$$@$$"),
        ("a.md", "<!-- provenfit: off -->\n$@$ $$@$$\n<!-- provenfit: on -->"),
        ("a.tex", "text % $$@$$"),
        ("a.tex", "% provenfit: skip\n\\[@\\]"),
        ("a.tex", r"\verb|$@$| \iffalse $@$ \fi"),
    ],
)
def test_code_comments_and_skipped_blocks_are_left_out(name, form):
    assert statuses(form.replace("@", FALSE) + "\n\n$$ 2a = a + a $$", name=name) == ["proved"]


@pytest.mark.parametrize(
    "preamble",
    [
        r"$\newcommand{\twice}[1]{2#1}$",
        "\\newcommand\\twice[2][2]{%\n#1#2}",
        r"\def\twice#1{2#1}",
        "---\nmath:\n  '\\twice': '2#1'\n---",
    ],
)
def test_the_documents_own_macros_are_expanded(preamble):
    assert statuses(preamble + "\n\n" + r"$$ a + a = \twice{a} = 3a $$") == ["proved", "refuted"]


def test_a_notebook_is_one_document_and_its_code_is_skipped():
    cells = [("markdown", r"$m = \sum_i x_i / n$"), ("code", f"'$${FALSE}$$'")]
    cells += [("markdown", "Hence\n$$\\sum_i x_i = n m\n= m$$")]
    notebook = {"cells": [{"cell_type": k, "source": s.splitlines(True)} for k, s in cells]}
    steps = check(json.dumps(notebook), name="a.ipynb").as_json()["steps"]
    places = [(step["cell"], step["line"], step["status"]) for step in steps]
    assert places == [(3, 2, "proved"), (3, 3, "refuted")]


def test_directives_supply_what_the_prose_says():
    chain = r"$$ \sum_i w_i (x_i - \hat m) = \sum_i w_i x_i - \hat m = 0 $$"
    assert statuses(chain) == ["undecided", "undecided"]
    directives = r"""<!-- provenfit: define \hat m = \sum_i w_i x_i -->
    <!-- provenfit: assume \sum_i w_i = 1 -->"""
    assert statuses(directives + chain) == ["proved", "proved"]


@pytest.mark.parametrize("directive", ["skipp", r"define \frac{a}", "assume x"])
def test_a_mistyped_directive_is_refused_with_its_place(directive):
    with pytest.raises(DeriveError, match=r"notes\.md:2:.*directive"):
        check(f"\n<!-- provenfit: {directive} -->")

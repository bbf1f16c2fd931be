"""Constraints in words that no list foresees, and slips that no remark excuses."""

import pytest

from derive.notes import check

CONSTRAINED = {
    "The points come in pairs about the origin.": r"a\sum_i x_i + b\sum_i x_i^3 + c = c + 0",
    "Die Gewichte ergeben zusammen eins.": r"\sum_i g_i (x_i - c) = \sum_i g_i x_i - c",
    "Each lamp is lit or dark.": r"\sum_i s_i y_i - b\sum_i s_i^2 = \sum_i s_i y_i - b\sum_i s_i",
    "It is on for smokers.": r"\sum_i s_i^2 - n \bar s^2 = n \bar s (1 - \bar s)",
    "We took away the average.": r"\sum_i (h_i - c)^2 = \sum_i h_i^2 + n c^2",
    "The readings cancel overall.": r"\sum_i x_i y_i = \sum_i x_i (y_i - \bar y)",
    "The smoother $S$ reproduces constants.": r"S y + c S \mathbf 1 = S y + c \mathbf 1",
    "The vector $z$ is in the null space.": r"\|Ax + Az - b\|^2 = \|Ax - b\|^2",
    "Because $L$ undoes $K$,": r"x^T K^T L^T L K x - 2 y^T L K x = x^T x - 2 y^T x",
    "The matrix $J$ is skew.": r"x^T (I + J + J^T + J^T J) x = x^T (I - J^2) x",
    "The samples agree in level.": r"\sum_i x_i y_i + n (\bar x - \bar y)^2 = \sum_i x_i y_i",
    "Every subject is in one arm.": r"\sum_i a_i y_i + \sum_i b_i y_i = n \bar y",
    "The years run from the first.": r"\sum_{i=1}^n x_i + n = \frac{n(n+1)}{2} + n",
}
SLIPS = [
    r"\sum x_i (y_i - \bar y) = \sum x_i y_i - \sum x_i \sum y_i",
    r"\sum_i x_i (a + b x_i) = \sum_i (a x_i + b x_i)",
    r"\sum_i (x_i - c)^2 = \sum_i x_i^2 + 2 c \sum_i x_i + n c^2",
    r"\sum_i x_i^2 - 2 n \bar x^2 + n \bar x^2 = \sum_i x_i^2 + n \bar x^2",
    r"\sum_i (x_i - \bar x)(y_i - \bar y) = \sum_i x_i y_i - \bar x \bar y",
    r"y^T y - y^T X b - b^T X^T y = y^T y - b^T X^T y",
    r"\sum_i x_i y_i - k \sum_i x_i^2 = \sum_i x_i (y_i + k x_i)",
]


def first_step(words, math):
    """The right side is repeated, because an equation that stands alone is never refuted."""
    return check(f"{words}\n\n$$ {math} = {math.rpartition(' = ')[2]} $$").steps[0]


@pytest.mark.parametrize(("remark", "math"), CONSTRAINED.items())
def test_a_step_that_drops_data_is_refuted_only_without_a_remark(remark, math):
    assert first_step(remark, math).status == "undecided"
    assert first_step("# A title is no remark\nExpanding gives", math).status == "refuted"


@pytest.mark.parametrize("math", SLIPS)
def test_no_remark_excuses_a_wrong_sign_or_factor(math):
    assert first_step("The data come from a long survey.", math).status == "refuted"


def test_calling_a_matrix_general_rules_out_a_constraint():
    math = r"u^T A v + v^T A u = 2 u^T A v"
    assert first_step("The coupling $A$ acts on both.", math).status == "undecided"
    assert first_step("A general coupling $A$ acts on both.", math).status == "refuted"


def test_an_equation_may_lose_a_whole_term_to_a_remark():
    math = r"""$$ \sum_i x_i y_i = b \sum_i x_i^2 + c \sum_i x_i z_i
    \Rightarrow b \sum_i x_i^2 = \sum_i x_i y_i $$"""
    assert check(f"The predictors do not overlap. {math}").steps[-1].status == "undecided"
    assert check(math).steps[-1].status == "refuted"


def test_a_column_given_two_values_is_not_defined_by_the_last():
    words = "Half get $x_i = a$ and half get $x_i = -a$."
    assert first_step(words, r"\sum_i x_i + n c = n c").status == "undecided"


def test_a_counterexample_has_the_named_sizes_and_more_rows_than_columns():
    step = first_step(r"With $Z$ an $m \times k$ matrix,", r"y'Z(Z'Z)^{-1}Z'y = 2 y'Z(Z'Z)^{-1}Z'y")
    values = step.outcome.counterexample["values"]
    assert values["m"] > values["k"]


@pytest.mark.parametrize(
    ("words", "math"),
    [
        ("", r"\frac{S_{xy}}{S_{xx}} = r \frac{s_y}{s_x}"),
        (r"$S = \sum w_i$, $S_{xx} = \sum w_i x_i^2$", r"S_{xx} - 1 = \frac{SS_{xx} - S}{S}"),
        ("", r"\frac{\partial}{\partial c_2} \sum_{k=0}^3 c_k x^k \cdot 1 = x^2"),
    ],
)
def test_customary_shorthand_is_proved(words, math):
    assert first_step(words, math).status == "proved"

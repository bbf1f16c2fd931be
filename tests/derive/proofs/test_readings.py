"""Conditions mean the same in any order, in every step, and beside those of a cited theorem."""

import pytest
import sympy as sp
from sympy import Abs, Derivative, Eq, Sum
from sympy.matrices.expressions.matexpr import MatrixElement

from derive import DeriveError, E, ForAll, Random, Var, calc, prove
from derive.kernel import MatrixSum

x, y, e, n, fit, r = map(sp.IndexedBase, ["x", "y", "e", "n", "fit", "r"])
i, j, N, M, a, b, u, z, t, sigma = sp.symbols("i j N M a b u z t sigma")
standard = Random(z, 0, 1)
line = [Eq(y[i], a * x[i] + b + e[i]), Random(e[i], 0, sigma**2)]


def total(body):
    return Sum(body, (i, 1, N))


@pytest.mark.parametrize(
    ("meaning", "variance", "declared"), [(z + a, 1, Random(a, 0, 1)), (2 * z, 4, Random(u, 0, 5))]
)
def test_a_declaration_cannot_change_what_a_cited_name_stands_for(meaning, variance, declared):
    cited = prove(Var(u), variance, [standard, Eq(u, meaning)]).theorem
    assert calc(Var(u)).eq(variance, by=cited).verdict
    assert not calc(Var(u), [declared]).eq(variance, by=cited).verdict


@pytest.mark.parametrize("order", [1, -1])
def test_an_observed_value_does_not_define_a_random_name(order):
    given = [Eq(u, 3), Eq(u, 2 * z), standard][::order]
    assert not prove(E(u), 3, given)
    assert not prove(Var(u), 0, given)


@pytest.mark.parametrize("declared", [Random(e[i]), Random(e[i], 0, 1)])
@pytest.mark.parametrize("limit", [i, (i, 1, N)])
def test_a_declaration_inside_a_for_all_is_not_ignored(declared, limit):
    verdict = prove(Var(e[1]), 0, [ForAll(declared, limit)])
    assert verdict.status == "undecided"
    assert "Random alone" in verdict.reason


@pytest.mark.parametrize(
    ("lhs", "rhs", "given"),
    [
        (Var(total(e[i]) / N), sigma**2, [Eq(Var(e[i]), sigma**2)]),
        (Var(u + z), 1, [standard, Eq(Var(u), sigma**2)]),
        (E(z**2), E(z) ** 2, []),
        (Var(z), sigma**2, []),
    ],
)
def test_a_forgotten_declaration_is_asked_for(lhs, rhs, given):
    for verdict in prove(lhs, rhs, given), calc(lhs, given).eq(rhs).verdict:
        assert verdict.status == "undecided"
        assert "with Random in given" in verdict.reason


def test_an_equation_with_the_index_of_a_declaration_holds_for_every_index():
    assert prove(E(y[i]), a * x[i] + b, line)
    assert prove(Var(y[1]), sigma**2, line)
    assert prove(E(e[1]), 0, [Random(e[i]), Eq(E(e[i]), 0)])
    assert prove(E(y[i]), a * x[i], line).status == "refuted"


def test_the_index_of_a_sum_of_matrices_is_that_of_a_sum():
    first, second = (MatrixSum(sp.ImmutableMatrix([c[i], 1]), (i, 1, N)) for c in (x, y))
    assert prove(first, second, [Eq(x[i], y[i])])


def test_an_index_does_not_capture_the_limit_of_a_sum_around_it():
    def nested(body):
        return Sum(body, (j, 1, i), (N, 1, M), (i, 1, N))

    assert prove(nested(Abs(N - j)), nested(N - j)).status == "refuted"


def test_an_equation_within_each_group_does_not_reach_past_a_smaller_group():
    def grouped(body):
        return Sum(x[i, j] + total(body), (j, 1, n[i]), (i, 1, N))

    given = ForAll(ForAll(Eq(x[i, j], y[i]), (j, 1, n[i])), (i, 1, N))
    assert prove(grouped(y[i]), grouped(x[i, j]), [given]).status == "refuted"


def test_an_entry_that_is_defined_moves_under_a_derivative():
    given = [Eq(r[i], y[i] - fit[i]), Eq(fit[i], a * x[i] + b)]
    assert prove(Derivative(r[i] ** 2, a), -2 * x[i] * r[i], given)
    assert prove(Derivative(r[i] ** 2, a), 0, given).status == "refuted"


@pytest.mark.parametrize(
    ("term", "condition"),
    [
        (total(fit[i]), ForAll(Eq(fit[i], a * x[i]), (i, 1, N))),
        (fit[1], Eq(fit[1], a * x[1])),
    ],
)
def test_a_name_that_is_defined_in_part_is_not_held_still(term, condition):
    assert prove(Derivative(term, a), 0, [condition]).status == "undecided"


def test_a_chain_does_not_hold_still_a_mean_that_an_equation_defines():
    with pytest.raises(DeriveError, match="b stands under a derivative"):
        calc(Derivative(E(z), a), [Random(z, mean=b), Eq(b, a**2)]).eq(0)


def test_a_step_has_the_conditions_of_the_steps_before_it():
    written_out = calc(Sum(Abs(x[i]), (i, 1, 2)), [x[i] > 0]).eq(Abs(x[1]) + Abs(x[2]))
    assert written_out.eq(x[1] + x[2]).verdict
    assert calc(Eq(a, 2 * b)).eq(b + a / 2).verdict
    assert calc(Eq(a, 2 * b)).eq(b + a).verdict.status == "refuted"


def test_a_step_is_not_refuted_by_another_function_than_the_one_defined():
    f = sp.Function("f")
    assert calc(f(2), [Eq(f(t), t**2)]).eq(4).verdict.status != "refuted"


def test_a_chain_keeps_its_shape_through_a_zero():
    through = calc(sp.ZeroMatrix(2, 2)).eq(0)
    assert through.eq(sp.ZeroMatrix(2, 2)).verdict
    assert through.eq(sp.ZeroMatrix(3, 1)).verdict.status == "undecided"


def test_an_entry_of_blocks_whose_sizes_are_plain_symbols():
    top, bottom = sp.MatrixSymbol("u", N, 1), sp.MatrixSymbol("v", M, 1)
    assert prove(MatrixElement(sp.BlockMatrix([[top], [bottom]]), N, 0), bottom[0, 0])


def test_a_condition_that_sympy_made_false_is_explained():
    v = sp.MatrixSymbol("v", N, 1)
    assert "evaluate=False" in prove(v.T * v, 0, [Eq(v, 0)]).reason

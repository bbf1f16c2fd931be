"""A normal form has the value of its term: on random sums, products, blocks and determinants."""

from contextlib import suppress
from functools import cache
from random import Random

import pytest
import sympy as sp
from hypothesis import settings

from derive.kernel import Undecided, deduce
from derive.kernel.chance import Randomness
from derive.kernel.normal import Normaliser
from derive.kernel.terms import element
from tests.derive.kernel.brute import NoValue, is_zero, value

x, y = sp.IndexedBase("x"), sp.IndexedBase("y")
i, j = sp.symbols("i j", integer=True)
N, M = sp.symbols("N M", integer=True, positive=True)
a = sp.Symbol("a")
A, B, X = sp.MatrixSymbol("A", N, N), sp.MatrixSymbol("B", N, N), sp.MatrixSymbol("X", N, M)
D, u, v = sp.MatrixSymbol("D", M, M), sp.MatrixSymbol("u", N, 1), sp.MatrixSymbol("v", N, 1)
OUTER = [(1, N), (1, N), (0, N), (2, N), (1, N - 1), (N + 1, N + M), (1, N + M), (M, N + M)]
INNER = [(1, i), (1, i - 1), (i, N), (i + 1, N), (0, i + 1), (1, N), (2, M)]


def summand(random, indices):
    def factor():
        k, other = random.choice(indices), random.choice(indices)
        return random.choice([x[k], x[k], y[k, other], x[k + 1], x[N + k], k, a, x[k] - x[other]])

    return sp.Mul(*(factor() for _ in range(random.randint(1, 3)))) + random.choice([0, 0, a])


def square(random, depth=2):
    leaves = [A, B, A.T, sp.Identity(N), u * v.T, A + u * v.T, X * X.T, a * A, sp.OneMatrix(N, N)]
    if not depth:
        return random.choice(leaves)
    p, q = square(random, depth - 1), square(random, depth - 1)
    return random.choice([p, sp.MatAdd(p, q), sp.MatMul(p, q), sp.MatMul(sp.Inverse(p), q)])


def blocks(random):
    below = random.choice([X.T, sp.ZeroMatrix(M, N)])
    return random.choice([
        sp.BlockMatrix([[square(random, 0), X], [below, D]]),
        sp.BlockMatrix([[D, X.T], [X, square(random, 0)]]),
    ])  # fmt: skip


def scalar(random):
    match random.randrange(7):
        case 0 | 1:
            inner = sp.Sum(summand(random, [i, j]), (j, *random.choice(INNER)))
            return sp.Sum(summand(random, [i]) * inner, (i, *random.choice(OUTER)))
        case 2:
            kind = random.choice([sp.Sum, sp.Product])
            return kind(summand(random, [i]) ** random.choice([1, 2]), (i, *random.choice(OUTER)))
        case 3:
            first = sp.Determinant(random.choice([A, B, D]))
            return 1 / first + sp.Determinant(random.choice([square, blocks])(random))
        case 4:
            return sp.Trace(sp.MatMul(sp.Inverse(A), square(random)))
        case 5:
            first = random.choice([sp.Inverse, sp.Transpose])(blocks(random))
            return sp.Trace(sp.MatMul(first, blocks(random)))
    places = [i - 1, j - 1, i - 1, j - 1, 0]
    entries = [element(square(random, 1), *random.choices(places, k=2)) for _ in range(2)]
    return sp.Sum(sp.Mul(*entries), (i, 1, N), (j, 1, N))


def compared(seed):
    """The number of data sets on which the term and its normal form both have a value."""
    random, count = Random(seed), 0
    term, normaliser = scalar(random), Normaliser(128, (), False, Randomness([]))
    try:
        normal = normaliser.field.term(normaliser.facts.reduce(normaliser.scalar(term)))
    except Undecided:
        return 0
    for size in (1, 2, 3):

        @cache
        def cells(variable, indices, size=size):
            return sp.S({N: size, M: random.randint(1, 2)}.get(variable, random.randint(-4, 5)))

        with suppress(NoValue):
            expected = value(term, cells)
            assert is_zero(value(normal, cells, backwards=True) - expected), (seed, term, normal)
            count += 1
    return count


def test_a_normal_form_has_the_value_of_its_term():
    count = 2 * settings().max_examples
    assert sum(map(compared, range(count))) > count


def test_an_equation_that_could_be_solved_for_a_limit_leaves_the_limit_alone():
    i, n = sp.Symbol("i", integer=True), sp.Symbol("n", integer=True, positive=True)
    x = sp.IndexedBase("x")
    total, squares = (sp.Sum(x[i] ** k, (i, 1, n)) for k in (1, 2))
    for fact in (sp.Eq(n * total, squares), sp.Eq(4 * n, 1)):
        with pytest.raises(Undecided):
            deduce(sp.Eq(1 / total, squares / n + sp.Sum(x[i] ** 3, (i, 1, n))), [fact])


def test_an_entry_outside_a_written_matrix_is_undecided():
    outside = element(sp.ImmutableMatrix([[1, 2], [3, 4]]), sp.S(1), sp.S(2))
    with pytest.raises(Undecided):
        deduce(sp.Eq(outside, 1, evaluate=False))


def test_an_inverse_within_another_is_compared_only_once():
    inner = sp.Inverse(A)
    outer = sp.Inverse(sp.MatAdd(inner, B))
    table = sp.FunctionMatrix(N, N, sp.Lambda((i, j), y[i, j]))
    left, right = (sp.Trace(sp.MatMul(table, m)) for m in (outer, inner))
    with pytest.raises(Undecided):
        deduce(sp.Eq(left, right, evaluate=False), [])

"""Random claims against brute force. Each right side is the left, rewritten rightly or wrongly."""

from collections import Counter
from contextlib import suppress
from functools import cache
from random import Random

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from derive import prove
from tests.derive.kernel.brute import NoValue, differ

x, y = sp.IndexedBase("x"), sp.IndexedBase("y")
i, j = sp.symbols("i j", integer=True)
N, M = sp.symbols("N M", integer=True, positive=True)
a, b = sp.symbols("a b")
A, B = sp.MatrixSymbol("A", N, N), sp.MatrixSymbol("B", N, N)
X, v = sp.MatrixSymbol("X", N, M), sp.MatrixSymbol("v", N, 1)
RANGES = [(1, N), (1, N), (1, M), (0, N), (1, N + 1), (2, N), (1, 2)]


def power(base, exponent):
    return sp.Pow(base, exponent, evaluate=False)


scalars = st.recursive(
    st.sampled_from(
        [x[i], y[i], x[j], x[i + 1], y[i, j], y[j, i], x[1], a, b, N, i, sp.S(2), sp.S(-1)]
    ),
    lambda parts: st.one_of(
        st.builds(sp.Add, parts, parts),
        st.builds(sp.Mul, parts, parts),
        st.builds(power, parts, st.sampled_from([2, 2, -1, sp.S.Half])),
        st.builds(lambda e: sp.Abs(e, evaluate=False), parts),
        *[
            st.builds(
                lambda e, k, ends: sp.Sum(e, (k, *ends)),
                parts,
                st.sampled_from([i, j]),
                st.sampled_from(RANGES),
            )
        ]
        * 2,
    ),
    max_leaves=7,
)
matrices = st.recursive(
    st.sampled_from([A, B, sp.Identity(N), X * X.T, v * v.T, X * (X.T * X).I * X.T]),
    lambda parts: st.one_of(
        st.builds(sp.MatAdd, parts, parts),
        st.builds(sp.MatMul, parts, parts),
        st.builds(sp.Transpose, parts),
        st.builds(sp.Inverse, parts),
        st.builds(lambda m, n: sp.MatMul(sp.Trace(m), n), parts, parts),
    ),
    max_leaves=5,
)


def distributed(e):
    """Right for plus signs and transposes, and wrong for most else."""
    inner = e.args[0] if e.args else e
    if not isinstance(inner, sp.Add | sp.Mul) or isinstance(e, sp.Add | sp.Mul | sp.Indexed):
        return e
    return inner.func(
        *(
            e.func(part, *e.args[1:]) if part.is_Matrix == inner.is_Matrix else part
            for part in inner.args
        )
    )


def pulled_out(e):
    """Right only if the factor does not depend on the index."""
    if not isinstance(e, sp.Sum):
        return e
    first, *rest = sp.Mul.make_args(e.function)
    return first * sp.Sum(sp.Mul(*rest), *e.limits)


REWRITES = [
    distributed,
    pulled_out,
    lambda e: e.expand(),
    lambda e: e.doit() if e.is_Matrix else e.expand(force=True),
    lambda e: e.xreplace({i: j, j: i}),
    lambda e: e.xreplace({i: j}),
    lambda e: e.xreplace({N: M}) if not e.has(sp.MatrixSymbol, sp.Identity) else sp.Transpose(e),
    lambda e: sp.Sum(e.function, *e.limits[::-1]) if isinstance(e, sp.Sum) else e,
    lambda e: sp.MatMul(*e.args[::-1]) if isinstance(e, sp.MatMul) else e.replace(sp.Abs, sp.Id),
]


@st.composite
def claims(draw, terms):
    lhs = rhs = draw(terms)
    for rewrite in draw(st.lists(st.sampled_from(REWRITES), min_size=1, max_size=3)):
        parts = [e for e in sp.preorder_traversal(rhs) if isinstance(e, sp.Expr) and e.args]
        part = draw(st.sampled_from([rhs, *parts]))
        with suppress(TypeError, ValueError, AttributeError, NotImplementedError):  # No such term.
            rewritten = rhs.xreplace({part: rewrite(part)})
            rhs = rewritten if rewritten.is_Matrix == lhs.is_Matrix else rhs
    return lhs, rhs


def random_cells(seed):
    random = Random(seed)

    @cache
    def cells(variable, indices):
        is_size = variable in (N, M, i, j)
        return sp.S(random.randint(1, 3) if is_size else random.randint(-3, 4))

    return cells


def check(lhs, rhs, assumed=()):
    verdict = prove(lhs, rhs, assumed)
    if verdict.status == "refuted":
        cells = lambda variable, indices: verdict.counterexample.cells[variable, indices]  # noqa: E731
        assert differ(lhs, rhs, cells)
        with suppress(KeyError):  # A definition that the claim does not use has no value to show.
            assert not any(differ(*condition.args, cells) for condition in assumed)
    for seed in range(25) if verdict.status == "proved" else ():
        cells = random_cells(seed)
        # Wherever both sides have a value: the printed hypotheses get no benefit of the doubt.
        with suppress(NoValue, sp.ShapeError):
            if not any(differ(*condition.args, cells) for condition in assumed):
                assert not differ(lhs, rhs, cells), seed
    return verdict.status


small = st.sampled_from(
    [a, b, a * b, a**2, b**2, a + b, a - b, sp.Abs(a), a**2 + b**2, sp.S(0), sp.S(1)]
)


KINDS = {
    "sums": (claims(scalars), 4),
    "matrices": (claims(matrices), 1),
    "under an equation": (
        st.tuples(
            small, small, st.builds(lambda p, q: [sp.Eq(p, q, evaluate=False)], small, small)
        ),
        4,
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_verdicts_agree_with_brute_force_and_most_claims_get_one(kind):
    (strategy, effort), verdicts = KINDS[kind], Counter()

    @settings(max_examples=settings().max_examples * effort)
    @given(strategy)
    def each(claim):
        verdicts[check(*claim)] += 1

    each()
    assert verdicts["undecided"] < verdicts.total() / 2, verdicts
    assert verdicts["proved"], verdicts
    assert verdicts["refuted"], verdicts

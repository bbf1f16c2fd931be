"""Random claims with E, Var and Cov against brute force over finite distributions.

`python -m tests.derive.kernel.test_expectation COUNT` tries more of them, and counts the verdicts.
"""

import sys
from collections import Counter
from contextlib import suppress
from functools import cache
from random import Random as Dice

import sympy as sp
from hypothesis import settings

from derive import Cov, E, Random, Var, prove
from derive.kernel import Undecided
from derive.kernel.chance import Covariance, Mean, Randomness
from derive.kernel.normal import Normaliser
from tests.derive.kernel.brute import NoValue, differ, value

x, e, m, v = map(sp.IndexedBase, "xemv")
i, j = sp.symbols("i j", integer=True)
N = sp.Symbol("N", integer=True, positive=True)
a, s, t, mu, spread = sp.symbols("a s t mu spread")
A, V = sp.MatrixSymbol("A", N, N), sp.MatrixSymbol("V", N, N)
u, c, r = (sp.MatrixSymbol(name, N, 1) for name in "ucr")
SCALAR = Random(s, mu, spread)
DECLARATIONS = {
    "even": [Random(e[i], mu, spread), SCALAR],
    "uneven": [Random(e[i], m[i], v[i]), SCALAR],
    "unknown": [Random(e[i]), Random(s)],
    "vector": [Random(u, r, V)],
}


def total(dice, body, index=i):
    return sp.Sum(body, (index, *dice.choice([(1, N), (1, N), (1, N), (2, N), (1, 2), (1, N + 1)])))


def fixed(dice, index):
    return dice.choice([x[index], a, x[index] - a, sp.S(2), sp.S(-1), N, index, x[1] ** 2])


def linear(dice, index=sp.S.One, depth=2):
    """A term of degree one in the random variables."""
    inner = i if index != i else j
    match dice.randrange(6) if depth else dice.randrange(2):
        case 0:
            return e[index]
        case 1:
            return dice.choice([e[index], e[index], s])
        case 2:
            return fixed(dice, index) * linear(dice, index, depth - 1)
        case 3:
            return linear(dice, index, depth - 1) + dice.choice([fixed, linear])(dice, index)
        case 4:
            return e[index] - E(linear(dice, index, depth - 1))
    return total(dice, fixed(dice, inner) * linear(dice, inner, depth - 1), inner)


def column(dice, depth=2):
    match dice.randrange(5) if depth else 0:
        case 0 | 1:
            return dice.choice([u, u, u - c])
        case 2:
            return dice.choice([A, A.T, c * c.T, a, V]) * column(dice, depth - 1)
        case 3:
            return column(dice, depth - 1) + dice.choice([c, A * u, -E(u)])
    return sp.Trace(c.T * column(dice, depth - 1)) * dice.choice([c, r])


def moment(dice, kind):
    if kind == "vector":
        p, q = column(dice), column(dice)
        number = sp.Trace(c.T * p)
        forms = [E(p), Var(p), Cov(p, q), E(p * q.T), E(sp.Trace(p.T * A * q)), E(number * q)]
        return dice.choice([*forms, Var(number), Cov(number, sp.Trace(q.T * r))])
    index = dice.choice([i, sp.S.One, sp.S.One])
    p, q = linear(dice, index), linear(dice, index)
    if index == i and dice.random() < 0.5:
        return E(total(dice, p * q))
    form = dice.choice([E(p), Var(p), Cov(p, q), E(p * q), E(p**2)])
    return total(dice, form) if index == i else form


def opened(part):
    """By the textbook's rules, which are right for some terms and wrong for others."""
    first, last = part.args[0], part.args[-1]
    if isinstance(part, Covariance):
        turned = sp.Transpose if last.is_Matrix else sp.Id
        yield E(first * turned(last)) - E(first) * turned(E(last))
        yield Cov(last, first)
        if first.is_Add:
            yield sum((Cov(each, last) for each in first.args[1:]), Cov(first.args[0], last))
            yield sum(map(Var, first.args[1:]), Var(first.args[0]))
        if isinstance(first, sp.Sum):
            yield sp.Sum(Var(first.function), *first.limits)
    elif isinstance(first, sp.Add | sp.Mul):
        yield first.func(*map(E, first.args))
    elif isinstance(first, sp.Sum | sp.Pow | sp.Trace):
        yield first.func(E(first.args[0]), *first.args[1:])
    yield 2 * part


def normal_form(lhs, given):
    """The kernel's own value, so that brute force checks what it computes and not only accepts."""
    normaliser = Normaliser(128, (), False, Randomness(given))
    if lhs.is_Matrix:
        return normaliser.words.term(normaliser.matrix(lhs))
    return normaliser.field.term(normaliser.scalar(lhs))


def claim(seed):
    dice = Dice(seed)
    kind = dice.choice(list(DECLARATIONS))
    lhs = rhs = moment(dice, kind)
    if dice.random() < 0.4:
        with suppress(Undecided):
            rhs = normal_form(lhs, DECLARATIONS[kind])
            return kind, lhs, dice.choice([rhs, rhs, sp.S(rhs.xreplace({mu: 0, V: V * V, a: 1}))])
    for _ in range(dice.randint(1, 2)):
        if parts := sorted(rhs.atoms(Mean, Covariance), key=str):
            part = dice.choice(parts)
            rhs = rhs.xreplace({part: dice.choice(list(opened(part)))})
    return kind, lhs, rhs


def world(kind, seed):
    """Data, and a distribution whose entries depend on one another, with its true moments."""
    dice, size = Dice(seed), 1 + seed % 3
    if kind == "vector":
        random = [(u, (k, 1)) for k in range(1, size + 1)]
    else:
        random = [(s, ()), *((e, (k,)) for k in range(max(size + 2, 3)))]
    count, known = len(random), {(N, ()): sp.S(size)}
    if kind == "even":  # One entry moves at a time, further up than down.
        rows = [
            [step if j == k else 0 for j in range(count)] for k in range(count) for step in (2, -1)
        ]
        chances = [sp.Rational(weight, 3 * count) for _ in range(count) for weight in (1, 2)]
        columns = [sp.Matrix(rows).col(k) + sp.ones(len(rows), 1) for k in range(count)]
    else:
        chances = [sp.Rational(1, count + 1)] * (count + 1)
        columns = [sp.Matrix([dice.randint(-3, 3) for _ in chances]) for _ in random]

    def mean(values):
        return sum(chance * each for chance, each in zip(chances, values, strict=True))

    def covariance(p, q):
        return mean(p.multiply_elementwise(q)) - mean(p) * mean(q)

    for k in range(count) if kind == "uneven" else ():  # Uncorrelated, by Gram–Schmidt.
        for earlier in filter(lambda p: covariance(p, p), columns[:k]):
            columns[k] -= earlier * covariance(columns[k], earlier) / covariance(earlier, earlier)
    known |= {(mu, ()): mean(columns[0]), (spread, ()): covariance(columns[0], columns[0])}
    for (_, place), p in zip(random, columns, strict=True):
        known |= {(m, place): mean(p), (v, place): covariance(p, p), (r, place): mean(p)}
        for (_, other), q in zip(random, columns, strict=True):
            known[V, place[:1] + other[:1]] = covariance(p, q)
    outcomes = [
        (chance, {cell: p[k] for cell, p in zip(random, columns, strict=True)})
        for k, chance in enumerate(chances)
    ]

    @cache
    def cells(*cell):
        return known[cell] if cell in known else sp.S(dice.randint(-3, 4))

    return cells, outcomes


def check_refutation(kind, lhs, rhs, found):
    """The sides differ over the distribution that is shown, and it has the declared moments."""
    outcomes = list(found.distribution) or [(1, {})]

    def cells(*cell):
        return found.cells[cell]

    assert sum(chance for chance, _ in outcomes) == 1
    assert min(chance for chance, _ in outcomes) > 0
    assert differ(lhs, rhs, cells, outcomes=outcomes)
    entries = [
        name[place[0] - 1, 0] if name == u else name[place] if place else name
        for name, place in outcomes[0][1]
    ]
    declared = {
        "even": lambda p, q: (mu, spread if p == q else 0),
        "uneven": lambda p, q: (
            (mu, spread if p == q else 0)
            if p == s
            else (m[p.indices], v[p.indices] if p == q else 0)
        ),
        "vector": lambda p, q: (r[p.i, 0], V[p.i, q.i]),
    }
    for p, q in ((p, q) for p in entries for q in entries if kind in declared):
        for actual, stated in zip((E(p), Cov(p, q)), declared[kind](p, q), strict=True):
            assert not differ(actual, sp.S(stated), cells, outcomes=outcomes)


def verdict_on(seed):
    kind, lhs, rhs = claim(seed)
    verdict = prove(lhs, rhs, DECLARATIONS[kind])
    if verdict.status == "refuted":
        check_refutation(kind, lhs, rhs, verdict.counterexample)
    for number in range(3) if verdict else ():
        cells, outcomes = world(kind, 3 * seed + number)
        sizes = (h for h in verdict.hypotheses if isinstance(h, sp.Rel) and h.free_symbols == {N})
        if all(h.func(value(h.lhs, cells), h.rhs) for h in sizes):
            with suppress(NoValue):
                assert not differ(lhs, rhs, cells, outcomes=outcomes), (seed, lhs, rhs)
    return verdict.status


def test_verdicts_agree_with_brute_force_and_most_claims_get_one():
    count = 2 * settings().max_examples
    verdicts = Counter(map(verdict_on, range(count)))
    assert verdicts["undecided"] <= count // 10
    assert min(verdicts["proved"], verdicts["refuted"]) >= count // 10


if __name__ == "__main__":
    print(Counter(map(verdict_on, range(int(sys.argv[1])))))

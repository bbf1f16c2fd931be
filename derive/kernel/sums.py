"""Sums, pushed through their summands until only sums of single products remain.

Those become atoms. Two that differ only in the names or the order of their indices, or by a few
terms at the ends of the range, are written with the same atom.
"""

from collections.abc import Callable
from functools import cache, lru_cache, reduce
from itertools import permutations

import sympy as sp

from derive.kernel.facts import Facts
from derive.kernel.field import Poly, Ratio, split
from derive.kernel.terms import Term, free, substitute

MAX_REORDERED_INDICES = 4
MAX_END_TERMS = 8


def picked_term(summand: Ratio, index: Term, facts: Facts) -> tuple[Ratio, Term, Term] | None:
    """Split off what a Kronecker delta adds at one index: (the rest, that index, the addition)."""
    for at in summand.degrees:
        atom = facts.field.atoms[at]
        if isinstance(atom, sp.KroneckerDelta):
            difference = atom.args[1] - atom.args[0]
            for position in (index - difference, index + difference):
                if index not in free(position) and summand.den.degrees()[at] == 0:
                    off, on = (Ratio(summand.num.subs({at: k}), summand.den) for k in (0, 1))
                    return off, position, facts.field.term(on - off)
    return None


def summed(body: Ratio, limit: Term, facts: Facts, normal: Callable[[Term], Ratio]) -> Ratio:
    """The normal form of a sum over a range that is not empty."""
    field, summand, (index, low, high) = facts.field, facts.reduce(body), limit

    def varying(p: Poly) -> list[int]:
        return [at for at in Ratio.of(p).degrees if index in free(field.atoms[at])]

    def total(num: Poly, den: Poly) -> Ratio:
        result = field.zero
        for monomial, coefficient in split(num, varying(num)):
            product = Ratio(monomial, den)
            pieces, atom = _standard_form(field.term(product), limit)
            part = normal(pieces) + (field.atom(atom) if atom else field.zero)
            facts.note_total([product], part)
            result += Ratio.of(coefficient) * part
        return result

    # Sums of quotients are comparable only over one denominator, so the range keeps a common one.
    fixed = reduce(lambda p, q: p.gcd(q), (c for _, c in split(summand.den, varying(summand.den))))
    own, known = summand.den / fixed, facts.denominators[index]
    extra = known / known.gcd(own)
    common = own / own.term_content() * extra
    if common.total_degree() > known.total_degree():
        facts.denominators[index] = common
        facts.assume_zero(total(common, common) - normal(high - low + 1))
    result = total(summand.num * extra, own * extra) / Ratio.of(fixed)
    facts.note_total([body], result)
    return result


@lru_cache(maxsize=4096)
def _standard_form(product: Term, limit: Term) -> tuple[Term, Term]:
    """Write the sum as a term without sums, plus an atom or None."""
    index, low, high = limit
    base, exponent = product.as_base_exp()
    if product == 1:
        return high - low + 1, None
    if base == index and exponent.is_Integer and exponent > 0:
        k = exponent + 1
        return (sp.bernoulli(k, high + 1) - sp.bernoulli(k, low)) / k, None
    offsets = [i - index for datum in product.atoms(sp.Indexed) for i in datum.indices]
    if shift := min((offset for offset in offsets if offset.is_Integer), default=0):
        product, low, high = product.xreplace({index: index - shift}), low + shift, high + shift
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(product)]
    ends = sp.S.Zero
    # Only a product of data is sure to be defined outside the range.
    if all(isinstance(b, sp.Indexed) and k.is_Integer and k > 0 for b, k in powers):
        below, above = 1 - low.as_coeff_Add()[0], high.as_coeff_Add()[0]
        if all(n.is_Integer and abs(n) <= MAX_END_TERMS for n in (below, above)):
            low, high = low + below, high - above
            ends = _stretch(product, index, high, above) - _stretch(product, index, low - 1, -below)
    return ends, _canonical(product, (index, low, high))


def _stretch(product: Term, index: Term, end: Term, count: int) -> Term:
    """What a sum gains when its upper limit moves from `end` to `end + count`."""
    steps = range(1, count + 1) if count > 0 else range(count + 1, 1)
    return sp.sign(count) * sp.Add(*(product.xreplace({index: end + k}) for k in steps))


def _canonical(product: Term, limit: Term) -> Term:
    """Merge inner sums into one, and choose the least of its spellings."""
    body, limits = sp.S.One, [limit]
    for factor in sp.Mul.make_args(product):
        inner, copies = factor.as_base_exp()
        if not (isinstance(inner, sp.Sum) and copies.is_Integer and copies > 0):
            body *= factor
            continue
        for _ in range(copies):
            fresh = {index: sp.Dummy(integer=True) for index in inner.variables}
            body *= substitute(inner.function, fresh)
            limits = [tuple(substitute(e, fresh) for e in each) for each in inner.limits] + limits
    taken = {i for s in sp.Tuple(body, *limits).atoms(sp.Sum) for i in s.variables}
    names = [name for name in map(_index, range(len(taken) + len(limits))) if name not in taken]
    orders = permutations(limits) if len(limits) <= MAX_REORDERED_INDICES else [tuple(limits)]
    spellings = []
    for order in filter(_is_well_nested, orders):
        renamed = {each[0]: name for each, name in zip(order, names, strict=False)}
        spellings.append(sp.Sum(body.xreplace(renamed), *sp.Tuple(*order).xreplace(renamed)))
    return min(spellings, key=sp.default_sort_key) if spellings[1:] else spellings[0]


def _is_well_nested(limits: tuple[Term, ...]) -> bool:
    """Innermost first: no range may depend on an index that runs inside it."""
    return not any(
        inner[0] in free(sp.Tuple(*outer[1:]))
        for k, inner in enumerate(limits)
        for outer in limits[k + 1 :]
    )


@cache
def _index(number: int) -> Term:
    return sp.Dummy(f"k{number}", integer=True)

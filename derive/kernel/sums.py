"""Sums of single products, which become atoms.

Two that differ only in the names or the order of their indices, or in where they start and stop,
are written with the same atoms. A sum that runs backwards is minus the terms that it skips.
"""

from functools import cache, lru_cache
from itertools import permutations
from typing import NamedTuple

import sympy as sp

from derive.kernel.facts import Facts
from derive.kernel.field import Ratio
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


class StandardSum(NamedTuple):
    pieces: Term  # The terms that stand outside every sum.
    atoms: list[tuple[int, Term]]  # Each with its sign.


def _is_data(product: Term) -> bool:
    """Only a product of data, and of their sums, is sure to be defined outside its range."""
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(product))
    return all(
        k.is_Integer and k > 0 and (_is_data(b.function) if isinstance(b, sp.Sum) else b.is_symbol)
        for b, k in powers
    )


@lru_cache(maxsize=4096)
def standard_form(product: Term, limit: Term) -> StandardSum:
    index, low, high = limit
    base, exponent = product.as_base_exp()
    if product == 1:
        return StandardSum(high - low + 1, [])
    if base == index and exponent.is_Integer and exponent > 0:
        k = exponent + 1
        return StandardSum((sp.bernoulli(k, high + 1) - sp.bernoulli(k, low)) / k, [])
    if shift := _shift(product, index):
        product, low, high = product.xreplace({index: index - shift}), low + shift, high + shift
    is_near = low.is_Integer and abs(low - 1) <= MAX_END_TERMS
    if is_near and not _is_data(product):
        return StandardSum(sp.S.Zero, [(1, _canonical(product, (index, low, high)))])
    # From low to high is from 1 to high, less from 1 to low − 1.
    pieces, atoms = sp.S.Zero, []
    for sign, end in ((1, high), (-1, low - 1)):
        extra = end.as_coeff_Add()[0]
        if _is_data(product) and abs(extra) <= MAX_END_TERMS:
            end -= extra
            pieces += sign * _stretch(product, index, end, extra)
        if end != 0:
            atoms.append((sign, _canonical(product, (index, sp.S.One, end))))
    return StandardSum(pieces, atoms)


def standard_product(factor: Term, limit: Term) -> Term:
    index, *ends = limit
    own = _index(-1 - len(factor.atoms(sp.Product)))  # Apart from the indices of sums.
    return sp.Product(substitute(factor, {index: own}), (own, *ends))


def _shift(product: Term, index: Term) -> Term:
    """The offset to take out of the subscripts."""
    subscripts = (k for datum in product.atoms(sp.Indexed) for k in datum.indices)
    offsets = {k - index for k in subscripts if index in free(k)}
    if numbers := [offset for offset in offsets if offset.is_Integer]:
        return min(numbers)
    if len(offsets) == 1 and (offset := offsets.pop()).is_integer and not offset.has(sp.Dummy):
        return offset
    return sp.S.Zero


@lru_cache(maxsize=4096)
def mirrored(atom: Term) -> Term:
    """A sum over j ≤ i by way of its mirror image, if that comes first; otherwise None.

    The two triangles make up the square, and share its diagonal.
    """
    if len(atom.limits) != 2 or not _is_data(body := atom.function):
        return None
    (j, start, stop), (i, *ends) = atom.limits
    is_plain = all(
        k in (i, j) or not k.has(i, j) for e in body.atoms(sp.Indexed) for k in e.indices
    )
    if (start, stop, ends[0]) != (1, i, 1) or body.has(sp.Sum) or not is_plain:
        return None
    both = sp.Sum(body, (j, *ends), (i, *ends)) + sp.Sum(body.xreplace({j: i}), (i, *ends))
    image = body.xreplace({i: j, j: i})
    if image == body:
        return both / 2
    has_data = [any(e.has(j) for e in each.atoms(sp.Indexed)) for each in (image, body)]
    if (has_data[0], sp.default_sort_key(image)) < (has_data[1], sp.default_sort_key(body)):
        return both - sp.Sum(image, *atom.limits)
    return None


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

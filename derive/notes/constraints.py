"""Conditions that a counterexample must meet, and those that the prose may have imposed."""

from collections.abc import Iterator, Sequence
from itertools import combinations, combinations_with_replacement, permutations

import sympy as sp

from derive.kernel import ForAll, Named
from derive.kernel.terms import Term, free, is_matrix, peel, substitute, walk

Column = tuple[Term, Term]  # A term, and the (index, low, high) over which it is summed.
_ANY = sp.Dummy(integer=True)
OF_COLUMNS = ("centred", "scaled", "standardised", "flag")  # These six are tried on a mere hint.
OF_MATRICES = ("symmetric", "orthonormal")
_OTHERS = "balanced orthogonal binary idempotent intercept equal spaced commuting fitted"
KINDS = (*OF_COLUMNS, *OF_MATRICES, *_OTHERS.split())


def _eq(lhs: Term, rhs: Term = sp.S.Zero) -> Term:
    is_zero = is_matrix(lhs) and rhs is sp.S.Zero
    return sp.Eq(lhs, sp.ZeroMatrix(*lhs.shape) if is_zero else rhs, evaluate=False)


def _gram(a: Term, b: Term) -> Term:
    return sp.MatMul(sp.Transpose(a), b)


def _columns(parts: Sequence[Term], kind: type) -> list[Column]:
    found: dict[Term, Column] = {}
    for total in (e for e in parts if isinstance(e, sp.Sum)):
        body, limit = peel(total)
        for e in walk(body):
            indices = {s for s in free(e) if s.is_integer and not s.is_positive}
            if isinstance(e, kind) and not is_matrix(e) and indices == {limit[0]}:
                found.setdefault(getattr(e, "base", e), (e, limit))
    return list(found.values())


def admissible(relations: Sequence[Term], is_implication: bool) -> Iterator[Term]:
    """More rows than columns, full rank, and nothing that an author may divide by is zero."""
    parts = list(walk(*relations))
    symbols = [s for s in free(sp.Tuple(*relations)) if isinstance(s, sp.Symbol)]
    has_roots = any((e.is_Pow and not e.exp.is_Integer) or isinstance(e, sp.Abs) for e in parts)
    for symbol in sorted(symbols, key=str):
        if symbol.is_integer and symbol.is_positive:
            yield sp.Gt(symbol, 1, evaluate=False)
        elif not symbol.is_integer and (has_roots or symbol.name == "λ"):
            yield sp.Gt(symbol, 0, evaluate=False)
        elif not symbol.is_integer and is_implication:
            yield sp.Ne(symbol, 0, evaluate=False)
    counts = [s for s in symbols if s.name in ("n", "N") and s.is_integer]
    if len(counts) == 2:  # Authors slip between the two letters for one count.
        yield _eq(*counts)
    for column, (index, low, _) in _columns(parts, sp.Indexed):
        if column.base.name in "xXt" and column.indices == (index,):
            yield sp.Ne(column.base[low], column.base[low + 1], evaluate=False)
        if column.base.name in "wσ" and (has_roots or not isinstance(relations[0], sp.Eq)):
            yield ForAll(sp.Gt(column, 0, evaluate=False), index)
    inverted = {e.base.rows for e in parts if isinstance(e, sp.MatPow) and e.base.is_MatMul}
    ordered = {(cols, rows) for rows in inverted for cols in symbols if cols not in inverted}
    matrices = (e for e in parts if isinstance(e, sp.MatrixSymbol))
    for matrix in sorted(matrices, key=lambda m: (m.name not in "XAΦ", m.name)):
        if matrix.rows == matrix.cols and is_implication:
            yield sp.Ne(sp.Determinant(matrix), 0, evaluate=False)
        elif matrix.rows != matrix.cols and 1 not in matrix.shape:
            is_wide = matrix.shape[::-1] in ordered or (matrix.cols - matrix.rows).is_positive
            tall = sp.Transpose(matrix) if is_wide else matrix
            ordered.add(tall.shape)
            yield sp.Gt(tall.rows, tall.cols, evaluate=False)
            yield sp.Ne(sp.Determinant(_gram(tall, tall)), 0, evaluate=False)


def _summands(term: Term) -> set[Term]:
    """What a term adds up, whatever the letter of the index and the constant factors."""
    sums = (peel(e) for e in walk(term) if isinstance(e, sp.Sum))
    bodies = (substitute(body, {limit[0]: _ANY}) for body, limit in sums)
    return {sp.Mul(*(f for f in sp.Mul.make_args(body) if _ANY in free(f))) for body in bodies}


def divisors(term: Term) -> list[Term]:
    return [e.base for e in walk(term) if e.is_Pow and e.exp.is_negative]


def survives(conditions: Sequence[Term], result: Term) -> bool:
    """Whether a result still has a quantity that these conditions would have replaced."""
    parts, summands = set(walk(result)), _summands(result)
    fixed = (
        sp.Sum(c.args[0].lhs, (*c.args[1], 1, 2)) if isinstance(c, ForAll) else c.lhs
        for c in conditions
    )
    return any(q in parts or (isinstance(q, sp.Sum) and _summands(q) <= summands) for q in fixed)


def imposed(kind: str, claim: Term) -> list[list[Term]]:
    """The sets of conditions that a mention of this kind of constraint could stand for."""
    parts = list(walk(claim))
    data = [column for column in _columns(parts, sp.Indexed) if column[0].base.name != "n"]
    columns = data + _columns(parts, Named)
    arrays = [e for e in parts if isinstance(e, sp.MatrixSymbol)]
    squares = [m for m in arrays if m.rows == m.cols]
    sums = [_gram(sp.OneMatrix(m.rows, 1), m) for m in arrays if m not in squares]
    sums += [sp.Sum(column, limit) for column, limit in columns]
    errors = [c for c in columns if c not in data or c[0].base.name[0] in "eεur"]
    errors += [c for c in _columns(parts, sp.Add) if len(c[0].atoms(sp.Indexed)) > 1]
    balanced = [[_eq(sp.Sum(*column))] for column in errors]
    each: list[list[Term]] = []
    match kind:
        case "centred":
            each = [[_eq(total)] for total in sums]
        case "balanced":
            each = balanced
        case "scaled":
            each = [[_eq(t, sp.S.One)] for t in sums if not is_matrix(t) or t.shape == (1, 1)]
            each += [[_eq(sp.Sum(column, limit), limit[2])] for column, limit in data]
            each += [[_eq(_gram(m, m), sp.S.One)] for m in arrays if m.cols == 1]
            each += [[_eq(sp.Sum(c**2, k), v)] for c, k in data for v in (sp.S.One, k[2])]
        case "standardised":
            centres = [_eq(sp.Sum(*column)) for column in data]
            for share, rest in ((1, 0), (1, -1), (0, 1)):
                each += [centres + [_eq(sp.Sum(c**2, k), share * k[2] + rest) for c, k in data]]
        case "symmetric":
            each = [[_eq(sp.Transpose(m), m)] for m in squares]
        case "idempotent":
            each = [[_eq(sp.Transpose(m), m), _eq(sp.MatMul(m, m), m)] for m in squares]
        case "commuting":
            each = [[_eq(sp.MatMul(a, b), sp.MatMul(b, a))] for a, b in permutations(squares, 2)]
            each += [[_eq(m, sp.Symbol("c") * sp.Identity(m.rows))] for m in squares]
        case "orthogonal":
            each += [[_eq(_gram(a, b))] for a, b in combinations(arrays, 2) if a.rows == b.rows]
            pairs = combinations(columns, 2)
            each += [[_eq(sp.Sum(a * b, k))] for (a, k), (b, other) in pairs if k == other]
        case "orthonormal":
            each = [[_eq(_gram(m, m), sp.Identity(m.cols))] for m in arrays]
            each += [[_eq(g, sp.Identity(m.rows)) for g in (m.T * m, m * m.T)] for m in squares]
            basis = [column for column in data if column[0].base.name not in "yY"]
            products = combinations_with_replacement(basis, 2)
            each += [[_eq(sp.Sum(a * b, k), sp.S(int(a == b))) for (a, k), (b, _) in products]]
            vectors = [m for m in arrays if m.cols == 1 and m.name not in "yβθ"]
            units = (p for p in combinations_with_replacement(vectors, 2) if p[0].rows == p[1].rows)
            each += [[_eq(_gram(a, b), sp.S(int(a == b))) for a, b in units]]
        case "binary" | "flag":  # Without a word to say so, x is no flag but has lost its square.
            flags = [(c, k) for c, k in data if kind == "binary" or c.base.name not in "xXyY"]
            each = [[ForAll(_eq(c**2, v), k[0])] for c, k in flags for v in (c, sp.S.One)]
        case "equal":
            weights = ((c, k[0]) for c, k in data if c.base.name in "wωσ")
            each = [[ForAll(_eq(c, sp.Symbol(c.base.name)), index)] for c, index in weights]
        case "spaced":
            each = [[ForAll(_eq(c, k[0]), k[0])] for c, k in data if c.base.name in "xt"]
        case "intercept":
            each = balanced
            for m in (m for m in arrays if m.cols not in (1, m.rows)):
                each.append([_eq(m * sp.MatrixSymbol("e_1", m.cols, 1), sp.OneMatrix(m.rows, 1))])
        case "fitted":
            each = [*balanced, *_normal_equations(parts, data, arrays)]
    together = [condition for conditions in each for condition in conditions]
    is_joint = len(each) > 1 and kind in ("centred", "symmetric", "idempotent")
    return [conditions for conditions in each + [together] * is_joint if conditions]


def _normal_equations(
    parts: Sequence[Term], data: Sequence[Column], arrays: Sequence[Term]
) -> Iterator[list[Term]]:
    """A residual with unknown coefficients in it may be meant at their best values."""
    for residual, limit in _columns(parts, sp.Add):
        unknowns = [s for s in free(residual) if s.is_Symbol and not s.is_integer]
        if unknowns and sum(column.base in free(residual) for column, _ in data) > 1:
            yield [_eq(sp.Derivative(sp.Sum(residual**2, limit), s)) for s in unknowns]
    for residual in (e for e in parts if isinstance(e, sp.MatAdd) and e.cols == 1):
        designs = [m for m in arrays if m in free(residual) and m.cols not in (1, m.rows)]
        if len(free(residual).intersection(arrays)) > 2:
            yield [_eq(_gram(m, residual)) for m in designs if m.rows == residual.rows]

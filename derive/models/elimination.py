"""The solution in the form that is safe in floating point, which is the form that becomes code.

Sums of raw products cancel, and the normal equations square the condition number. So each
variable is measured from its first value, and the square is completed for one parameter at a time:
every later column loses its projection on this one. With an intercept, the first round is centring.
This is modified Gram–Schmidt.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import sympy as sp

from derive.codegen import Projection, Recipe
from derive.kernel import Named, Theorem, define, instantiate
from derive.kernel.terms import Term, free, plus
from derive.models.problem import Problem, hatted
from derive.proofs.calc import Chain, calc
from derive.proofs.symbols import column, i, penalty, total

MAX_SHIFTED_DEGREE = 12  # Past it, floats have no digits left for a shift to save.


class Square(NamedTuple):
    """A square of the loss: weight × (last entry − Σ coefficient × entry)². The first is summed."""

    weight: Term
    entries: tuple[Term, ...]


class Round(NamedTuple):
    """One column is projected out of all the later ones."""

    pivot: Term  # d_j: the squared length of column j
    ratios: list[Term]  # r_jk for each later k: the projection of column k on it
    before: list[Square]  # columns j and later
    after: list[Square]  # what is left of the later ones

    def miss(self, coefficients: list[Term]) -> Term:
        """How far coefficient j is from its best value, given the later ones."""
        return _gap((sp.S.One, *self.ratios), coefficients)


def _shifted_columns(problem: Problem, origins: dict[Term, Term]) -> tuple[list[Term], Term]:
    """Columns with the same span, about the origins; and T with old columns = T × new ones.

    A product of powers is shifted if the model holds every lower product too.
    """
    data, columns = list(origins), list(problem.columns)
    shifted, change = list(columns), sp.eye(len(columns))
    for k, each in enumerate(columns):
        powers = [sp.S(each.as_powers_dict().get(datum, 0)) for datum in data]
        if not all(n.is_Integer and n >= 0 for n in powers) or sp.prod(n + 1 for n in powers) > len(
            columns
        ):
            continue
        lower = {ns: sp.prod(map(pow, data, ns)) for ns in product(*(range(n + 1) for n in powers))}
        is_closed = each == lower[tuple(powers)] and all(m in columns for m in lower.values())
        # A shift may move only the intercept, if the other coefficients are penalised.
        if is_closed and sum(powers) <= (1 if problem.ridge else MAX_SHIFTED_DEGREE):
            shifted[k] = each.xreplace({datum: datum - origins[datum] for datum in data})
            for ns, monomial in lower.items():
                factors = zip(powers, ns, origins.values(), strict=True)
                change[k, columns.index(monomial)] = sp.prod(
                    sp.binomial(n, m) * o ** (n - m) for n, m, o in factors
                )
    return shifted, change


def _name(name: str, body: Term) -> Term:
    if body.is_Atom or isinstance(body, Named | sp.Indexed):
        return body
    return define(name, body, i)(i) if i in free(body) else define(name, body)


def _inner(rows: list[Square], j: int, k: int) -> Term:
    first, *penalties = (row.weight * row.entries[j] * row.entries[k] for row in rows)
    return sp.Add(total(first), *penalties)


def _squares(rows: list[Square], coefficients: list[Term]) -> Term:
    gaps = (_gap(row.entries, coefficients) for row in rows)
    return _inner([Square(row.weight, (gap,)) for row, gap in zip(rows, gaps, strict=True)], 0, 0)


def _gap(entries: tuple[Term, ...], coefficients: list[Term]) -> Term:
    return entries[-1] - sp.Add(*(c * e for c, e in zip(coefficients, entries[:-1], strict=True)))


def _definitions(*terms: Term) -> set[Term]:
    return {e.definition for e in terms if isinstance(e, Named)}


def _rounds(rows: list[Square]) -> list[Round]:
    rounds = []
    for j in range(len(rows[0].entries) - 1):
        later = range(1, len(rows[0].entries))
        pivot = define(f"d_{j}", _inner(rows, 0, 0))
        ratios = [define(f"r_{j}_{j + k}", _inner(rows, 0, k) / pivot) for k in later]
        after = []
        for m, (weight, entries) in enumerate(rows):
            suffix = f"_{m}" if m else ""
            names = (f"u_{j + k}_{j + 1}{suffix}" for k in later)
            rest = (entries[k] - ratios[k - 1] * entries[0] for k in later)
            after.append(Square(weight, tuple(map(_name, names, rest))))
        rounds.append(Round(pivot, ratios, rows, after))
        rows = after
    return rounds


def _completed(rounds: list[Round], unknowns: list[Term], conditions: list[Term]) -> Theorem:
    """The loss is one square for each unknown, plus a remainder that none of them can change."""
    chain, done = calc(_squares(rounds[0].before, unknowns), conditions), []
    for j, each in enumerate(rounds):
        closed = _definitions(*(e for row in each.before for e in row.entries))
        pairs = [
            Square(old.weight, (old.entries[0], *new.entries))
            for old, new in zip(each.before, each.after, strict=True)
        ]
        products = column(*(_inner(pairs, 0, k + 1) for k in range(len(each.ratios))))
        orthogonal = calc(products, conditions).folding(closed).eq(sp.S.Zero).lemma()
        square = each.pivot * each.miss(unknowns[j:]) ** 2
        step = (
            calc(_squares(each.before, unknowns[j:]))
            .folding(closed | _definitions(*each.ratios))
            .eq(square + _squares(each.after, unknowns[j + 1 :]), by=orthogonal)
            .lemma()
        )
        done.append(square)
        chain = chain.folding(_all_definitions(rounds)).eq(
            plus(*done, _squares(each.after, unknowns[j + 1 :])), by=("complete the square", step)
        )
    return chain.lemma()


def _all_definitions(rounds: list[Round]) -> set[Term]:
    entries = (e for each in rounds for row in each.before + each.after for e in row.entries)
    return _definitions(*entries, *(e for each in rounds for e in (each.pivot, *each.ratios)))


def eliminate(problem: Problem) -> Recipe:
    size, parameters = len(problem.parameters), sp.Matrix(problem.parameters)
    origins = {v[i]: define(f"origin_{k}", v[1]) for k, v in enumerate(problem.variables)}
    shifted, change = _shifted_columns(problem, origins)
    order = sorted(range(size), key=lambda k: not problem.columns[k].is_number)
    change = change.extract(list(range(size)), order).T
    columns = [*(shifted[k] for k in order), problem.left - problem.offset]
    penalised = tuple(problem.penalised[k] for k in order)
    rows = [Square(problem.weight, tuple(_name(f"u_{k}_0", e) for k, e in enumerate(columns)))]
    rows += [Square(penalty, tuple(sp.eye(size + 1)[k, :])) for k in range(size) if penalised[k]]
    rounds = _rounds(rows)

    best: list[Term] = []
    for j in reversed(range(size)):
        best.insert(0, define(f"c_{j}", rounds[j].miss([sp.S.Zero, *best])))
    # Undoing a shift is shifting by the opposite amount.
    undo = change.xreplace({origin: -origin for origin in origins.values()})
    back = undo.extract(sorted(range(size), key=order.__getitem__), order) * sp.Matrix(best)
    fitted = [define(hatted(p.name), e) for p, e in zip(parameters, back, strict=True)]
    anything = [define(f"t_{j}", e) for j, e in enumerate(change * parameters)]

    unknowns = [sp.Dummy(f"t_{j}") for j in range(size)]
    identity = _completed(rounds, unknowns, problem.conditions)
    named = _all_definitions(rounds)

    def as_squares(values: Term, coefficients: list[Term]) -> Chain:
        instance = instantiate(identity, dict(zip(unknowns, coefficients, strict=True)))
        chain = calc(problem.loss(*values), problem.conditions).folding(_definitions(*best))
        chain = chain.eq(instance.statement.lhs, by="measure each variable from its first value")
        chain = chain.folding(named | _definitions(*best))
        return chain.eq(instance.statement.rhs, by=("complete each square", instance))

    remainder = _squares(rounds[-1].after, [])
    chain = as_squares(fitted, best)
    for j in range(size):
        rest = (rounds[k].pivot * rounds[k].miss(best[k:]) ** 2 for k in range(j + 1, size))
        chain = chain.folding(named | _definitions(*best[j + 1 :]))
        chain = chain.eq(plus(*rest, remainder), by="back-substitution")
    least = chain.lemma()
    theorem = (
        as_squares(parameters, anything)
        .folding(named - _definitions(*(each.pivot for each in rounds)) | _definitions(*anything))
        .ge(remainder, by="squares are not negative")
        .folding(named | {problem.loss} | _definitions(*fitted))
        .eq(problem.loss(*fitted), by=("the fitted values make each square zero", least))
        .lemma()
        .titled("stable_solution", "Completing one square at a time reaches the global minimum.")
    )
    return Recipe(
        description=problem.description,
        parameters=problem.parameters,
        variables=problem.variables,
        response=problem.response,
        loss=problem.loss.body,
        weighted=problem.weighted,
        ridge=problem.ridge,
        theorem=theorem,
        update=absorb_a_point(),
        entries=rows[0].entries,
        origins=tuple(origins.values()),
        projections=tuple(Projection(each.pivot, each.ratios) for each in rounds),
        penalised=penalised,
    )


@cache
def absorb_a_point() -> Theorem:
    """The step by which streaming code keeps d and r current (Gentleman's rotation)."""
    d, r, w, u, v, t = sp.symbols("d r w u v t")
    d_new = define("d_new", d + w * u**2)
    r_new = define("r_new", (d * r + w * u * v) / d_new)
    w_new, v_new = define("w_new", w * d / d_new), define("v_new", v - u * r)
    return (
        calc(d * (r - t) ** 2 + w * (v - u * t) ** 2)
        .eq(d_new * (r_new - t) ** 2 + w_new * v_new**2, by="complete the square in t")
        .lemma()
        .titled("absorb_a_point", "A new point joins a completed square.")
    )

"""A theorem's statement in Lean: its variables, definitions, hypotheses and claim."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations, groupby

import sympy as sp

from derive.errors import ExportError
from derive.kernel import Cov, E, Random, Theorem, Whole
from derive.kernel.chance import Randomness, has_moments, observed
from derive.kernel.terms import ForAll, Term, delta, is_matrix, substitute, times, walk
from derive.lean.names import RESERVED, identifier
from derive.lean.syntax import OUTCOME, PROP, Tree, call, text, type_text
from derive.lean.terms import OBSERVED, Translator, Variable, Vocabulary
from derive.refute import find_witness
from derive.refute.exact import only_picks

SIGNS = {"positive": sp.Gt, "negative": sp.Lt, "nonnegative": sp.Ge, "nonpositive": sp.Le}
FUNCTIONS = {"exp", "log", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "π"}


def _equation(lhs: Term, rhs: Term) -> Term:
    return sp.Eq(lhs, rhs, evaluate=False)


def _everywhere(condition: Term, *indices: Term) -> Term:
    for index in reversed(indices):
        condition = ForAll(condition, index)
    return condition


def _another(declared: Random) -> Term:
    """Its variable, at other indices."""
    others = {k: sp.Dummy("j", integer=True) for k in declared.indices}
    return substitute(declared.variable, others)


def _moments(declared: Random) -> Iterator[Term]:
    variable, other = declared.variable, _another(declared)
    if declared.mean is not None:
        yield _everywhere(_equation(E(variable), declared.mean), *declared.indices)
    if declared.variance is not None:
        there = getattr(other, "indices", ())
        same = [*map(delta, declared.indices, there)]
        covariance = times(*same, declared.variance) if same else declared.variance
        yield _everywhere(_equation(Cov(variable, other), covariance), *declared.indices, *there)


def _uncorrelated(first: Random, second: Random) -> Term:
    other = _another(second)
    indices = *first.indices, *getattr(other, "indices", ())
    covariance = Cov(first.variable, other)
    nothing = sp.ZeroMatrix(*covariance.shape) if is_matrix(covariance) else 0
    return _everywhere(_equation(covariance, nothing), *indices)


def _declared(e: Term) -> Iterator[Term]:
    """What sympy was told of a variable, which a page leaves unsaid: that N is positive, say."""
    is_applied = isinstance(e, sp.Indexed | sp.Function)
    if isinstance(e, sp.Indexed):
        e = e.base[tuple(sp.Dummy("i", integer=True) for _ in e.indices)]
    elif is_applied:
        e = e.func(*(sp.Dummy("t") for _ in e.args))
    signs = [kind for sign, kind in SIGNS.items() if not is_matrix(e) and getattr(e, f"is_{sign}")]
    for kind in signs[:1] or ([sp.Ne] if not is_matrix(e) and e.is_nonzero else []):
        indices = getattr(e, "indices", e.args) if is_applied else ()
        yield _everywhere(kind(e, 0, evaluate=False), *indices)
    if isinstance(e, sp.Idx) and e.lower is not None:
        ends = sp.Le(e.lower, e, evaluate=False), sp.Le(e, e.upper, evaluate=False)
        yield from (end for end in ends if not end.has(sp.oo, -sp.oo))


def _has_endless_moments(hypothesis: Term) -> bool:
    if isinstance(hypothesis, Random):
        return bool(hypothesis.indices) and hypothesis.variance is not None
    return isinstance(hypothesis, ForAll) and has_moments(hypothesis)


def _require_possible(hypotheses: Sequence[Term]) -> None:
    """In Lean "every index" takes in 0 and less, where wᵢ = i and wᵢ > 0 contradict each other."""
    endless = [h for h in hypotheses if isinstance(h, ForAll) and not has_moments(h)]
    loops = (e for e in walk(*endless) if isinstance(e, ForAll) and len(e.args[1]) == 1)
    if not all(only_picks(e.args[1][0], e.args[0]) for e in loops):
        column = sp.IndexedBase(sp.Dummy())  # A witness has the indices that are named.
        if not find_witness([*endless, _equation(column[-1], column[0])]):
            raise ExportError("a condition for every index may fail at 0 or below: give its range")


def _statements(theorem: Theorem, seen: set[Theorem]) -> Iterator[Term]:
    if theorem not in seen:
        seen.add(theorem)
        yield theorem.statement
        for each in (*theorem.steps, *theorem.uses):
            yield from _statements(each, seen)


def variable_type(variable: Variable) -> str:
    return " → ".join(map(type_text, variable.sorts))


class TheoremHead:
    """Attributes:
    hypotheses: Each in Lean, with the theorem's own hypothesis that it stands for.
    variables, definitions: Their names. A proof may add others to the vocabulary.
    """

    def __init__(self, theorem: Theorem) -> None:
        self.theorem, randomness = theorem, Randomness(theorem.hypotheses)
        _require_possible(theorem.hypotheses)
        stated = [*theorem.hypotheses, theorem.statement]
        self.vocabulary = vocabulary = Vocabulary(
            stated, [*_statements(theorem, set())], randomness
        )
        self.translator = Translator(vocabulary)
        self.claim = self.translator.claim(theorem.statement)
        given = [(tree, h) for h in theorem.hypotheses for tree in self._hypotheses(h)]
        spread = [each for each in randomness.declared.values() if each.variance is not None]
        apart = (_uncorrelated(*pair) for pair in combinations(spread, 2))
        given += [(self.translator.condition(each), None) for each in apart]
        kinds = [
            c for _, each in sorted(vocabulary.variables.items()) for c in _declared(each.example)
        ]
        self.hypotheses = [*((self._always(kind), None) for kind in kinds), *given]
        self.variables, self.definitions = [*vocabulary.variables], [*vocabulary.definitions]
        trees = [self.claim, *(h for h, _ in self.hypotheses), *vocabulary.definitions.values()]
        self.parts = {part for tree in trees for part in tree.parts()}

    def _always(self, condition: Term) -> Tree:
        if observed(condition).isdisjoint(self.vocabulary.random):
            return self.translator.condition(condition)
        at_each = self.translator.by_outcome(partial(Translator.condition, e=condition))
        return call("∀", at_each, sort=PROP)

    def _hypotheses(self, e: Term) -> list[Tree]:
        if isinstance(e, Random):
            return [*map(self.translator.condition, _moments(e))]
        if isinstance(e, Whole) and self.translator.is_whole(e.args[0]):
            return []  # Its type says so.
        is_naming = self.vocabulary.randomness.is_naming(e)
        return [self._always(e) if is_naming else self.translator.condition(e)]

    @property
    def name(self) -> str:
        name = identifier(self.theorem.name or "claim")
        return f"{name}'" if name in RESERVED else name

    def _structures(self) -> Iterator[str]:
        ops = {part.op for part in self.parts}
        yield "{𝔽 : Type} [OrderedField 𝔽]"
        if "sqrt" in ops:
            yield "[Roots 𝔽]"
        if ops & FUNCTIONS:
            yield "[Functions 𝔽]"
        if any(part.sort == OUTCOME for part in self.parts):
            yield "{Ω : Type} [Expectation Ω 𝔽]"
            if self.keeps_signs:
                yield "[KeepsSigns Ω 𝔽]"

    @property
    def keeps_signs(self) -> bool:
        """Over the reals, an E that keeps the sign of every function has finitely many outcomes.

        Endlessly many uncorrelated entries would then have no variance, and little would be said.
        """
        return not any(map(_has_endless_moments, self.theorem.hypotheses))

    def binders(self) -> Iterator[str]:
        variables = self.vocabulary.variables
        sizes_first = sorted(self.variables, key=lambda name: variables[name].sorts != ["Int"])
        types = [*dict.fromkeys(variable_type(variables[name]) for name in sizes_first)]
        typed = sorted((types.index(variable_type(variables[name])), name) for name in sizes_first)
        for k, group in groupby(typed, key=lambda pair: pair[0]):
            yield f"({' '.join(name for _, name in group)} : {types[k]})"
        if OBSERVED in self.parts:
            yield "(ω₀ : Ω)"

    def lets(self) -> list[str]:
        return [f"let {n} := {text(self.vocabulary.definitions[n])}" for n in self.definitions]

    def _line(self, relation: Tree, level: int = 0) -> str:
        """Lean would read a leading minus sign as more of the `let` on the line before."""
        written = text(relation, level)
        is_first = relation == (self.hypotheses[0][0] if self.hypotheses else self.claim)
        return f"({written})" if self.definitions and is_first and written[0] == "-" else written

    def __str__(self) -> str:
        lines = [
            f"theorem {self.name} {' '.join(self._structures())}",
            " ".join([*self.binders(), ":"]),
            *self.lets(),
            *(f"{self._line(hypothesis, 26)} →" for hypothesis, _ in self.hypotheses),
            self._line(self.claim),
        ]
        return "\n    ".join(lines)

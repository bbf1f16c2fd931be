"""The normal form of E, Var and Cov.

Each random variable is written as its mean plus a new letter, its noise. No hypothesis knows that
letter, so no equation about an outcome can act on it. In the normal form that results, a term with
one noise averages to zero, and two noises give their covariance.
"""

from collections.abc import Collection, Sequence

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.errors import Undecided
from derive.kernel import entries
from derive.kernel.chance import (
    Cov,
    Covariance,
    E,
    Mean,
    Random,
    Randomness,
    has_moments,
    observed,
)
from derive.kernel.contraction import contracted, marks
from derive.kernel.field import Ratio, split
from derive.kernel.matrices import MatrixRules
from derive.kernel.scope import Scope
from derive.kernel.signs import assume_gram
from derive.kernel.terms import (
    Definition,
    Term,
    delta,
    element,
    free,
    is_matrix,
    new_matrix,
    plus,
    source,
    substitute,
    times,
)
from derive.kernel.words import Matrix, Word

HIGHER = "it needs a moment above the second"


class UnknownCovariance(Covariance):
    """Of two entries that were declared with no variance. Its arguments keep one order."""

    def __new__(cls, *leaves: Term) -> Term:
        return super().__new__(cls, *sorted(leaves, key=sp.default_sort_key))


class MomentRules(MatrixRules):
    def __init__(
        self, capacity: int, folded: Collection[Term], entrywise: bool, randomness: Randomness
    ) -> None:
        super().__init__(capacity, folded, entrywise)
        self.randomness = randomness
        self._noises: dict[Term, Random] = {}
        self._as_noise = {v: self._split(each) for v, each in randomness.declared.items()}
        self._spread_out: dict[Term, None] = {}  # The numbers whose variance the claim takes.

    def _split(self, declared: Random) -> Term:
        variable = declared.variable
        mean = E(variable) if declared.mean is None else declared.mean
        if is_matrix(variable):
            noise = new_matrix(*variable.shape)
            self._noises |= {noise: declared, entries.table(noise): declared}
            return sp.MatAdd(mean, noise)
        noise = sp.IndexedBase(sp.Dummy()) if declared.indices else sp.Dummy()
        self._noises[noise] = declared
        if declared.indices:
            return Definition(str(variable), plus(mean, noise[declared.indices]), declared.indices)
        return plus(mean, noise)

    def _require(self, condition: Term, scope: Scope) -> None:
        if not free(condition).isdisjoint(self._noises):
            raise Undecided("it needs a condition on something random")
        super()._require(condition, scope)

    def _moment(self, e: Term, scope: Scope) -> Matrix:
        if (unknown := self._unknown(e, scope)) is not None:
            return unknown
        words, values = self.words, []
        for operand in self.randomness.operands(e):
            if has_moments(operand):
                self.matrix(operand, scope)  # So that its conditions are in the claim's own words.
            random = observed(operand).intersection(self._as_noise)
            values.append(
                self.matrix(substitute(operand, {v: self._as_noise[v] for v in random}), scope)
            )
        means = [*map(self._averaged, values)]
        if isinstance(e, Mean):
            if means[0][:2] == (1, 1):
                self.facts.note_total(
                    [words.trace(values[0])], words.trace(means[0]), may_be_empty=True
                )
            return means[0]
        first, second = (words.subtract(*pair) for pair in zip(values, means, strict=True))
        result = self._averaged(words.multiply(first, words.transpose(second)))
        self._note_variance(e, result, scope)
        return result

    def _note_variance(self, e: Term, value: Matrix, scope: Scope) -> None:
        if e.args[0] == e.args[1] and value.rows == 1:
            self.facts.assume_nonnegative(self.words.trace(value))
            if not (scope or has_moments(e.args[0]) or free(e) & self._noises.keys()):
                self._spread_out[e.args[0]] = None

    def _unknown(self, e: Term, scope: Scope) -> Matrix | None:
        """A moment of a variable itself that was not declared: it is an atom, or a letter."""
        declared = [self.randomness.declared.get(source(leaf)) for leaf in e.args]
        moments = [d.mean if isinstance(e, Mean) else d.variance for d in declared if d is not None]
        if None in declared or None not in moments:
            return None
        words = self.words
        if not is_matrix(e):
            leaves = [self._leaf(leaf, scope) for leaf in e.args]
            atom = E(*leaves) if isinstance(e, Mean) else UnknownCovariance(*leaves)
            value = words.identity(sp.S.One, self.field.atom(atom))
        elif not all(map(is_matrix, e.args)):
            raise Undecided("a number and a column have an unknown covariance")
        else:
            ordered = e.func(*sorted(e.args, key=sp.default_sort_key))
            value = words.letter(ordered, *(self.size(side, scope) for side in ordered.shape))
            value = value if ordered == e else words.transpose(value)
            if isinstance(e, Covariance) and e.args[0] == e.args[1]:
                words.assume_semidefinite(value)
        if isinstance(e, Covariance):
            self._note_variance(e, value, scope)
        return value

    def _leaf(self, e: Term, scope: Scope) -> Term:
        if isinstance(e, MatrixElement):
            return element(e.parent, *(self.written(k, scope) for k in e.args[1:]))
        if isinstance(e, sp.Indexed):
            self.scalar(e, scope)  # So that what holds for every entry is applied to this one.
            return e.base[tuple(self.written(k, scope) for k in e.indices)]
        return e

    def _is_noisy(self, e: Term) -> bool:
        return not free(e).isdisjoint(self._noises)

    def _averaged(self, a: Matrix) -> Matrix:
        words, field, result = self.words, self.field, Matrix(a.rows, a.cols, {})
        for word, value in a.words.items():
            noisy = [at for at in value.degrees if self._is_noisy(field.atoms[at])]
            letters = {words.letters[k & ~1] for k in word} - self._noises.keys()
            if any(map(self._is_noisy, [*letters, *field.atoms_of(Ratio.of(value.den))])):
                raise Undecided("something random stands inside a matrix that is kept whole")
            for monomial, coefficient in split(value.num, noisy):
                powers = Ratio.of(monomial).degrees.items()
                atoms = [field.atoms[at] for at, k in powers for _ in range(k)]
                average = self._averaged_product(word, a.rows, atoms)
                if average is not None:
                    result = words.add(result, words.scale(average, Ratio(coefficient, value.den)))
        return result

    def _averaged_product(self, word: Word, size: Term, atoms: list[Term]) -> Matrix | None:
        """The average of a word times some noisy numbers; None where that is zero."""
        words, noises = self.words, self._noises
        loops = [words.traces[atom] for atom in atoms if atom in words.traces]
        columns = [
            words.letters[w[k] & ~1] for w in (word, *loops) for k in marks(w, words, noises)
        ]
        factors, limits = _opened([atom for atom in atoms if atom not in words.traces])
        leaves = [factor for factor in factors if self._is_noisy(factor)]
        letters = (words.letters[k & ~1] for loop in loops for k in loop)
        hidden = [
            *(e for e in letters if e not in noises),
            *(k for e in leaves for k in e.args[1:]),
        ]
        if any(source(e) not in noises for e in leaves) or any(map(self._is_noisy, hidden)):
            raise Undecided("something random stands inside a term that is kept whole")
        if len(columns) + len(leaves) > 2:
            raise Undecided(HIGHER)
        if len(columns) + len(leaves) == 1:
            return None
        if len(columns) == 1:
            if self._are_uncorrelated(columns[0], source(leaves[0])):
                return None
            raise Undecided("a number and a column have an unknown covariance")
        if marks(word, words, noises):
            return contracted(word, loops, words, noises, self._outer)
        scale = self.field.one
        if loops:
            scale = words.trace(contracted((), loops, words, noises, self._outer))
        if leaves:
            fixed = (factor for factor in factors if factor not in leaves)
            body = times(*fixed, self._covariance(*leaves))
            scale = self.scalar(sp.Sum(body, *limits) if limits else body)
        return words.scale(words.of(word, size), scale)

    def _are_uncorrelated(self, *noises: Term) -> bool:
        first, second = (self._noises[noise] for noise in noises)
        return first != second and None not in (first.variance, second.variance)

    def _outer(self, g: Term, h: Term) -> Matrix:
        first, second = self._noises[g], self._noises[h]
        if self._are_uncorrelated(g, h):
            return self.matrix(sp.ZeroMatrix(g.rows, h.rows))
        if first == second and first.variance is not None:
            return self.matrix(first.variance)
        return self.matrix(Cov(first.variable, second.variable))

    def _covariance(self, *leaves: Term) -> Term:
        first, second = (self._noises[source(leaf)] for leaf in leaves)
        if self._are_uncorrelated(*map(source, leaves)):
            return sp.S.Zero
        if first != second or first.variance is None:
            return Cov(*map(self._original, leaves))
        here, there = (leaf.args[1:] for leaf in leaves)
        if is_matrix(first.variable):
            return element(first.variance, here[0] - 1, there[0] - 1)
        return times(first.at(first.variance, here), *map(delta, here, there))

    def _original(self, leaf: Term) -> Term:
        variable = self._noises[source(leaf)].variable
        if is_matrix(variable):
            return element(variable, leaf.indices[0] - 1, 0)
        return variable.base[leaf.indices] if isinstance(leaf, sp.Indexed) else variable

    def bound_covariances(self) -> None:
        assume_gram([*self._spread_out], lambda a, b: self.scalar(Cov(a, b)), self.facts)


def _opened(atoms: Sequence[Term]) -> tuple[list[Term], list[Term]]:
    """A product of sums as the factors of one summand, and its limits, innermost first."""
    factors: list[Term] = []
    limits: list[Term] = []
    for factor in (part for atom in atoms for part in sp.Mul.make_args(atom)):
        base, exponent = factor.as_base_exp()
        if exponent.is_Integer and exponent > 1:
            inner, inner_limits = _opened([base] * exponent)
        elif isinstance(factor, sp.Sum):
            fresh = {index: sp.Dummy(integer=True) for index in factor.variables}
            inner, inner_limits = _opened([substitute(factor.function, fresh)])
            inner_limits += [substitute(limit, fresh) for limit in factor.limits]
        else:
            inner, inner_limits = [factor], []
        factors += inner
        limits += inner_limits
    return factors, limits

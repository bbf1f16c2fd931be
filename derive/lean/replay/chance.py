"""The rules of expectations and covariances."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping

from derive.lean.replay.proof import ForEach, Have
from derive.lean.replay.ring import Elimination, Monomial, equation, rewriting
from derive.lean.replay.signs import nonneg
from derive.lean.replay.sums import SumReplay, summed
from derive.lean.syntax import (
    FIRST,
    ONE,
    OUTCOME,
    WHOLE,
    Tree,
    applied,
    bind,
    call,
    identity,
    local,
    multiplied,
)


def mean(outcome: Tree, operand: Tree) -> Tree:
    return call(
        "Mat.E" if operand.is_matrix else "E", bind(outcome, operand, "ω"), sort=operand.sort
    )


def covariance(outcome: Tree, first: Tree, second: Tree) -> Tree:
    operands = bind(outcome, first, "ω"), bind(outcome, second, "ω")
    if not first.is_matrix:
        return call("Cov", *operands)
    return call("Mat.Cov", *operands, sort=(first.shape[0], second.shape[0]))


def _turned(tree: Tree) -> Tree:
    return tree.T if tree.is_matrix else tree


class ChanceReplay(SumReplay):
    def __init__(
        self, capacity: int, definitions: Mapping[str, Tree], folded: Collection[str]
    ) -> None:
        super().__init__(capacity, definitions, folded)
        self.noises: list[Tree] = []  # The random columns, as functions of the outcome.

    @abstractmethod
    def defined(self, tree: Tree) -> Have | None:
        """What a hypothesis says that a variable, or a moment of one, is."""

    def is_drawn(self, tree: Tree, outcome: Tree) -> bool:
        """Whether it is a random variable as such, or one that is made a 1×1 matrix."""
        if tree.op == "•" and tree.args[1] == identity(FIRST):
            return self.is_drawn(tree.args[0], outcome)
        if tree.op != "name" or tree.args[:1] != (outcome,) or tree.name in self.definitions:
            return False
        return not (self.letter_rule(tree) if tree.is_matrix else self.rule(tree))

    def mean_rule(self, atom: Tree) -> Elimination | None:
        ω = local(OUTCOME, [atom])
        return self.by_linearity(atom, ω, lambda product: self._mean_of_product(atom, ω, product))

    def _mean_of_product(self, atom: Tree, ω: Tree, product: Monomial) -> Elimination | None:
        factors = product.factors
        if product.term == ONE:
            return rewriting(atom, ONE, "Expectation.constant _")
        for at, inner in enumerate(factors):
            if inner.op == "sum":
                i = local(WHOLE, [atom, ω], *inner.args[:2])
                term = multiplied([*factors[:at], *factors[at + 1 :], applied(inner.args[2], i)])
                return self.recast(atom, ω, summed(i, term), summed(i, mean(ω, term)), "E_sum")
        if any(factor.op == "tr" for factor in factors):
            words = [self.word_of(f) if f.op == "tr" else (f * identity(FIRST),) for f in factors]
            if not (found := self.isolated(words, ω)):
                return None
            w, (g, *others) = found
            noise = g * others[0].T if others else g
            body, value = call("tr", w * noise), call("tr", w * mean(ω, noise))
            return self.recast(atom, ω, body, value, "E_trace")
        if len(factors) == 2 and all(self.is_drawn(factor, ω) for factor in factors):
            a, b = factors
            return rewriting(atom, covariance(ω, a, b) + mean(ω, a) * mean(ω, b), "E_product")
        return None

    def covariance_rule(self, tree: Tree) -> Have | None:
        """For numbers and for columns. That of two variables keeps one order."""
        ω = local(OUTCOME, [tree])
        a, b = (applied(operand, ω) for operand in tree.args)
        is_plain = self.is_drawn(a, ω) and self.is_drawn(b, ω)
        if not is_plain or a.op == b.op == "•":
            value = mean(ω, a * _turned(b)) - mean(ω, a) * _turned(mean(ω, b))
            return equation(tree, value, "rfl")
        other = covariance(ω, b, a)
        if a != b and (self.defined(other) or repr(other) < repr(tree)):
            return equation(tree, _turned(other), "Cov_flip.symm" if tree.is_matrix else "Cov_comm")
        if a == b and tree.is_matrix:
            self.assume_covariance(tree)
        return None

    def assume_covariance(self, variance: Tree) -> None:
        self.noises.append(variance.args[0])
        self.assume_words(equation(variance.T, variance, "Cov_flip"))

    def matrix_mean_rule(self, letter: Tree) -> Have | None:
        ω = local(OUTCOME, [letter])
        operand = applied(*letter.args, ω)
        if operand.op == "name" and self.is_drawn(operand, ω):
            return None
        if operand.op == "*" and operand.args[1].op == "ᵀ":
            g, h = operand.args[0], operand.args[1].args[0]
            if "name" in (g.op, h.op) and self.is_drawn(g, ω) and self.is_drawn(h, ω):
                return equation(letter, covariance(ω, g, h) + mean(ω, g) * mean(ω, h).T, "E_outer")
        probe = local(letter.sort, [letter])
        ω = local(OUTCOME, [letter, probe])
        tested = mean(ω, call("tr", probe.T * applied(*letter.args, ω)))
        value = self.read_off(tested, probe)
        same = value and self.equal(tested, call("tr", probe.T * value))
        return value and same and equation(letter, value, "mean_tested", ForEach(probe, same))

    def _variances(self, trace: Tree) -> Iterator[Tree]:
        """Those that a quadratic form in a covariance matrix might be."""
        ω = local(OUTCOME, [trace])
        for weights in self.halves(trace):
            for noise in (applied(each, ω) for each in self.noises):
                if noise.shape == weights.shape:
                    yield covariance(ω, *[call("tr", weights.T * noise)] * 2)

    def as_squares(self, tree: Tree) -> Have | None:
        if tree.op == "tr":
            found = (self._through(tree, variance) for variance in self._variances(tree))
            return self.squared_length(tree) or next(filter(None, found), None)
        operand = applied(tree.args[0], ω := local(OUTCOME, [tree]))
        if tree.op == "E":
            each = self.nonneg(operand)
            return each and nonneg(tree, "KeepsSigns.nonneg", ForEach(ω, each))
        if tree.args[0] != tree.args[1]:
            return None
        return self._through(tree, mean(ω, (operand - mean(ω, operand)) ** 2))

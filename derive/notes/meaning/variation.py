"""Sides that agree only up to a constant are compared at two values of their variables."""

from typing import Literal, NamedTuple

import sympy as sp

from derive.kernel.terms import Term, is_matrix, plus, power, times
from derive.notes.meaning.environment import Environment
from derive.notes.read.nodes import PROBABILITY, Call, Node, is_any_constant
from derive.notes.read.tokens import Unreadable

# Data, sizes and scales. Any other name may hide a variable, as ε, RSS or f(x) does.
_CONSTANTS = frozenset("xXyYtΦnNmMdDpπσλταγbc")


class Variation(NamedTuple):
    """Sides differ by a constant `term` or `factor`, or put all points in the same `order`."""

    up_to: Literal["term", "factor", "order"]
    variables: frozenset[str]

    def moves(self, leaf: Node, environment: Environment) -> bool:
        """Whether a name or a call may change when the variables do."""
        if isinstance(leaf, Call) and leaf.text != PROBABILITY:
            return True
        if isinstance(leaf, Call):
            return any(self.moves(name, environment) for name in leaf.names)
        if is_any_constant(leaf):
            return False
        if leaf.text in self.variables or leaf.text not in _CONSTANTS:
            return True
        formula = environment.definition(leaf)
        others = environment.forgetting(formula.head) if formula else environment
        return bool(formula and any(self.moves(name, others) for name in formula.body.names))

    def claim(self, here: Term, there: Term) -> Term:
        """What the step says, given its two sides at each of two points."""
        if any(map(is_matrix, here.args)) or here.lhs == there.lhs or here.rhs == there.rhs:
            raise Unreadable("its sides are no numbers that vary")
        if self.up_to == "factor":
            return sp.Eq(times(here.lhs, there.rhs), times(there.lhs, here.rhs), evaluate=False)
        left, right = (plus(a, times(-1, b)) for a, b in zip(here.args, there.args, strict=True))
        if self.up_to == "term":
            return sp.Eq(left, right, evaluate=False)
        return sp.Gt(times(left, power(right, -1)), 0, evaluate=False)

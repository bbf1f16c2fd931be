"""A theorem's named terms, lowered to a list of steps that any language can print."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import sympy as sp

from derive.codegen.header import cited
from derive.codegen.recipe import Recipe
from derive.errors import DeriveError
from derive.kernel import Named, Theorem
from derive.kernel.terms import Term, free
from derive.proofs.symbols import i

# A column counts as dependent when less than this share of its length is new.
LEAST_SINE = sp.Rational(1, 10**10)
# Below this, products of the data may have underflowed.
LEAST_SQUARE = sp.Rational(1, 10**200)

SINGULAR = "singular data: too few distinct points, or dependent terms"
NOT_FINITE = "not finite: NaN, overflow, or a point outside the model's domain"


class Let(NamedTuple):
    """name = value. If the value has the index i, that is once for every point."""

    name: Term
    value: Term


class Require(NamedTuple):
    """Refuse the data unless value > floor."""

    value: Term
    floor: Term
    cause: str


def is_column(e: Term) -> bool:
    return i in free(e)


def is_extreme(e: Term) -> bool:
    return isinstance(e, Named) and e.definition.name in ("max", "min")


@dataclass
class Lowering:
    """Turns each named term into a variable, after those that it uses.

    Attributes:
        variables: The terms that have a variable already, such as the inputs.
        forms: Other, proved, ways to compute some named terms.
        floors: For a named term that a hypothesis says is positive, a Require.
    """

    variables: dict[Term, Term]
    forms: dict[Term, Term] = field(default_factory=dict)
    floors: dict[Term, Require] = field(default_factory=dict)
    steps: list[Let | Require] = field(default_factory=list)

    def __call__(self, e: Term) -> Term:
        if e in self.variables:
            return self.variables[e]
        if is_extreme(e):
            # The definition, by |p − q|, would lose the smaller number's digits.
            return sp.Function(e.definition.name)(*self.all(e.arguments))
        if isinstance(e, Named):
            value = self(self.forms.get(e, e.unfolded))
            name = (
                sp.IndexedBase(e.definition.name)[i]
                if is_column(e)
                else sp.Symbol(e.definition.name)
            )
            self.steps.append(Let(name, value))
            self.variables[e] = name
            if check := self.floors.get(e):
                self.steps.append(Require(name, self(check.floor), check.cause))
            return name
        if isinstance(e, sp.Sum):
            return sp.Sum(self(e.function), *e.limits)
        return e if e.is_Atom else e.func(*map(self, e.args))

    def all(self, terms: Iterable[Term]) -> list[Term]:
        return [self(e) for e in terms]


def require_theorems(*theorems: object) -> None:
    """Reading its statement fails on anything but a Theorem of the kernel's making."""
    if not all(isinstance(each, Theorem) and each.statement is not None for each in theorems):
        raise DeriveError("only a Theorem can be turned into code")


def pivot_floors(recipe: Recipe) -> dict[Term, Require]:
    """The hypothesis d > 0, with room for rounding. Pythagoras gives the column's whole length."""
    rounds, floors = recipe.projections, {}
    for k, each in enumerate(rounds):
        removed = sp.Add(*(r.pivot * r.ratios[k - j - 1] ** 2 for j, r in enumerate(rounds[:k])))
        floor = LEAST_SQUARE + sp.UnevaluatedExpr(LEAST_SINE**2) * removed
        floors[each.pivot] = Require(each.pivot, floor, SINGULAR)
    return floors


def fitted_parameters(theorem: Theorem) -> Sequence[Term]:
    """The arguments at which the theorem says that the loss is least."""
    require_theorems(theorem)
    parameters: Sequence[Term] = theorem.statement.rhs.arguments
    return parameters


@dataclass(frozen=True)
class StatedOutputs:
    """Quantities to report beside a fit.

    Attributes:
        outputs: For each quantity's name, a side of one of the theorems.
        theorems: Their hypotheses of the form name > 0 are checked.
        accurate: An equation of two columns: some named terms, and how to compute them.
    """

    outputs: dict[str, Term]
    theorems: tuple[Theorem, ...]
    accurate: Theorem

    @property
    def summary(self) -> list[str]:
        lines = [line for theorem in self.theorems for line in ["", *cited(theorem)]]
        accuracy = f"Computed as {self.accurate.name} allows, so that offsets cost no digits."
        return [
            "The moments of the data, and both sides of the error identity.",
            *lines,
            "",
            accuracy,
        ]

    def lowered(self, inputs: dict[Term, Term]) -> tuple[list[Let | Require], dict[str, Term]]:
        require_theorems(self.accurate, *self.theorems)
        positive = [h.lhs for theorem in self.theorems for h in theorem.hypotheses]
        floors = {
            e: Require(e, sp.sqrt(LEAST_SQUARE), f"{e} is zero: that column is constant")
            for e in positive
        }
        lower = Lowering(inputs, dict(zip(*self.accurate.statement.args, strict=True)), floors)
        return lower.steps, {name: lower(e) for name, e in self.outputs.items()}

"""The streaming form, which C and JavaScript share: they differ in a few words.

The state is the d and r of the model's theorem. `absorb_a_point` keeps them current, and the
theorem's own back-substitution turns them into coefficients.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import sympy as sp

from derive.codegen.header import cited, header
from derive.codegen.program import (
    Let,
    Lowering,
    Require,
    fitted_parameters,
    is_column,
    is_extreme,
    pivot_floors,
)
from derive.codegen.recipe import Recipe
from derive.kernel import Named
from derive.kernel.terms import Term
from derive.proofs.symbols import i


@dataclass(frozen=True)
class Dialect:
    show: Callable[[Term], str]
    constant: str
    counter: str
    state: str
    refuse: Callable[[str], str]  # The statement that reports singular data, given the cause.

    def lines(self, steps: Sequence[Let | Require]) -> list[str]:
        lines = []
        for step in steps:
            value = self.show(step.value)
            if isinstance(step, Require):
                lines.append(f"if ({value} <= {self.show(step.floor)}) {self.refuse(step.cause)}")
            elif is_column(step.name):
                lines.append(
                    f"const {step.name.base} = Array.from({{ length: N }}, (_, i) => {value});"
                )
            else:
                lines.append(f"{self.constant} {step.name} = {value};")
        return lines


def block(lines: Sequence[str], depth: int) -> str:
    return "\n".join("  " * depth + line for line in lines).lstrip()


class Stream:
    """The pieces of source text that depend on the model."""

    def __init__(self, recipe: Recipe, dialect: Dialect) -> None:
        self.recipe, self.dialect = recipe, dialect
        self.size = len(recipe.parameters)
        self.x = (
            [f"x[{k}]" for k in range(len(recipe.variables))] if recipe.variables[1:] else ["x"]
        )
        self.origins = {
            e: sp.Symbol(f"{dialect.state}origin[{k}]") for k, e in enumerate(recipe.origins)
        }

    @property
    def comment(self) -> str:
        streaming = "Points are taken one at a time, in constant memory, by " + cited(
            self.recipe.update
        )[0].replace("Theorem", "theorem")
        lines = header(self.recipe, streaming)
        return "\n".join(["/*", *(f" * {line}".rstrip() for line in lines), " */"])

    @property
    def initial_pivots(self) -> str:
        """A ridge penalty is a point for each parameter, which is absorbed before all others."""
        return ", ".join("ridge" if each else "0.0" for each in self.recipe.penalised)

    @property
    def keep_origin(self) -> str:
        return " ".join(
            f"{origin} = {x};" for origin, x in zip(self.origins.values(), self.x, strict=False)
        )

    @property
    def row(self) -> str:
        """The model's terms at a point, and then the response."""
        data = {v[i]: sp.Symbol(x) for v, x in zip(self.recipe.variables, self.x, strict=False)}
        lower = Lowering(data | self.origins | {self.recipe.response: sp.Symbol("y")})
        entries = (
            e.unfolded if isinstance(e, Named) and not is_extreme(e) else e
            for e in self.recipe.entries
        )
        return ", ".join(self.dialect.show(lower(e)) for e in entries)

    @property
    def absorb(self) -> list[str]:
        dialect, statement = self.dialect, self.recipe.update.statement
        places = {
            "d": f"{dialect.state}d[j]",
            "r": f"{dialect.state}r[j][k]",
            "u": "row[j]",
            "v": "row[k]",
            "w": "w",
        }
        lower = Lowering({sp.Symbol(name): sp.Symbol(place) for name, place in places.items()})
        named = {e.definition.name: e for e in statement.atoms(Named)}

        def updated(*names: str) -> tuple[list[str], list[str]]:
            start = len(lower.steps)
            stores = [f"{places[name]} = {lower(named[f'{name}_new'])};" for name in names]
            return dialect.lines(lower.steps[start:]), stores

        (pivot, weight), store_outer = updated("d", "w")
        inner, store_inner = updated("r", "v")
        return [
            f"for ({dialect.counter} j = 0; j < {self.size} && w > 0.0; j++) {{",
            f"  {pivot}",
            "  if (!(d_new > 0.0)) continue;",
            f"  {weight}",
            f"  for ({dialect.counter} k = j + 1; k <= {self.size}; k++) {{",
            *(f"    {line}" for line in inner + store_inner),
            "  }",
            *(f"  {line}" for line in store_outer),
            "}",
        ]

    @property
    def solve(self) -> tuple[list[str], str]:
        """Statements, and then the list of the coefficients."""
        state, floors = dict(self.origins), pivot_floors(self.recipe)
        for j, each in enumerate(self.recipe.projections):
            state[each.pivot] = sp.Symbol(f"{self.dialect.state}d[{j}]")
            state |= {
                r: sp.Symbol(f"{self.dialect.state}r[{j}][{k}]")
                for k, r in enumerate(each.ratios, j + 1)
            }
        lower = Lowering(state)
        checks = [
            Require(lower(check.value), lower(check.floor), check.cause)
            for check in floors.values()
        ]
        fitted = lower.all(fitted_parameters(self.recipe.theorem))
        return self.dialect.lines([*checks, *lower.steps]), ", ".join(
            map(self.dialect.show, fitted)
        )

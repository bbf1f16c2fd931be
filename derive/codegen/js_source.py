"""JavaScript, as an ES module."""

import sympy as sp

from derive.codegen.expressions import JavaScriptArithmetic
from derive.codegen.program import NOT_FINITE, StatedOutputs
from derive.codegen.recipe import Recipe
from derive.codegen.streaming import Dialect, Stream, block
from derive.proofs.symbols import i, x, y


def _throw(cause: str) -> str:
    return f'throw new RangeError("{cause}");'


def _refuse(condition: str, cause: str) -> str:
    return f"if ({condition}) {_throw(cause)}"


JS = Dialect(JavaScriptArithmetic().doprint, "const", "let", "this.", _throw)


def _statistics(statistics: StatedOutputs) -> str:
    steps, outputs = statistics.lowered(
        {e[i]: e[i] for e in (x, y)} | {e[1]: sp.Symbol(f"{e}[0]") for e in (x, y)}
    )
    comment = "\n".join(f" * {line}".rstrip() for line in statistics.summary)
    return f"""
function sum(count, term) {{
  let total = 0.0;
  for (let i = 0; i < count; i++) total += term(i);
  return total;
}}

/**
{comment}
 */
export function statistics(x, y) {{
  const N = y.length;
  if (x.length !== N || N === 0) {_throw("x and y must have the same length, and some points")}
  requireFinite([...x, ...y]);
  {block(JS.lines(steps), 1)}
  const result = {{
    {block([f"{name}: {JS.show(e)}," for name, e in outputs.items()], 2)}
  }};
  requireFinite(Object.values(result));
  return result;
}}
"""


def js_source(recipe: Recipe, statistics: StatedOutputs | None) -> str:
    stream = Stream(recipe, JS)
    size, count = stream.size, len(stream.x)
    solve, coefficients = stream.solve
    checks = ["let w = 1.0;"]
    if recipe.weighted:
        checks = [_refuse("w < 0.0", "a weight is negative"), "if (w === 0.0) return;"]
    if count > 1:
        checks.append(_refuse(f"x.length !== {count}", f"each x must be a row of {count} numbers"))
    penalty, start = [], [f"this.d = [{stream.initial_pivots}];"]
    if recipe.ridge:
        penalty = ["ridge"]
        is_bad = "!(Number.isFinite(ridge) && ridge >= 0)"
        start.insert(0, _refuse(is_bad, "ridge must be finite and >= 0"))
    uneven = " || ".join(f"{name}.length !== y.length" for name in recipe.columns if name != "y")
    point = ", ".join(f"{name}[i]" for name in recipe.columns)
    return f"""{stream.comment}

function requireFinite(values) {{
  if (!values.every(Number.isFinite)) {_throw(NOT_FINITE)}
}}

/** Add points, and solve at any time. A point that is refused leaves no trace. */
export class Fitter {{
  constructor({", ".join(penalty)}) {{
    {block(start, 2)}
    this.r = this.d.map(() => new Array({size + 1}).fill(0.0));
    this.origin = [];
    this.count = 0;
  }}

  add({", ".join(recipe.columns)}) {{
    {block(checks, 2)}
    requireFinite([{", ".join(stream.x)}, y, w]);
    if (this.count === 0) {{ {stream.keep_origin} }}
    const row = [{stream.row}];
    requireFinite(row.map((value) => w*value*value));
    this.count++;
    {block(stream.absorb, 2)}
  }}

  solve() {{
    {block(solve, 2)}
    const coef = [{coefficients}];
    requireFinite([...coef, ...this.d]);
    return coef;
  }}
}}

/** The coefficients that minimise L. Throws a RangeError if the data do not allow it. */
export function fit({", ".join(recipe.columns + penalty)}) {{
  {_refuse(uneven, "the columns differ in length")}
  const fitter = new Fitter({", ".join(penalty)});
  for (let i = 0; i < y.length; i++) fitter.add({point});
  return fitter.solve();
}}
{_statistics(statistics) if statistics else ""}"""

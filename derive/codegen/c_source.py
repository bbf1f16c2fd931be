"""C99 that needs only libm and allocates nothing."""

import re

from derive.codegen.expressions import CArithmetic
from derive.codegen.recipe import Recipe
from derive.codegen.streaming import Dialect, Stream, block
from derive.errors import DeriveError

C = Dialect(
    CArithmetic().doprint, "const double", "int", "s->", lambda cause: "return FIT_SINGULAR;"
)

# The prefix alone names a function, so it cannot be a keyword or one that math.h has.
TAKEN = frozenset(
    """auto bool break case char const continue default do double else enum extern float for goto
    if inline int long main register restrict return short signed sizeof static struct switch
    typedef union unsigned void volatile while acos asin atan cbrt ceil cos cosh erf exp exp2 fabs
    floor fmax fmin gamma hypot log log2 log10 pow round sin sinh sqrt tan tanh y0 y1 j0 j1
    """.split()  # noqa: SIM905
)

# With other arithmetic, the tests for singular and non-finite data would pass anything.
GUARDS = """\
#if DBL_MANT_DIG < 53 || DBL_MAX_10_EXP < 308
#error "this code needs a 64-bit double (with avr-gcc 10 or later, pass -mdouble=64)"
#endif
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(_M_FP_FAST) || \\
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "this code needs IEEE arithmetic: compile it without -ffast-math, -Ofast or their parts"
#endif
typedef char fit_needs_constants_of_double_precision[sizeof(1.0) == sizeof(double) ? 1 : -1];"""


def c_source(recipe: Recipe, prefix: str) -> str:
    """Every public name starts with the prefix, in capitals for a constant."""
    if not re.fullmatch(r"[a-z]\w{0,30}", prefix, re.ASCII | re.IGNORECASE) or prefix in TAKEN:
        raise DeriveError(
            f"the prefix {prefix!r:.40} is not a free name in C: use up to 31 letters, digits or _"
        )
    comment, include, code = _source(recipe).partition("\n#include")  # it quotes the user's names
    code = re.sub(r"\bfit(?=[_(])", prefix, code)
    return comment + include + re.sub(r"\bFIT(?=_)", prefix.upper(), code)


def _source(recipe: Recipe) -> str:
    stream = Stream(recipe, C)
    size, count = stream.size, len(stream.x)
    solve, coefficients = stream.solve
    finite = " && ".join(f"isfinite({name})" for name in [*stream.x, "y", "w"])
    x, x_at_i = ("const double *x", f"x + {count}*i") if count > 1 else ("double x", "x[i]")

    w = weights = w_at_i = ""
    weigh = ["double w = 1.0;"]
    if recipe.weighted:
        w, weights, w_at_i = ", double w", "const double *w, ", ", w[i]"
        weigh = ["if (w < 0.0) s->status = FIT_NEGATIVE;", "if (w == 0.0) return s->status;"]

    ridge = ridge_passed = ""
    start = [f"*s = (fit_state){{.d = {{{stream.initial_pivots}}}}};"]
    if recipe.ridge:
        ridge, ridge_passed = ", double ridge", ", ridge"
        start.append("if (!isfinite(ridge)) s->status = FIT_NOT_FINITE;")
        start.append("if (ridge < 0.0) s->status = FIT_NEGATIVE;")

    return f"""{stream.comment}

#include <float.h>
#include <math.h>
#include <stddef.h>

{GUARDS}

enum {{ FIT_PARAMETERS = {size} }};

typedef enum {{
  FIT_OK = 0,
  FIT_SINGULAR,   /* too few distinct points, or dependent terms */
  FIT_NOT_FINITE, /* NaN, infinity, overflow, or a point outside the model's domain */
  FIT_NEGATIVE    /* a negative weight or penalty */
}} fit_status;

typedef struct {{
  double d[{size}], r[{size}][{size + 1}], origin[{count}];
  int has_origin;
  fit_status status;
}} fit_state;

void fit_init(fit_state *s{ridge}) {{
  {block(start, 1)}
}}

/* After a bad point, every call reports it until the next fit_init. */
fit_status fit_add(fit_state *s, {x}, double y{w}) {{
  {block(weigh, 1)}
  if (!({finite})) s->status = FIT_NOT_FINITE;
  if (s->status != FIT_OK) return s->status;
  if (!s->has_origin) {{ {stream.keep_origin} s->has_origin = 1; }}
  double row[] = {{{stream.row}}};
  for (int k = 0; k <= {size}; k++)
    if (!isfinite(w*row[k]*row[k])) return s->status = FIT_NOT_FINITE;
  {block(stream.absorb, 1)}
  return FIT_OK;
}}

/* Writes coef only if it returns FIT_OK. More points may be added afterwards. */
fit_status fit_solve(const fit_state *s, double coef[FIT_PARAMETERS]) {{
  if (s->status != FIT_OK) return s->status;
  {block(solve, 1)}
  const double result[] = {{{coefficients}}};
  for (int j = 0; j < {size}; j++)
    if (!isfinite(result[j]) || !isfinite(s->d[j])) return FIT_NOT_FINITE;
  for (int j = 0; j < {size}; j++) coef[j] = result[j];
  return FIT_OK;
}}

fit_status fit(const double *x, const double *y, {weights}size_t n{ridge}, \
double coef[FIT_PARAMETERS]) {{
  fit_state s;
  fit_init(&s{ridge_passed});
  for (size_t i = 0; i < n; i++) fit_add(&s, {x_at_i}, y[i]{w_at_i});
  return fit_solve(&s, coef);
}}
"""

"""C99 that needs only libm and allocates nothing."""

from derive.codegen.expressions import Arithmetic
from derive.codegen.recipe import Recipe
from derive.codegen.streaming import Dialect, Stream, block

C = Dialect(
    Arithmetic().doprint, "const double", "int", "s->", lambda cause: "return FIT_SINGULAR;"
)


def c_source(recipe: Recipe) -> str:
    stream, weighted, ridge = Stream(recipe, C), recipe.weighted, recipe.ridge
    size, count = stream.size, len(stream.x)
    solve, coefficients = stream.solve
    finite = " && ".join(f"isfinite({name})" for name in [*stream.x, "y", "w"])
    return f"""{stream.comment}

#include <math.h>
#include <stddef.h>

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

void fit_init(fit_state *s{", double ridge" * ridge}) {{
  *s = (fit_state){{.d = {{{stream.initial_pivots}}}}};{
        '''
  if (!isfinite(ridge)) s->status = FIT_NOT_FINITE;
  if (ridge < 0.0) s->status = FIT_NEGATIVE;'''
        * ridge
    }
}}

/* After a bad point, every call reports it until the next fit_init. */
fit_status fit_add(fit_state *s, {"const double *x" if count > 1 else "double x"}, double y{
        ", double w" * weighted
    }) {{
  {
        '''if (w < 0.0) s->status = FIT_NEGATIVE;
  if (w == 0.0) return s->status;'''
        if weighted
        else "double w = 1.0;"
    }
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

fit_status fit(const double *x, const double *y, {"const double *w, " * weighted}size_t n, {
        "double ridge, " * ridge
    }double coef[FIT_PARAMETERS]) {{
  fit_state s;
  fit_init(&s{", ridge" * ridge});
  for (size_t i = 0; i < n; i++) fit_add(&s, {f"x + {count}*i" if count > 1 else "x[i]"}, y[i]{
        ", w[i]" * weighted
    });
  return fit_solve(&s, coef);
}}
"""

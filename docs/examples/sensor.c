#include <stdio.h>

#include "fit.c"

int main(void) {
  fit_state state;
  double coef[FIT_PARAMETERS];
  fit_init(&state);
  for (int k = 0; k < 100; k++) fit_add(&state, 1790000000.0 + k, 20.0 + 0.25 * k);
  if (fit_solve(&state, coef) != FIT_OK) return 1;
  printf("drift %.9g per second\n", coef[0]);
  return 0;
}

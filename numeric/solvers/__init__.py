"""The solvers: `exact` in rationals, `filter` to the same bits but faster, and `floating`."""

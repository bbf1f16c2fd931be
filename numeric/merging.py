"""Exact sums as a public value: gather them chunk by chunk, add them, then fit."""

from dataclasses import dataclass
from functools import partial
from numbers import Number
from typing import Any, cast

from numeric import distributed
from numeric.inputs import MAX_COLUMNS, check_options, check_width, read_data, weights_or_sigma
from numeric.result import Fit
from numeric.solvers import exact
from numeric.sums import Gram
from numeric.text import printable


@dataclass(frozen=True, repr=False)
class Sums:
    """All that a fit needs from its rows, exactly, in memory that does not grow with them.

    Sums add in any order and grouping to the same bits. They pickle, and `sum` adds a list.

    >>> (Sums.of([0, 1], [1, 3]) + Sums.of([2.5], [6])).fit().coef
    array([1., 2.])
    """

    _gram: Gram

    @classmethod
    def of(
        cls,
        x: Any,
        y: Any,
        degree: int = 1,
        *,
        weights: Any = None,
        sigma: Any = None,
        intercept: bool = True,
        missing: str = "raise",
        time_unit: str = "s",
    ) -> "Sums":
        """Sum a chunk of any length, even none. The arguments are those of `fit`."""
        if distributed.any_dask(x, y, weights, sigma):
            # Each chunk would refuse these too, but only after the work of making it.
            check_options(degree, intercept, missing, time_unit)
            name, weighing = weights_or_sigma(weights, sigma)
            for role, source, most in (("x", x, MAX_COLUMNS), ("y", y, 1), (name, weighing, 1)):
                if distributed.any_dask(source) and getattr(source, "ndim", 1) == 2:
                    check_width(role, source.shape[1], most)
            summer = partial(
                cls.of, degree=degree, intercept=intercept, missing=missing, time_unit=time_unit
            )
            arguments = {"x": x, "y": y}
            if isinstance(sigma, Number):
                summer = partial(summer, sigma=sigma)
            elif weighing is not None:
                arguments[name] = weighing
            return cast(Sums, distributed.reduce(summer, arguments))
        return cls(Gram.of(read_data(x, y, degree, weights, intercept, missing, time_unit, sigma)))

    @property
    def n(self) -> int:
        """The number of rows summed."""
        return self._gram.n

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self._gram + other._gram) if isinstance(other, Sums) else NotImplemented

    def __radd__(self, other: int) -> "Sums":
        return self if other == 0 else NotImplemented

    def __repr__(self) -> str:
        model = self._gram.model
        terms = ", ".join(model.term_names())
        return printable(f"<Sums of {self.n} rows: {model.y_name} on {terms}>")

    def fit(self) -> Fit:
        """The fit that `numeric.fit` gives on all the rows at once."""
        gram = self._gram
        if gram.model.factors:
            gram = gram.over(gram.model.with_references())
        return Fit(exact.solve(gram))

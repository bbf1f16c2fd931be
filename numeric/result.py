"""What a fit returns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from numeric import student
from numeric.columns import Floats, read
from numeric.containers import check_labels
from numeric.curve import Curve
from numeric.distributed import gather
from numeric.errors import FitError
from numeric.inputs import choose
from numeric.model import Model
from numeric.points import check_kind, read_points
from numeric.solvers.exact import Answer, Solution
from numeric.solvers.row import cached_places, length, pack, unpack
from numeric.summary import Summary, Terms, equation, shown_terms, summarise
from numeric.text import shown


class Interval(NamedTuple):
    """The two ends of an interval, each shaped like the values that it surrounds."""

    low: Any
    high: Any


class Moments(NamedTuple):
    """Means, standard deviations and covariance with divisor N, and the correlation ρ."""

    mean_x: float
    mean_y: float
    sigma_x: float
    sigma_y: float
    covariance: float
    rho: float
    n: int


class Fits(NamedTuple):
    """The results of `fit_many`, as in `Fit`, each with one row or entry for each group."""

    coef: Floats
    stderr: Floats
    rss: Floats
    residual_sd: Floats
    r_squared: Floats


def frozen(values: Any) -> Floats:
    array = np.asarray(values, np.float64)
    array.setflags(write=False)
    return array


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Fit:
    """A least-squares fit. It is immutable, and does not depend on the caller's arrays.

    A statistic that the data does not define is NaN.

    Attributes:
        coef: The coefficients, constant first, in the caller's own x.
        n: The number of rows used: not dropped, and not of weight zero.
        method: The name of the solver.
        model: The `x_names`, `y_name`, `degree` and `intercept` of the fit.
    """

    coef: Floats
    n: int
    model: Model
    method: str
    _source: Solution | Callable[[], Solution]
    _certified: Floats | None  # the filter's row of results, if all of it is certain

    def __init__(self, answer: Answer, method: str = "exact") -> None:
        coef, n, model, source, certified = answer  # from a pickle, it is a plain tuple
        coef.setflags(write=False)
        vars(self).update(
            coef=coef, n=n, model=model, method=method, _source=source, _certified=certified
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Fit, ((self.coef, self.n, self.model, self._solution, self._certified), self.method)

    @cached_property
    def _solution(self) -> Solution:
        return self._source() if callable(self._source) else self._source

    @cached_property
    def _curve(self) -> Curve:
        return Curve(self._solution)

    @cached_property
    def _row(self) -> Floats:
        if (row := self._certified) is None:
            row = np.empty(length(len(self.coef)))
            pack(row, self.coef, self._solution.statistics())
        return frozen(row)

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each coefficient's term."""
        return self.model.term_names()

    @property
    def degrees_of_freedom(self) -> int:
        """The rows used, less the coefficients."""
        return self.n - len(self.coef)

    @property
    def rss(self) -> float:
        """The (weighted) sum of squared residuals."""
        return float(self._row[cached_places(len(self.coef)).rss])

    @property
    def residual_sd(self) -> float:
        """S_y/x, the root of RSS over the degrees of freedom."""
        return float(self._row[cached_places(len(self.coef)).residual_sd])

    @property
    def r_squared(self) -> float:
        """1 − RSS/TSS. Without an intercept TSS is uncentred: Σy²."""
        return float(self._row[cached_places(len(self.coef)).r_squared])

    @property
    def stderr(self) -> Floats:
        """The coefficients' standard errors."""
        return self._row[cached_places(len(self.coef)).stderr :]

    @cached_property
    def cov(self) -> Floats:
        """The coefficients' covariance matrix."""
        solution = self._solution
        return frozen([[*map(solution.covariance, row)] for row in solution.inverse.tolist()])

    @cached_property
    def t_values(self) -> Floats:
        """Each coefficient over its standard error."""
        with np.errstate(all="ignore"):
            return frozen(self.coef / self.stderr)

    @cached_property
    def p_values(self) -> Floats:
        """Two-sided, for the hypothesis that a coefficient is zero."""
        return frozen([student.p_value(t, self.degrees_of_freedom) for t in self.t_values.tolist()])

    @np.errstate(all="ignore")
    def coef_interval(self, level: float = 0.95) -> Interval:
        """The confidence interval of each coefficient."""
        margin = self._critical(level) * self.stderr
        return Interval(self.coef - margin, self.coef + margin)

    def predict(self, x: Any) -> Any:
        """The fitted value at x: a float for one point, an array for several, NaN for a gap.

        It does not use the rounded `coef`, so it stays accurate where their terms cancel.
        """
        columns, shape = read_points(self.model, *gather(x))
        return _shaped(self._curve.values(columns), shape)

    @np.errstate(all="ignore")
    def interval(
        self, x: Any, kind: str = "prediction", level: float = 0.95, *, weights: Any = 1
    ) -> Interval:
        """Where a new observation ("prediction") or the true curve ("confidence") lies at x.

        `weights` are those of the new observations.
        """
        choose("kind", kind, ("prediction", "confidence"))
        critical = self._critical(level)
        x, weights = gather(x, weights)
        columns, shape = read_points(self.model, x)
        error_of_mean = self._solution.deviation(fmpq(1) / self._solution.gram[0, 0])
        error = error_of_mean * np.sqrt(self._curve.leverages(columns))
        if kind == "prediction":
            new_weights = self._new_weights(weights, error.size)
            if new_weights.size > 1:
                check_labels(x, weights)
            error = np.hypot(error, self.residual_sd / np.sqrt(new_weights))
        middle, margin = self._curve.values(columns), critical * error
        return Interval(_shaped(middle - margin, shape), _shaped(middle + margin, shape))

    def equation(self) -> str:
        """The fitted equation, centred if its raw coefficients would mislead."""
        return equation(self._curve, shown_terms(self._curve, self._terms()))

    def summary(self) -> Summary:
        """The equation, its terms and its statistics: text that Jupyter shows as a table."""
        statistics = unpack(self._row, len(self.coef))
        return summarise(self._curve, self._terms(), statistics, self.method)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().html

    def _terms(self) -> Terms:
        return Terms(self.names, self.coef.tolist(), self.stderr.tolist())

    def _new_weights(self, weights: Any, points: int) -> Floats:
        column = read(weights, "weights").reshape(-1)
        check_kind(self.model, len(self.model.x_names) + 1, column)
        floats = column.floats()
        is_known = column.flaws is None or not np.isnan(column.flaws).any()
        if floats.size not in (1, points) or not (is_known and (floats > 0).all()):
            raise FitError("weights must be one positive number, or one for each point")
        return floats

    def _critical(self, level: float) -> float:
        if not isinstance(level, Real) or not (0 < level < 1 and float(level) < 1):
            raise FitError(f"level must be between 0 and 1, such as 0.95, not {shown(level)}")
        return student.critical(float(level), self.degrees_of_freedom)


def _shaped(values: Floats, shape: tuple[int, ...]) -> Any:
    return values.reshape(shape) if shape else float(values[0])

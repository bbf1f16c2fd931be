"""What a fit returns."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from numeric.columns import Floats, nearest
from numeric.errors import FitError
from numeric.inputs import Data
from numeric.model import Model
from numeric.solvers.answer import Answer, Certified, settled
from numeric.solvers.row import cached_places, length, pack, unpack
from numeric.text import shown

if TYPE_CHECKING:
    from numeric.curve import Curve
    from numeric.hypotheses import FTest
    from numeric.influence import FarRow, Influence
    from numeric.solvers.exact import Solution
    from numeric.summary import Summary


class Interval(NamedTuple):
    """The two ends of an interval, each shaped like the values that it surrounds."""

    low: Any
    high: Any


class Inverse(NamedTuple):
    """The x that gives a y, and the ends of its interval, each shaped like y."""

    x: Any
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
        coef: The coefficients, constant first, in the caller's own x. A design that has its own
            constant, or a formula, keeps its own order.
        n: The number of rows used: not dropped, and not of weight zero.
        method: The name of the solver.
        model: The `x_names`, `y_name`, `degree` and `intercept` of the fit.
    """

    coef: Floats
    n: int
    model: Model
    method: str
    _source: "Solution | Callable[[], Solution]"
    _certified: Certified
    _rows: Callable[[], Data] | None  # a private copy of the data, if they are few

    def __init__(self, answer: Answer, method: str = "exact") -> None:
        if len(answer) < len(Answer._fields):  # from a pickle
            answer = Answer(*answer)
        coef, n, model, source, certified, rows = answer
        coef.setflags(False)  # type: ignore[call-arg]  # by name, it takes twice as long
        fields = vars(self)  # a small fit would notice any slower way to set them
        fields["coef"], fields["n"], fields["model"], fields["method"] = coef, n, model, method
        fields["_source"], fields["_certified"], fields["_rows"] = source, certified, rows

    def __reduce__(self) -> tuple[Any, ...]:
        answer = self.coef, self.n, self.model, self._solution, settled(self._certified)
        return Fit, (answer, self.method), {"_far_row": self._far_row}

    @cached_property
    def _far_row(self) -> "FarRow | None":
        from numeric.influence import far_row

        return None if self._rows is None else far_row(self._curve, self._rows())

    @cached_property
    def _overall(self) -> "FTest":
        from numeric.hypotheses import overall

        return overall(self._solution)

    @cached_property
    def _solution(self) -> "Solution":
        return self._source() if callable(self._source) else self._source

    @cached_property
    def _curve(self) -> "Curve":
        from numeric.curve import Curve

        return Curve(self._solution)

    @cached_property
    def _row(self) -> Floats:
        if (row := settled(self._certified)) is None:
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
        """1 − RSS/TSS. If no terms add up to a constant, TSS is uncentred: Σy²."""
        return float(self._row[cached_places(len(self.coef)).r_squared])

    @property
    def adjusted_r_squared(self) -> float:
        """R², with each sum of squares over its degrees of freedom."""
        return self._solution.adjusted_r_squared

    @property
    def f_value(self) -> float:
        """F for the hypothesis that no term but a constant matters, by the fit's kind of errors."""
        return self._overall.f_value

    @property
    def f_p_value(self) -> float:
        """The chance of so large an F under that hypothesis."""
        return self._overall.p_value

    @property
    def aic(self) -> float:
        """Akaike's 2p − 2 ln L, for p coefficients and normal errors of unknown scale."""
        return self._solution.aic

    @property
    def chi_squared(self) -> float:
        """Σ (residual / σ)², for a fit that was given `sigma`."""
        return self.rss if self.model.absolute else math.nan

    @property
    def errors(self) -> str:
        """The kind of standard errors: "classical", "hc1", "hc3" or "clustered"."""
        sandwich = None if callable(self._source) else self._source.sandwich
        return sandwich.errors if sandwich else "classical"

    @property
    def stderr(self) -> Floats:
        """The coefficients' standard errors."""
        return self._row[cached_places(len(self.coef)).stderr :]

    @cached_property
    def cov(self) -> Floats:
        """The coefficients' covariance matrix."""
        if (covariance := self._solution.covariance) is None:
            return frozen(np.full((len(self.coef),) * 2, np.nan))
        return frozen([[*map(nearest, row)] for row in covariance.tolist()])

    @cached_property
    def t_values(self) -> Floats:
        """Each coefficient over its standard error."""
        with np.errstate(all="ignore"):
            return frozen(self.coef / self.stderr)

    @cached_property
    def p_values(self) -> Floats:
        """Two-sided, for the hypothesis that a coefficient is zero."""
        from numeric.student import p_value

        return frozen([p_value(t, self._error_freedom) for t in self.t_values.tolist()])

    @np.errstate(all="ignore")
    def coef_interval(self, level: float = 0.95) -> Interval:
        """The confidence interval of each coefficient."""
        margin = self._critical(level) * self.stderr
        return Interval(self.coef - margin, self.coef + margin)

    def predict(self, x: Any) -> Any:
        """The fitted value at x: a float for one point, an array for several, NaN for a gap.

        It does not use the rounded `coef`, so it stays accurate where their terms cancel.
        """
        from numeric.prediction import predict

        return predict(self._curve, x)

    def interval(
        self,
        x: Any,
        kind: str = "prediction",
        level: float = 0.95,
        *,
        weights: Any = None,
        sigma: Any = None,
    ) -> Interval:
        """Where a new observation ("prediction") or the true curve ("confidence") lies at x.

        `weights` or `sigma` are those of the new observations. A weighted fit needs one of them
        for a prediction interval.
        """
        from numeric.prediction import interval

        return Interval(*interval(self._curve, x, kind, self._critical(level), weights, sigma))

    def invert(
        self,
        y: Any,
        kind: str = "prediction",
        level: float = 0.95,
        *,
        weights: Any = None,
        sigma: Any = None,
    ) -> Inverse:
        """For a calibration: the x that gives y, and the x around it whose `interval` holds y.

        By default y is one new reading; the mean of m readings has `weights=m`. An end that the
        data do not bound is infinite.

        Raises:
            FitError: The fit has several x, or its curve gives y nowhere, or twice among the data.
        """
        from numeric.prediction import invert

        return Inverse(*invert(self._curve, y, kind, self._critical(level), weights, sigma))

    def influence(
        self, x: Any, y: Any = None, *, weights: Any = None, sigma: Any = None
    ) -> "Influence":
        """The residual, leverage and influence of each row, given the rows of the fit again.

        y may be left out if x is a table that holds it.

        Raises:
            FitError: These are not the rows, or the weights, that the fit was made on.
        """
        from numeric.influence import influence
        from numeric.points import read_rows

        data, _ = read_rows(self.model, x, y, weights, sigma)
        if (data.model.weighted, data.model.absolute) != (self.model.weighted, self.model.absolute):
            wanted = "sigma" if self.model.absolute else "weights"
            raise FitError(
                f"the fit was made with {wanted}: pass {wanted}= again"
                if self.model.weighted
                else "the fit was made with neither weights nor sigma"
            )
        return influence(self._curve, data)

    def equation(self) -> str:
        """The fitted equation, centred if its raw coefficients would mislead."""
        from numeric.summary import equation

        return equation(self._curve, self.coef.tolist())

    def summary(self) -> "Summary":
        """The equation, its terms and its statistics: text that Jupyter shows as a table."""
        return self._summary(self._far_row)

    def _summary(self, far: "FarRow | None") -> "Summary":
        from numeric.summary import summarise

        statistics = unpack(self._row, len(self.coef))
        return summarise(self._curve, self.coef.tolist(), statistics, self.method, far)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().html

    @property
    def _error_freedom(self) -> float:
        if not callable(self._source):
            return self._source.error_freedom
        # The filter gives classical errors, and needs no sums here.
        return math.inf if self.model.absolute else self.degrees_of_freedom

    def _critical(self, level: float) -> float:
        if not isinstance(level, Real) or not (0 < level < 1 and float(level) < 1):
            raise FitError(f"level must be between 0 and 1, such as 0.95, not {shown(level)}")
        from numeric.student import critical

        return critical(float(level), self._error_freedom)

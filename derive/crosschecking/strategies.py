"""Hypothesis strategies for data to fit. Each draws (x, y), two lists of floats."""

from fractions import Fraction
from typing import TypeAlias

from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings
from hypothesis import strategies as st

Points: TypeAlias = tuple[list[float], list[float]]

TEN = Fraction(10)


def _around_zero(reach: int) -> st.SearchStrategy[int]:
    """Evenly spread, where `integers` favours the ends and the middle; it shrinks towards 0."""
    return st.sampled_from(sorted(range(-reach, reach + 1), key=abs))


@st.composite
def _data(draw: st.DrawFn, degree: int, decades: int, offset_digits: int, max_size: int) -> Points:
    """Short decimals: x = (offset + step) × unit, and y a polynomial in the step, plus noise."""
    distinct = draw(
        st.lists(st.integers(-99, 99), min_size=degree + 1, max_size=max_size, unique=True)
    )
    steps = distinct + draw(st.lists(st.sampled_from(distinct), max_size=max_size - len(distinct)))
    spread_digits = len(str(max(steps) - min(steps))) - 1
    offsets = [st.just(0), *(st.just(10 ** (k + spread_digits)) for k in range(offset_digits + 1))]
    x_offset, y_offset = (draw(_around_zero(9)) * draw(st.one_of(offsets)) for _ in "xy")
    x_unit, y_unit = (TEN ** (draw(_around_zero(decades)) - 1) for _ in "xy")
    curve = draw(st.lists(_around_zero(9), min_size=degree, max_size=degree))
    noise = TEN ** -draw(st.sampled_from(range(7)))
    heights = [
        sum(c * step**k for k, c in enumerate(curve, 1)) + noise * draw(st.integers(-99, 99))
        for step in steps
    ]
    x = [float((x_offset + step) * x_unit) for step in steps]
    return x, [float((y_offset + height) * y_unit) for height in heights]


def everyday_data(degree: int = 1, max_size: int = 30) -> st.SearchStrategy[Points]:
    """Data as instruments give them, on which a sound float solver keeps several digits.

    Units run from 10⁻⁷ to 10⁵, and x repeats at times. For a line, x may lie nearly 10⁸ times its
    range from zero, as Unix times do; for higher degrees, the matching root of that.
    """
    offset_digits = 7 if degree == 1 else 7 // degree - 1
    return _data(degree, 6, offset_digits, max(max_size, degree + 1))


def hard_data(degree: int = 1, max_size: int = 30) -> st.SearchStrategy[Points]:
    """Everyday data, and also units from 10⁻³⁰ to 10³⁰, x that varies only in its last digits,
    and as few points as there are coefficients."""
    sizes = (degree + 1, max(max_size, degree + 1))
    extreme = st.one_of([_data(degree, 30, 15, size) for size in sizes])
    return st.one_of(everyday_data(degree, max_size), extreme).filter(
        lambda xy: len(set(xy[0])) > degree
    )


def search_settings(examples: int, *phases: Phase) -> settings:
    """The same search wherever it runs, whatever profile the caller has loaded."""
    return settings(
        max_examples=examples,
        phases=[Phase.generate, *phases],
        database=None,
        deadline=None,
        derandomize=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )


def draw_examples(
    strategy: st.SearchStrategy[Points], examples: int, random_seed: int
) -> list[Points]:
    drawn: list[Points] = []

    @seed(random_seed)
    @search_settings(examples)
    @given(strategy)
    def keep(points: Points) -> None:
        drawn.append(points)

    keep()
    return drawn

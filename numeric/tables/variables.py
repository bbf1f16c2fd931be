"""Which columns of a table are x and y: those that flags or a formula name, or the only two."""

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

from numeric.errors import FitError
from numeric.tables.outline import Outline
from numeric.tables.request import Request, formula_names
from numeric.tables.spelling import fold

if TYPE_CHECKING:
    from numeric.modelling import Equation

ModelReader = Callable[[str, Collection[str]], "Equation"]
"""Parses a formula in which these names are data. That takes algebra, which lives in `derive`."""


class Roles(NamedTuple):
    """The column of each name. Only a formula, such as y/pop = ..., can have several `ys`."""

    xs: dict[str, int]
    ys: dict[str, int]
    equation: "Equation | None" = None
    passed_over: Sequence[int] = ()


def of_formula(text: str, outline: Outline, read_model: ModelReader) -> Roles:
    """A name is found as --x finds it, but one letter only as typed: `a` is not the column A."""
    left, right = formula_names(text)
    spelt = {name for names in outline.headers for name in names}
    known = [name for name in right if name in spelt or (len(name) > 1 and outline.find(name))]
    columns = {name: outline.column(name) for name in left + known}
    others = [outline.name(k) for k in outline.filled if k not in columns.values()]
    equation = read_model(text, [*columns, *others])
    xs, ys = (
        {n: outline.column(n) for n in names} for names in (equation.inputs, equation.responses)
    )
    return Roles(xs, ys, equation)


def of_flags(request: Request, outline: Outline, taken: Collection[int | None]) -> Roles:
    """The x and y that were named. Others are taken only where no column is their rival."""
    xs = [outline.column(name) for name in request.x]
    ys = [] if request.y is None else [outline.column(request.y)]
    if repeated := [x for x in xs if xs.count(x) > 1]:
        raise FitError(f"--x gives {outline.name(repeated[0])!r} twice: the columns are dependent")
    passed_over = []
    if lacking := [flag for flag, given in (("--x", xs), ("--y", ys)) if not given]:
        free = [k for k in outline.filled if k not in (*xs, *ys, *taken)]
        rivals = [k for k in free if k in outline.numeric]
        if len(rivals) > len(lacking) and outline.headers and not outline.headers[0][0]:
            rivals = [k for k in rivals if k != 0]  # the index of a data frame
        chosen = free if len(free) == len(lacking) else rivals
        if len(chosen) != len(lacking):
            raise FitError(f"choose with {' and '.join(lacking)}; {outline.listing()}")
        passed_over = [k for k in free if k not in chosen]
        if [fold(outline.name(k)) for k in chosen] == ["y", "x"]:
            chosen.reverse()
        xs, ys = xs or chosen[:1], ys or chosen[-1:]
    named_xs, named_ys = ({outline.name(k): k for k in columns} for columns in (xs, ys))
    return Roles(named_xs, named_ys, passed_over=passed_over)

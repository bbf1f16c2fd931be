"""A table's used rows in memory, as the columns that `numeric.fit` takes."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from numeric.categories import are_words, read_labels
from numeric.columns import Column
from numeric.errors import FitError
from numeric.fitting import fit
from numeric.result import Fit
from numeric.tables.cells import Indices
from numeric.tables.selection import Batch, Selection
from numeric.tables.summing import rounding
from numeric.tables.values import Labels


class Rows(NamedTuple):
    """Some rows' lines, and by column their numbers and their labels."""

    lines: Indices
    numbers: dict[int, Column]
    labels: dict[int, Column]

    @classmethod
    def of(cls, selection: Selection, batch: Batch, rows: Indices, *, is_fitted: bool) -> "Rows":
        """Rows that are only drawn need no more than rough floats."""
        numbers = {}
        for k in selection.numbers:
            values = batch.values[k]
            if not is_fitted:
                numbers[k] = Column("", values.rough[rows])
            elif selection.request.method == "exact":
                numbers[k] = Column("", values.integers(rows), scale=values.scale)
            else:
                numbers[k] = Column("", values.nearest(rows))
        labels = {
            k: Column("", codes[rows], levels=tuple(texts))
            for k, (texts, codes) in batch.labels.items()
        }
        return cls(batch.block.lines[rows], numbers, labels)

    @classmethod
    def joined(cls, parts: list["Rows"]) -> "Rows":
        return cls(
            np.concatenate([part.lines for part in parts]),
            {k: _joined_numbers([part.numbers[k] for part in parts]) for k in parts[0].numbers},
            {k: _joined_labels([part.labels[k] for part in parts]) for k in parts[0].labels},
        )

    def grouped(self, by: int | None) -> dict[str, "Rows"]:
        if by is None:
            return {"": self}
        labels = Labels(self.labels[by].levels, self.labels[by].values)
        return {
            label: self._only(own)
            for label, own in labels.groups(np.arange(len(self.lines))).items()
        }

    def _only(self, rows: Indices) -> "Rows":
        parts = ({k: column.part(rows) for k, column in kind.items()} for kind in self[1:])
        return Rows(self.lines[rows], *parts)

    def check_categories(self, selection: Selection) -> None:
        """Only their first block showed that these columns hold no numbers."""
        for k in selection.categories:
            labels = self.labels[k]
            for code, level in enumerate(labels.levels):
                if not are_words((level, "a word")):
                    line = self.lines[np.argmax(labels.values == code)]
                    raise selection.outline.refusal(
                        line, k, f"{level!r} is a number among categories"
                    )

    def columns(self, selection: Selection, names: dict[str, int]) -> dict[str, Column]:
        found = {}
        for name, k in names.items():
            column = self.labels[k] if k in selection.categories else self.numbers[k]
            if len(selection.variables.xs) > 1 and not column.levels:
                column = column._replace(rounding=rounding(column.scale, column.values.dtype.kind))
            found[name] = column
        return found

    def weighing(self, selection: Selection) -> dict[str, Any]:
        """The weights or σ, as a keyword argument."""
        if selection.sigma:
            return {"sigma": Column("", np.ones(len(self.lines), np.int64), scale=selection.sigma)}
        given = None if selection.weights is None else self.numbers[selection.weights]
        return {"weights" if selection.request.sigma is None else "sigma": given}

    def fit(self, selection: Selection) -> Fit:
        from numeric.modelling import fit_equation  # A summed table starts without these.
        from numeric.sandwich import LoneRowError

        request, (xs, ys, equation, _) = selection.request, selection.variables
        options = self.weighing(selection) | {"errors": request.errors, "method": request.method}
        if selection.clusters is not None:
            options["clusters"] = self.labels[selection.clusters].values
        try:
            if equation:
                return fit_equation(equation, self.columns(selection, xs | ys), **options)
            x, y = self.columns(selection, xs), self.columns(selection, ys)
            return fit(x, y, request.degree, intercept=request.intercept, **options)
        except LoneRowError as error:
            raise FitError(f"the row on line {self.lines[error.index]} {error.CAUSE}") from None


def _joined_numbers(parts: list[Column]) -> Column:
    """Their scales differ by powers of ten."""
    parts = [part for part in parts if len(part.values)] or parts
    scale = min(Fraction(part.scale) for part in parts)
    pieces = []
    for part in parts:
        values, factor = part.values, int(part.scale / scale)
        if factor > 1:
            is_narrow = factor * max(1, int(np.abs(values).max(initial=0))) < 2**63
            values = (values if is_narrow else values.astype(object)) * factor
        pieces.append(values)
    return Column("", np.concatenate(pieces), scale=scale)


def _joined_labels(parts: list[Column]) -> Column:
    return read_labels(np.concatenate([np.array(p.levels, object)[p.values] for p in parts]), "")

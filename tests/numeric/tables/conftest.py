import json
from fractions import Fraction

import pytest

from derive.cli import main
from numeric.tables import groups, parquet, sources


class Command:
    """`provenfit fit` on a path, or on a text or bytes saved to a file."""

    def __init__(self, folder, capsys):
        self.path, self._capsys = folder / "table.csv", capsys

    def run(self, table, *options):
        if isinstance(table, str | bytes):
            self.path.write_bytes(table.encode() if isinstance(table, str) else table)
            table = self.path
        status = main(["fit", str(table), *map(str, options)])
        return status, *self._capsys.readouterr()

    def text(self, table, *options):
        status, out, err = self.run(table, *options)
        assert (status, err) == (0, ""), err
        return out

    def __call__(self, table, *options):
        return json.loads(self.text(table, *options, "--json"), parse_constant=pytest.fail)

    def refusal(self, table, *options):
        status, out, err = self.run(table, *options)
        assert (status, out) == (2, ""), out + err
        return err


@pytest.fixture
def fit(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # The command sets it; this undoes that.
    return Command(tmp_path, capsys)


@pytest.fixture
def small_chunks(monkeypatch):
    """Makes a table of a few hundred rows stream in many blocks."""
    monkeypatch.setattr(sources, "CHUNK_BYTES", 512)
    monkeypatch.setattr(parquet, "CHUNK_CELLS", 64)


@pytest.fixture(params=["small", "large"])
def either_size(request, monkeypatch):
    """A small table is held in memory. A large one comes in blocks, and is summed if it can be."""
    if request.param == "large":
        request.getfixturevalue("small_chunks")
        monkeypatch.setattr(groups, "KEPT_VALUES", 0)


@pytest.fixture(scope="session")
def line():
    """The oracle: the correctly rounded line through decimal texts, by the textbook formula."""

    def coefficients(xs, ys, weights=None):
        rows = [[*map(Fraction, row)] for row in zip(xs, ys, weights or [1] * len(xs), strict=True)]
        total = sum(w for _, _, w in rows)
        mean_x, mean_y = (sum(row[k] * row[2] for row in rows) / total for k in (0, 1))
        spread = sum(w * (x - mean_x) ** 2 for x, _, w in rows)
        slope = sum(w * (x - mean_x) * (y - mean_y) for x, y, w in rows) / spread
        return [float(mean_y - slope * mean_x), float(slope)]

    return coefficients

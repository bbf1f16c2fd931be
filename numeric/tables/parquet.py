"""A Parquet file as text, a batch of rows at a time."""

import io
from collections.abc import Iterator
from typing import Any, BinaryIO

from numeric.errors import FitError
from numeric.tables.request import Request
from numeric.tables.sources import Progress, TableText
from numeric.tables.spelling import fold

try:
    import pyarrow as pa
    import pyarrow.compute
    import pyarrow.csv
    import pyarrow.parquet
except ModuleNotFoundError:
    raise FitError("to read Parquet, run: pip install 'provenfit[parquet]'") from None

CHUNK_CELLS = 1 << 17
_DECIMALS = {"s": 0, "ms": 3, "us": 6, "ns": 9}


def parquet_table(file: BinaryIO, request: Request, tell: Progress) -> TableText:
    notes: list[str] = []
    return TableText(_chunks(file, request, notes, tell), notes, ",", has_header=True)


def _chunks(file: BinaryIO, request: Request, notes: list[str], tell: Progress) -> Iterator[bytes]:
    try:
        table = pa.parquet.ParquetFile(file)
        fields, wanted = [*table.schema_arrow], {*map(fold, request.names())}
        if request.x and request.y is not None and wanted <= {fold(f.name) for f in fields}:
            fields = [field for field in fields if fold(field.name) in wanted]
        spans = [field.name for field in fields if pa.types.is_duration(field.type)]
        notes += [f"In {name}, durations count seconds." for name in spans]
        done, names = 0, [field.name for field in fields]
        for batch in table.iter_batches(1 + CHUNK_CELLS // (1 + len(names)), columns=names):
            columns = [_writable(column, request.decimal) for column in batch]
            options = pa.csv.WriteOptions(include_header=done == 0, null_string="NA")
            pa.csv.write_csv(pa.table(columns, batch.schema.names), text := io.BytesIO(), options)
            yield text.getvalue()
            done += len(batch)
            tell(done / max(done, table.metadata.num_rows, 1))
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise FitError(f"the Parquet file is damaged: {error}") from None


def _writable(column: Any, decimal: str | None) -> Any:
    """A column as it should stand in the text. One that has no text gives the name of its type."""
    kind = column.type
    if pa.types.is_duration(kind):
        unit = f"e-{_DECIMALS[kind.unit]}"
        return pa.compute.binary_join_element_wise(column.cast("int64").cast("str"), unit, "")
    if pa.types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType):
        return pa.repeat(str(kind), len(column))
    if decimal == "," and (pa.types.is_floating(kind) or pa.types.is_decimal(kind)):
        return pa.compute.replace_substring(column.cast("str"), ".", ",")
    return column

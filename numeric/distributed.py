"""Sum Dask arrays and columns where they live, chunk by chunk."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numeric.errors import FitError

FAN_IN = 8


def any_dask(*sources: Any) -> bool:
    for source in sources:
        if hasattr(type(source), "to_delayed") or (
            isinstance(source, dict) and any_dask(*source.values())
        ):
            return True
    return False


def reduce(summer: Callable[..., Any], x: Any, y: Any, weights: Any) -> Any:
    """Add `summer(x, y, weights=weights)` over matching chunks, on the current Dask scheduler."""
    from dask.delayed import delayed

    arguments = {"x": x, "y": y, "weights": weights}
    parts = [
        (role, name, values)
        for role, source in arguments.items()
        if source is not None
        for name, values in (source.items() if isinstance(source, dict) else [(None, source)])
    ]
    chunks = zip(*_aligned([values for _, _, values in parts]), strict=True)
    task = partial(_sum_chunk, summer, [(role, name) for role, name, _ in parts])
    sums = [delayed(task)(index, *chunk) for index, chunk in enumerate(chunks)]
    while len(sums) > 1:
        sums = [delayed(sum)(sums[i : i + FAN_IN]) for i in range(0, len(sums), FAN_IN)]
    return sums[0].compute()


def _sum_chunk(
    summer: Callable[..., Any], places: list[tuple[str, Any]], index: int, *chunk: Any
) -> Any:
    arguments: dict[str, Any] = {}
    for (role, name), values in zip(places, chunk, strict=True):
        arguments[role] = values if name is None else {**arguments.get(role, {}), name: values}
    try:
        return summer(**arguments)
    except FitError as error:
        raise FitError(f"in chunk {index}: {error}") from None


def _aligned(sources: list[Any]) -> list[list[Any]]:
    """Each source as delayed chunks that hold the same rows."""
    import dask.array as da

    lead = next(source for source in sources if any_dask(source))
    sizes = lead.chunks[0] if isinstance(lead, da.Array) else None
    if sizes and all(size == size for size in sizes):  # Dask gives an unknown size as NaN
        arrays = [_as_array(source, sum(sizes)) for source in sources]
        return [[*a.rechunk((sizes, *a.shape[1:])).to_delayed().flat] for a in arrays]
    if not all(map(any_dask, sources)):
        raise FitError("Dask columns of unknown length can only be paired with other Dask columns")
    chunks = [
        [*source.to_delayed().flat] if isinstance(source, da.Array) else source.to_delayed()
        for source in sources
    ]
    if len(counts := set(map(len, chunks))) > 1:
        raise FitError(f"the Dask columns differ in their number of chunks: {sorted(counts)}")
    return chunks


def _as_array(source: Any, rows: int) -> Any:
    import dask.array as da

    if hasattr(source, "to_dask_array"):
        array = source.to_dask_array(lengths=True)
    else:
        array = da.asanyarray(source)
        array = array if array.size == array.size else array.copy().compute_chunk_sizes()
    if array.shape[:1] != (rows,):
        raise FitError(f"the columns differ in length: {rows} rows, and the shape {array.shape}")
    return array

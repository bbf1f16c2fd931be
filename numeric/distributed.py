"""Sum Dask arrays and columns where they live, chunk by chunk."""

import math
from collections.abc import Callable
from functools import partial
from itertools import accumulate, pairwise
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


def _aligned(sources: list[Any]) -> list[Any]:
    """Each source as chunks that hold the same rows. A data frame keeps its own partitions."""
    frames = [source for source in sources if hasattr(type(source), "map_partitions")]
    if len(counts := {frame.npartitions for frame in frames}) > 1:
        raise FitError(f"the Dask columns differ in their number of partitions: {sorted(counts)}")
    if len(frames) == len(sources):
        return [frame.to_delayed() for frame in frames]
    if frames:
        sizes = tuple(frames[0].map_partitions(len).compute())
    else:
        sizes = _sized(next(filter(any_dask, sources))).chunks[0]
    return [_cut(source, sizes) for source in sources]


def _sized(array: Any) -> Any:
    return array.copy().compute_chunk_sizes() if math.isnan(array.size) else array


def _cut(source: Any, sizes: tuple[int, ...]) -> Any:
    if hasattr(type(source), "map_partitions"):
        return source.to_delayed()
    source = _sized(source) if any_dask(source) else source
    if len(source) != sum(sizes):
        raise FitError(f"the columns differ in length: {sum(sizes)} and {len(source)} rows")
    if any_dask(source):
        return source.rechunk((sizes, *source.shape[1:])).to_delayed().ravel()
    rows = getattr(source, "iloc", source)
    return [rows[start:stop] for start, stop in pairwise(accumulate(sizes, initial=0))]

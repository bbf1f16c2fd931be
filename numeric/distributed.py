"""Compute Dask arrays and columns with their rows still paired.

A shuffle (a merge, a sort, a new index) puts rows in another order each time that it runs. So the
columns must all come from one run, and none may be optimised alone, which gives it its own.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from numeric.containers import are_bare, library, parts
from numeric.errors import FitError

FAN_IN = 8
# The kinds of task that reorder a frame's rows. An array keeps no other trace of its origin.
SHUFFLES = {
    "broadcastjoin",
    "diskshuffle",
    "hashjoinp2p",
    "p2pshuffle",
    "simpleshuffle",
    "taskshuffle",
}
# Those whose order depends on where the optimiser cut their input: groupings, and small merges.
CUT_DEPENDENT = {"tree", "blockwisemerge"}


def any_dask(*sources: Any) -> bool:
    """Whether any of the sources, or any column of a mapping, is a Dask array or frame."""
    if are_bare(*sources):
        return False
    for source in sources:
        if _is_dask(source):
            return True
        if isinstance(source, Mapping) and any(map(_is_dask, _foreign(parts(source)))):
            return True
    return False


def reduce(summer: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    """Add `summer(**arguments)` over matching chunks, on the current Dask scheduler."""
    from dask.delayed import delayed

    places, columns = [], []
    for role, source in arguments.items():
        if not parts(source):
            raise FitError(f"{role} is empty: it has no columns")
        for name, values in source.items() if isinstance(source, Mapping) else [(None, source)]:
            places.append((role, None if name is None else str(name)))
            columns.append(values)
    chunks = zip(*_aligned(_from_one_run(columns)), strict=True)
    task = partial(_sum_chunk, summer, places)
    sums = [delayed(task)(index, *chunk) for index, chunk in enumerate(chunks)]
    while len(sums) > 1:
        sums = [delayed(sum)(sums[i : i + FAN_IN]) for i in range(0, len(sums), FAN_IN)]
    return sums[0].compute()


def gather(*sources: Any) -> tuple[Any, ...]:
    """The sources, with all that Dask holds of them brought into memory in one computation."""
    if all(are_bare(source) or library(source) in ("pandas", "polars") for source in sources):
        return sources
    columns = [column for source in sources for column in parts(source)]
    if not any(map(_is_lazy, _foreign(columns))):
        return sources
    from dask.base import compute

    columns = _from_one_run(columns)
    computed = iter(compute(*[_whole(column) for column in columns if _is_lazy(column)]))
    held = iter([next(computed) if _is_lazy(column) else column for column in columns])

    def rebuilt(source: Any) -> Any:
        if isinstance(source, Mapping):
            return {name: next(held) for name in source}
        found = [next(held) for _ in parts(source)]
        return found[0] if parts(source)[0] is source else found

    return tuple(map(rebuilt, sources))


def _foreign(columns: list[Any]) -> list[Any]:
    """The columns, unless all are of Python's own types. A transposed table has millions."""
    return columns if any(kind.__module__ != "builtins" for kind in set(map(type, columns))) else []


def _is_dask(source: Any) -> bool:
    return hasattr(type(source), "to_delayed") and hasattr(source, "ndim")


def _is_frame(source: Any) -> bool:
    return hasattr(type(source), "divisions") and _is_dask(source)


def _is_lazy(source: Any) -> bool:
    """Whether it is Dask's own, or wraps a Dask array as xarray and pint can."""
    if _is_dask(source):
        return True
    return library(source) in ("xarray", "pint") and getattr(source, "chunks", None) is not None


def _from_one_run(columns: list[Any]) -> list[Any]:
    """The columns, with any frames optimised together. Refuses those that cannot be paired."""
    rows = [column for column in columns if column is not None and not np.isscalar(column)]
    # Only frames are optimised together, so only they are sure to be cut in the same places.
    are_frames = all(map(_is_frame, rows))
    kinds = SHUFFLES if are_frames else SHUFFLES | CUT_DEPENDENT
    steps = {_steps(column, kinds) for column in rows}
    if len(steps) > 1:
        raise FitError(
            "the rows cannot be paired, because the columns do not come from one run of a Dask "
            "merge, sort, shuffle or grouping, whose order can differ from run to run: pass "
            "columns of one frame, not arrays made from them, or persist() the frame first"
        )
    if not (frames := [*filter(_is_frame, columns)]):
        return columns
    from dask.base import collections_to_expr

    # This spares the reading of unused columns, but is safe only if what was shared stays so.
    plans: Any = collections_to_expr(frames).optimize(fuse=False)
    better = [type(frame)(plan) for frame, plan in zip(frames, plans.operands, strict=True)]
    replaced = iter(better)
    optimised = [next(replaced) if _is_frame(column) else column for column in columns]
    is_shared = len({(_steps(frame, SHUFFLES), _inputs(frame)) for frame in better}) == 1
    if is_shared and (are_frames or not any(steps)):
        return optimised
    return columns


def _steps(column: Any, kinds: set[str]) -> frozenset[str]:
    """The names of the steps of some kinds that a column depends on."""
    if not _is_lazy(column):
        return frozenset()
    names = {key[0] for key in _keys(column.__dask_graph__()) if isinstance(key, tuple)}
    return frozenset(name for name in names if not kinds.isdisjoint(str(name).split("-")))


def _keys(graph: Mapping[Any, Any]) -> Iterator[Any]:
    """The keys of a graph's tasks, and of those that were fused into them."""
    for key, task in graph.items():
        yield key
        if hasattr(type(task), "has_subgraph") and task.has_subgraph():
            yield from _keys(task.args[0])


def _inputs(frame: Any) -> frozenset[Any]:
    """The first task of each step that reads data."""
    return frozenset(
        step.__dask_keys__()[0] for step in frame.expr.walk() if not step.dependencies()
    )


def _chunks(source: Any) -> Any:
    return source.to_delayed(optimize_graph=False)


def _whole(column: Any) -> Any:
    if not _is_frame(column):
        return column
    from dask.dataframe.dispatch import concat
    from dask.delayed import delayed

    return delayed(concat)(_chunks(column))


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
    from dask.base import compute
    from dask.delayed import delayed

    sources = [*map(_with_rows, sources)]
    frames = [_chunks(source) for source in sources if _is_frame(source)]
    if len(counts := set(map(len, frames))) > 1:
        raise FitError(f"the Dask columns differ in their number of partitions: {sorted(counts)}")
    if len(frames) == len(sources):
        return frames
    if frames:
        sizes = compute(*map(delayed(len), frames[0]))
    else:
        sizes = _sized(next(filter(_is_dask, sources))).chunks[0]
    return [_cut(source, sizes) for source in sources]


def _with_rows(source: Any) -> Any:
    """The source, in a form that can be cut."""
    if isinstance(source, Sequence | Iterator):
        return list(source)
    is_array = hasattr(source, "__array__") and isinstance(source, Sized)
    if not is_array or getattr(source, "ndim", 1) == 0:
        kind = type(source).__name__
        raise FitError(f"with Dask, each column must have rows to cut; this {kind} has none")
    return source


def _sized(array: Any) -> Any:
    return array.copy().compute_chunk_sizes() if math.isnan(array.size) else array


def _cut(source: Any, sizes: tuple[int, ...]) -> Any:
    if _is_frame(source):
        return _chunks(source)
    source = _sized(source) if _is_dask(source) else source
    if len(source) != sum(sizes):
        raise FitError(f"the columns differ in length: {sum(sizes)} and {len(source)} rows")
    if _is_dask(source):
        return _chunks(source.rechunk((sizes, *source.shape[1:]))).ravel()
    rows = getattr(source, "iloc", source)
    return [rows[start:stop] for start, stop in pairwise(accumulate(sizes, initial=0))]

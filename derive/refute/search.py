"""Find data on which a claim fails, and make them as small as possible."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from random import Random

import sympy as sp

from derive.errors import Undecided
from derive.kernel.chance import has_moments
from derive.kernel.terms import Term, free, require_shallow
from derive.refute.exact import MAX_OPERATIONS, allowance
from derive.refute.examples import Counterexample, by_name, listed
from derive.refute.numbers import Undefined, Unsupported
from derive.refute.sample import (
    POOLS,
    POSITIVE,
    SMALL,
    WIDE,
    Sample,
    Variables,
    is_equation,
    with_ranges,
)

CELLS_TRIED, CELLS_TRIED_PER_SIZE = 160, 30


def _samples(
    claim: Term,
    given: Sequence[Term],
    variables: Variables,
    sizes: dict[Term, int],
    pools: Sequence[tuple[Term, ...]],
    effort: Iterator[int],
) -> Iterator[Sample]:
    """Data that meet the given conditions and give both sides of the claim a value."""
    equations = [condition for condition in given if is_equation(condition)]
    random, effort = Random(0), islice(effort, CELLS_TRIED_PER_SIZE)
    for pool in pools:
        with suppress(Undefined):
            sample = Sample(variables, sizes, pool, random, effort)
            for size in sizes:
                if not isinstance(size, sp.IndexedBase):
                    sample(size, ())
            evaluator = sample.evaluator()
            if not all(evaluator.holds(c) for c in given if free(c) <= set(sizes)):
                return
            if equations:
                with suppress(Undefined):
                    evaluator.holds(claim)  # Draws the cells that "for all" must cover.
                    sample.gaps(equations)
                sample = sample.with_unit_columns(equations) if pool is POSITIVE else sample
                sample = sample.solved(equations)
            sample.evaluator().gaps(claim)
            if sample.meets(given):
                yield sample
            if not sample.cells:  # Another draw would be the same.
                return


def _shrunk(sample: Sample, fails: Callable[[Sample], bool]) -> Sample:
    for cell in sample.adjustable()[:16]:
        for simpler in SMALL[:3]:
            if sample.cells[cell] == simpler:
                break
            if fails(candidate := sample.with_cells({cell: simpler})):
                sample = candidate
                break
    return sample


def find_counterexample(
    claim: Term, given: Sequence[Term] = (), smallest: bool = True, operations: int = MAX_OPERATIONS
) -> Counterexample | None:
    """The smallest data found that meet `given` and make the claim false, evaluated exactly."""

    def fails(sample: Sample) -> bool:
        with suppress(Undefined):
            return not sample.evaluator().holds(claim) and sample.meets(given)
        return False

    with suppress(Unsupported, Undecided):
        require_shallow(claim, *given)
        given = with_ranges(given, claim)
        variables, effort = Variables(given, claim), iter(range(CELLS_TRIED))
        variables.operations = allowance(operations)
        variables.randomness.require_clear(claim, *given)
        is_restricted = any(map(variables.randomness.restricts_outcomes, given))
        if is_restricted and has_moments(sp.Tuple(claim, *given)):
            return None  # The condition may be meant for every outcome.
        pools = POOLS * (2 if variables.sizes else 40)
        # Past the largest number in the claim, where a bound such as a > 100 is met.
        pools += (tuple(k * max(variables.numbers, default=1) for k in WIDE),) * 4
        # A false polynomial identity fails on almost any data; an inequality may fail only on few.
        enough = len(pools) // 6 if isinstance(claim, sp.Eq) else len(pools)
        for sizes in variables.size_choices():
            samples = _samples(claim, given, variables, sizes, pools, effort)
            if found := next(filter(fails, islice(samples, enough)), None):
                with suppress(Unsupported):  # Out of operations: keep it as it was found.
                    smaller = _samples(claim, given, variables, sizes, [SMALL] * 4, count())
                    if smallest:
                        found = _shrunk(next(filter(fails, smaller), found), fails)
                return _shown(claim, found)
    return None


def _shown(claim: Term, sample: Sample) -> Counterexample:
    sample.variables.operations = allowance()
    outcomes = sample.distribution() if sample.averaged else []
    lhs, rhs = (listed(sample.evaluator(outcomes)(side)) for side in claim.args)
    return Counterexample(by_name(sample.cells, [*sample.sizes]), lhs, rhs, sample.cells, outcomes)

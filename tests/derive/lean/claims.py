"""Theorems that the exporter was not written for: random claims, and the steps of some notes."""

import json
from itertools import count, islice
from unittest.mock import patch

from hypothesis import Phase, given, seed, settings

from derive import check, prove
from derive.kernel import deduce
from derive.notes.judge.deduction import theorem_of
from tests.derive.kernel import test_expectation, test_soundness


def _drawn(strategy, number, start):
    claims = []

    @seed(start)
    @settings(max_examples=number, phases=[Phase.generate], derandomize=False)
    @given(strategy)
    def collect(claim):
        claims.append(claim)

    collect()
    return claims


def _claims(kind, start):
    for batch in count(start):
        if kind in test_soundness.KINDS:
            yield from _drawn(test_soundness.KINDS[kind][0], 100, batch)
        else:
            declared, *sides = test_expectation.claim(1000 * start + batch)
            yield *sides, test_expectation.DECLARATIONS[declared]


def fuzzed(kind, number, start=0):
    """Claims that the kernel proves: all different, and none with the same two sides."""

    def theorems():
        seen = set()
        for lhs, rhs, *assumed in _claims(kind, start):
            if lhs != rhs and (key := (lhs, rhs, *map(tuple, assumed))) not in seen:
                seen.add(key)
                yield prove(lhs, rhs, *assumed).theorem

    return list(islice(filter(None, theorems()), number))


def true_steps(folder):
    """The kernel's theorem for each step that the checker proves."""
    theorems = {}

    def recorded(claim, assumed):
        theorems[claim] = deduce(claim, assumed)
        return theorems[claim]

    for name in json.loads((folder / "labels.json").read_text()):
        theorem_of.cache_clear()
        with patch("derive.notes.judge.deduction.deduce", recorded):
            steps = check((folder / name).read_text(), name=name).steps
        proved = (step for step in steps if step.status == "proved")
        yield from (theorems[s.outcome.term] for s in proved if s.outcome.term in theorems)

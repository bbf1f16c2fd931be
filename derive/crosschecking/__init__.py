"""Test solvers against the exact answer and the proved identities, with Hypothesis."""

from derive.crosschecking.ours import Comparison, compare_solvers
from derive.crosschecking.strategies import everyday_data, hard_data
from derive.crosschecking.yours import Failure, Report, crosscheck

__all__ = [
    "Comparison",
    "Failure",
    "Report",
    "compare_solvers",
    "crosscheck",
    "everyday_data",
    "hard_data",
]

"""Test solvers against the exact answer and the proved identities, with Hypothesis."""

from derive.crosschecking.built_in import Comparison, compare_solvers
from derive.crosschecking.strategies import everyday_data, hard_data
from derive.crosschecking.user import Failure, crosscheck
from derive.crosschecking.user import SolverReport as Report

__all__ = [
    "Comparison",
    "Failure",
    "Report",
    "compare_solvers",
    "crosscheck",
    "everyday_data",
    "hard_data",
]

"""Look for a small data set on which a claim is false. Nothing here uses the kernel's algebra."""

from derive.refute.search import Counterexample, find_counterexample

__all__ = ["Counterexample", "find_counterexample"]

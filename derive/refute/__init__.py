"""Look for small data sets: one on which a claim is false, or one that meets its hypotheses.

Nothing here uses the kernel's algebra.
"""

from derive.refute.examples import Counterexample
from derive.refute.search import find_counterexample
from derive.refute.witness import Witness, find_witness

__all__ = ["Counterexample", "Witness", "find_counterexample", "find_witness"]

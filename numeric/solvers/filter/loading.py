"""Decide whether the filter's kernels are worth loading, and can be."""

from threading import Lock
from types import ModuleType

from numeric.model import Model

LOAD_SECONDS = 1.0  # to import numba and read its cache
COMPILE_SECONDS = 15.0


class Loader:
    """Loads the kernels once the exact sums are likely to cost more than that would."""

    def __init__(self) -> None:
        self.kernels: ModuleType | None = None
        self.fits, self.seconds = 0, 0.0
        self.patience = 0.0  # the seconds that the exact sums must take before another try
        self.lock = Lock()

    def load(self) -> ModuleType:
        """Load them now, whatever it takes."""
        from numeric.solvers.filter import kernels

        self.kernels = kernels
        return kernels

    def get(self, model: Model, rows: int, groups: int = 1) -> ModuleType | None:
        if self.kernels:
            return self.kernels
        size = (model.width + 1) * (1 + model.degree) / 2
        if model.weighted:
            size *= 2
        self.fits += 1
        self.seconds += groups * (1e-4 + size * 1e-8 * rows + 1e-6 * model.width**3)
        # The more fits a program has made, the more it is likely to make.
        is_due = self.seconds * self.fits**2 > LOAD_SECONDS and self.seconds > self.patience
        if is_due and self.lock.acquire(blocking=False):
            try:
                self._try()
            finally:
                self.lock.release()
        return self.kernels

    def _try(self) -> None:
        if not _can_compile():
            self.patience = float("inf")
            return
        from numeric.solvers.filter import cache

        if self.patience or cache.check():
            self.load()
        else:
            self.patience = COMPILE_SECONDS


def _can_compile() -> bool:
    try:
        import numba
    except (ImportError, OSError, ValueError):  # it rejects this numpy, machine or NUMBA_* setting
        return False
    return not numba.config.DISABLE_JIT

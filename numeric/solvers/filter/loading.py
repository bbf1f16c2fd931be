"""Decide when the kernels are worth loading, and have them compiled where no fit waits for it."""

import atexit
import os
import sys
from threading import Lock
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path
    from subprocess import Popen

    from numeric.solvers.filter.store import Kernel

LOAD_SECONDS = 0.04  # to import llvmlite and link the stored code
# It lets a short script finish first, and then takes only time that nothing else wants.
_COMPILE = """
import os, pathlib, sys, time
getattr(os, "nice", int)(19)
time.sleep(2)
from numeric.solvers.filter.build import build
build(pathlib.Path(sys.argv[1]))
"""


class Loader:
    """Loads the kernels once the work done without them has cost as much as that does."""

    def __init__(self) -> None:
        self.kernel: Kernel | None = None
        self.seconds = 0.0  # since the last try
        self.is_usable = os.environ.get("NUMBA_DISABLE_JIT", "0") in ("", "0")
        self.folder: Path | None = None  # into which they are being compiled
        self.compiler: Popen[bytes] | None = None
        self.lock = Lock()

    def get(self, seconds: float) -> "Kernel | None":
        """The kernels, if they are ready, for work that would take so long without them."""
        if self.kernel is None and self.is_usable:
            self.seconds += seconds
            if self.seconds > LOAD_SECONDS and self.lock.acquire(blocking=False):
                try:
                    self.seconds = 0.0
                    if not self._link():
                        self._start_compiler()
                except (ImportError, OSError, RuntimeError):  # no llvmlite, process or code may run
                    self.is_usable = False
                finally:
                    self.lock.release()
        return self.kernel

    def load(self) -> "Kernel":
        """Load them now, even if that means compiling."""
        if self.kernel is None and not self._link():
            from numeric.solvers.filter import build, store

            self.folder = store.writable_folder()
            build.build(self.folder)
            self._link()
        assert self.kernel is not None
        return self.kernel

    def _link(self) -> bool:
        from numeric.solvers.filter import store

        for folder in [self.folder] if self.folder else store.folders():
            if code := store.read(folder):
                self.kernel = store.link(code)
                return True
        return False

    def _start_compiler(self) -> None:
        """At most once in a process. It outlives a short script, so that the next one gains."""
        from numeric.solvers.filter import store

        if self.compiler:
            self.compiler.poll()
            return
        # In a frozen or embedding program, the executable would not be an interpreter.
        is_python = os.path.basename(sys.executable or "").lower().startswith("python")
        if not is_python or sys.maxsize < 2**32:
            return
        self.folder = store.writable_folder()
        if store.claim(self.folder):
            from subprocess import DEVNULL, Popen

            paths = [str(store.HERE.parents[2]), *(os.path.abspath(p) for p in sys.path if p)]
            self.compiler = Popen(
                [sys.executable, "-P", "-c", _COMPILE, self.folder],
                stdin=DEVNULL,
                stdout=DEVNULL,
                stderr=DEVNULL,
                cwd=self.folder,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
                process_group=0,
            )
            atexit.register(setattr, self.compiler, "returncode", 0)  # or it warns that it runs on


loader = Loader()

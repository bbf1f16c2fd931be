import os
import shutil

import pytest


@pytest.fixture(scope="session")
def lean():
    if not shutil.which("lean"):
        stop = pytest.fail if os.environ.get("PROVENFIT_NO_SKIPS") else pytest.skip
        stop("Lean is not installed")

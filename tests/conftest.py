import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent.parent

untimed = settings(deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow])
settings.register_profile("quick", untimed, max_examples=60, derandomize=True)
settings.register_profile("deep", untimed, max_examples=2000, derandomize=False)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def shared():
    """The folder of reference data that the project may not ship."""
    folder = Path(os.environ.get("PROVENFIT_SHARED", ROOT.parent / "shared")).resolve()
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("PROVENFIT_NO_SKIPS") else pytest.skip
        stop(f"no reference data at {folder}; set PROVENFIT_SHARED")
    return folder

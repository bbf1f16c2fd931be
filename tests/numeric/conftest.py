import pytest

from numeric.solvers.filter import driver


@pytest.fixture(scope="module", params=["exact sums", "filter"])
def path(request):
    """Run a module's tests once with the filter held off, and once with it loaded."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(driver, "loader", driver.Loader())
        patch.setattr(driver, "LOAD_SECONDS", float("inf"))
        if request.param == "filter":
            driver.loader.load()
        yield request.param

import pytest

from numeric.solvers.filter import driver, loading


@pytest.fixture(scope="module", params=["exact sums", "filter"])
def path(request):
    """Run a module's tests once with the filter held off, and once with it loaded."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(driver, "loader", loading.Loader())
        patch.setattr(loading, "LOAD_SECONDS", float("inf"))
        if request.param == "filter":
            driver.loader.load()
        yield request.param

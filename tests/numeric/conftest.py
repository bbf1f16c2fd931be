import pytest

from numeric.solvers.filter import loading


@pytest.fixture(scope="module", params=["exact sums", "filter"])
def path(request):
    """Run a module's tests once with the filter held off, and once with it loaded."""
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "filter":
            loading.loader.load()
        else:
            patch.setattr(loading.loader, "kernel", None)
            patch.setattr(loading.loader, "is_usable", False)
        yield request.param

import pytest

from numeric.solvers.filter.loading import loader


@pytest.fixture(scope="module", autouse=True)
def kernel():
    return loader.load()

import pytest

from numeric.solvers.filter import driver


@pytest.fixture(scope="module", autouse=True)
def kernels():
    return driver.loader.load()

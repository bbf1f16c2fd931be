"""No state of numba's cache stops a fit, and damaged machine code is never run."""

import shutil

import pytest
from numba import config, types
from numba.core.caching import CacheImpl

import numeric
from numeric.solvers.filter import cache, driver, loading

DAMAGES = {
    "emptied": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "one bit": lambda data: data[:300] + bytes([data[300] ^ 1]) + data[301:],
}


@pytest.fixture
def folder(monkeypatch, tmp_path):
    """A copy of the cache, which a new loader is about to meet."""
    files = cache._files(cache._folder())
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(driver, "loader", loading.Loader())
    for file in files:
        shutil.copy(file, cache._folder())
    cache.seal()
    return cache._folder()


def uses_the_filter():
    fits = [numeric.fit([0, 1, 2], [1, 3, 5]) for _ in range(30)]
    assert all(fit.coef.tolist() == [1, 2] for fit in fits)
    return fits[-1]._certified is not None


def test_a_whole_cache_is_used(folder):
    assert uses_the_filter()
    assert len(cache._files(folder)) >= 10


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_cache_is_removed_and_the_exact_sums_answer(folder, damage, suffix):
    file = next(folder.glob(f"*.{suffix}"))
    file.write_bytes(DAMAGES[damage](file.read_bytes()))
    assert not uses_the_filter()
    assert not [*folder.iterdir()]
    assert cache.check()


@pytest.mark.usefixtures("folder")
def test_without_a_cache_only_long_work_waits_for_the_compiler(monkeypatch):
    monkeypatch.setattr(CacheImpl, "_locator_classes", [])
    assert not uses_the_filter()
    driver.loader.seconds += loading.COMPILE_SECONDS
    assert uses_the_filter()


def test_kernels_compile_on_a_full_disk(monkeypatch, kernels):
    def fail(*_):
        raise OSError("no space left")

    def double(value):
        return 2 * value

    monkeypatch.setattr("numba.core.caching.IndexDataCacheFile.save", fail)
    assert kernels._entry(types.int64)(double)(21) == 42

"""What a fit costs a process, and where it can run."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest

import numeric
from numeric.solvers.filter import driver, loading, store


def run(script):
    command = [sys.executable, "-c", f"import sys, numeric, numpy as np\n{script}"]
    done = subprocess.run(command, text=True, capture_output=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


@pytest.mark.parametrize("n", [10, 10**5])
def test_one_fit_and_its_summary_import_nothing_heavy(n):
    script = f"""
x = np.arange({n}.0)
fit = numeric.fit(x, np.sin(x))
fit.summary(), fit.interval(3)
heavy = "numba llvmlite scipy dask pandas polars matplotlib sympy derive".split()
print([name for name in heavy if name in sys.modules])
"""
    assert run(script) == "[]"


def test_the_coefficients_of_a_small_fit_do_without_flint():
    script = "numeric.fit([0, 1, 3], [1.5, 2, 5], weights=[1, 2, 3]).coef"
    assert run(f"{script}\nprint('flint' in sys.modules)") == "False"


def test_a_loop_of_small_fits_loads_the_filter(monkeypatch):
    monkeypatch.setattr(driver, "loader", loading.Loader())
    fits = [numeric.fit([0, 1, 3], [1, 2, 5]) for _ in range(500)]
    assert fits[0]._certified is None
    assert fits[-1]._certified is not None


def test_several_threads_fit_at_once():
    driver.loader.load()
    data = np.random.default_rng(10).normal(size=(8, 2, 500_000))
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda pair: numeric.fit(*pair).summary(), data))
    assert together == [numeric.fit(*pair).summary() for pair in data]


def test_a_forked_worker_fits_after_its_parent_used_threads():
    script = """
import multiprocessing
numeric.solvers.filter.driver.loader.load()
x, y = np.random.default_rng(0).normal(size=(2, 10**6))
def slope(_):
    return numeric.fit(x, y).coef[1]
first = slope(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map_async(slope, range(2)).get(60) == [first] * 2)
"""
    assert run(script) == "True"


MANY_FITS = """
fits = [numeric.fit([0, 1, 2], [1, 3, 5]) for _ in range(500)]
print({tuple(fit.coef.tolist()) for fit in fits}, fits[-1]._certified is not None)
"""


def test_the_filter_runs_without_numba_once_it_is_compiled():
    assert run("sys.modules['numba'] = None" + MANY_FITS) == "{(1.0, 2.0)} True"


def test_the_exact_sums_answer_where_the_filter_is_switched_off(monkeypatch):
    no_code = "sys.modules['llvmlite'] = sys.modules['ctypes'] = None"
    assert run(no_code + MANY_FITS) == "{(1.0, 2.0)} False"
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    assert run(MANY_FITS) == "{(1.0, 2.0)} False"


def test_a_new_install_compiles_behind_the_script_that_needs_it(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("PYTHONWARNINGS", "error")
    assert run(MANY_FITS + "assert 'numba' not in sys.modules") == "{(1.0, 2.0)} False"
    claim = store.claim_file(tmp_path)
    while claim.exists():  # a compiler that has stopped no longer touches it
        with suppress(FileNotFoundError):
            assert time.time() - claim.stat().st_mtime < 30 * store.SILENCE
        time.sleep(0.5)
    assert run(MANY_FITS) == "{(1.0, 2.0)} True"

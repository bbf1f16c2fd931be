"""Build generated code with the real tools. Each builder gives fit(x, y, w, ridge) -> coefficients.

All three raise ValueError with the cause when the code refuses the data.
"""

import ctypes
import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from runpy import run_path

import numpy as np
import pytest

NODE_DRIVER = """
import * as model from "./fit.mjs";
import { createInterface } from "node:readline";
const revive = (key, value) => typeof value === "string" && key !== "name" ? +value : value;
for await (const line of createInterface({ input: process.stdin })) {
  const { name, args } = JSON.parse(line, revive);
  try { console.log(JSON.stringify({ value: model[name](...args) })); }
  catch (error) { console.log(JSON.stringify({ [error.name]: error.message })); }
}
"""


def program(name):
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("PROVENFIT_NO_SKIPS") else pytest.skip)(
            f"{name} is not installed"
        )
    return path


def _arguments(x, y, w, ridge):
    return [x, y, *([] if w is None else [w]), *([] if ridge is None else [ridge])]


@contextmanager
def build_numpy(source, folder, size):
    (folder / "fit.py").write_text(source, encoding="utf-8")
    fit = run_path(str(folder / "fit.py"))["fit"]
    yield lambda x, y, w=None, ridge=None: list(fit(*_arguments(x, y, w, ridge)))


@contextmanager
def build_c(source, folder, size):
    (folder / "fit.c").write_text(source, encoding="utf-8")
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O2", "-shared", "-fPIC"]
    subprocess.run([program("gcc"), *flags, "fit.c", "-o", "fit.so", "-lm"], cwd=folder, check=True)
    library = ctypes.CDLL(str(folder / "fit.so"))

    def fit(x, y, w=None, ridge=None):
        arrays = [np.array(column, dtype=float) for column in _arguments(x, y, w, None)]
        coef, penalty = np.zeros(size), [] if ridge is None else [ctypes.c_double(ridge)]
        status = library.fit(
            *(a.ctypes for a in arrays), ctypes.c_size_t(len(y)), *penalty, coef.ctypes
        )
        if status:
            raise ValueError(["singular", "not finite", "negative"][status - 1])
        return list(coef)

    yield fit


@contextmanager
def build_js(source, folder, size):
    (folder / "fit.mjs").write_text(source, encoding="utf-8")
    (folder / "driver.mjs").write_text(NODE_DRIVER)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([program("node"), "driver.mjs"], cwd=folder, **pipes) as node:

        def fit(x, y, w=None, ridge=None, name="fit"):
            request = json.dumps({"name": name, "args": _arguments(x, y, w, ridge)})
            print(
                request.replace("NaN", '"NaN"').replace("Infinity", '"Infinity"'),
                file=node.stdin,
                flush=True,
            )
            answer = json.loads(node.stdout.readline(), parse_int=float)
            if "RangeError" in answer:
                raise ValueError(answer["RangeError"])
            return answer["value"]

        yield fit


BUILDERS = {"numpy": build_numpy, "c": build_c, "js": build_js}

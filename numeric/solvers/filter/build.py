"""Compile the kernels into the store: `python -m numeric.solvers.filter.build`."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

import numpy as np
from llvmlite import binding as llvm
from numba import cfunc

from numeric.solvers.filter import ALL, FIT, kernels, store
from numeric.solvers.filter.double import INTEGER

# numba's own wrapper for C would report errors through numba, which will not be loaded.
_ENTRY = """
declare i32 @"{name}"(i64*, i8**, i64, i64)
define i64 @{entry}(i64 %task, i64 %job) {{
  %result = alloca i64
  %error = alloca i8*
  %status = call i32 @"{name}"(i64* %result, i8** %error, i64 %task, i64 %job)
  %value = load i64, i64* %result
  %is_fine = icmp eq i32 %status, 0
  %answer = select i1 %is_fine, i64 %value, i64 -1
  ret i64 %answer
}}
"""


def machine_code() -> bytes:
    """An object file for this processor, which needs only the C library."""
    compiled = cfunc(INTEGER(INTEGER, INTEGER), error_model="numpy", _nrt=False)(kernels.run)
    module = llvm.parse_assembly(compiled.inspect_llvm())
    name = compiled.native_name.removeprefix("cfunc.")
    module.link_in(llvm.parse_assembly(_ENTRY.format(name=name, entry=store.ENTRY)))
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != store.ENTRY:
            value.linkage = "internal"
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        *store.target(), opt=3, reloc="pic", codemodel="small", jit=True
    )
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return bytes(machine.emit_object(module))


def _as_library(code: bytes) -> bytes:
    """The object file as a shared library, if this system can make one that loads."""
    with suppress(OSError, subprocess.SubprocessError), TemporaryDirectory() as folder:
        Path(folder, "kernels.o").write_bytes(code)
        if sys.platform == "linux":
            command = ["cc", "-shared", "-Wl,-z,noexecstack", "kernels.o", "-lm", "-o", "linked"]
            subprocess.run(command, cwd=folder, capture_output=True, check=True)
            store.link(library := Path(folder, "linked").read_bytes())
            return library
    return code


def _check(code: bytes) -> None:
    """Fit a known line, in case some release lays out its objects or its calls in another way."""
    results, columns = (
        np.zeros((1, 7)),
        (np.array([0, 9, 1, 9, 3], np.int32)[::2], np.array([2.0, 2, 9])),
    )
    shape, traits = np.array([1.0, 1, 0, 0]), np.array([[1.0, 0, 0]])
    job = shape, traits, columns, results, np.empty((2, 5, 3)), np.empty((3, 3))
    if store.link(code)(FIT, job) != ALL or results[0, :2].tolist() != [1, 2.5]:
        raise RuntimeError("the compiled kernels do not work here")


def build(folder: Path) -> None:
    done = Event()

    def show_life() -> None:
        while not done.wait(store.SILENCE / 5):
            with suppress(OSError):
                store.claim_file(folder).touch()

    beat = Thread(target=show_life)
    beat.start()
    try:
        _check(code := machine_code())
        _check(code := _as_library(code))
        store.write(folder, code)
    finally:
        done.set()
        beat.join()
    store.claim_file(folder).unlink(missing_ok=True)


if __name__ == "__main__":
    build(store.writable_folder())

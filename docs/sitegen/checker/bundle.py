"""The files that the checker's worker loads: Pyodide, python-flint, and our code with its needs."""

import gzip
import hashlib
import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory

from mkdocs.exceptions import PluginError

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
PYODIDE = ROOT / "node_modules" / "pyodide"
CACHE = ROOT / ".cache" / "checker"
# The wheel must suit the Pyodide of package.json.
FLINT = "python-flint==0.9.0", "--platform=pyemscripten_2026_0_wasm32", "--python-version=3.14"
# These run as pure Python, so the copies that build the site will do.
LIBRARIES = [
    "beautifulsoup4",
    "markdown-it-py",
    "mdit-py-plugins",
    "mdurl",
    "mpmath",
    "pyyaml",
    "soupsieve",
    "sympy",
    "typing-extensions",
]


def _made_once(kind: str, inputs: Iterable[Path], make: Callable[[Path], object]) -> Path:
    """A folder that `make` fills, anew only when an input has changed."""
    digest = hashlib.sha256()
    for path in [*inputs, Path(__file__), HERE / "pack.py", PYODIDE / "package.json"]:
        digest.update(path.name.encode() + path.read_bytes())
    folder = CACHE / f"{kind}-{digest.hexdigest()[:12]}"
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        for stale in CACHE.glob(f"{kind}-*"):
            shutil.rmtree(stale)
        with TemporaryDirectory(dir=CACHE) as scratch:
            (draft := Path(scratch, kind)).mkdir()
            make(draft)
            draft.rename(folder)
    return folder


def _ours() -> dict[str, Path]:
    unused = {"cli", "codegen", "crosschecking", "lean", "models", "theorems"}
    found = (ROOT / "derive").rglob("*.py")
    paths = sorted(path for path in found if path.relative_to(ROOT).parts[1] not in unused)
    return {"marks.py": HERE / "marks.py"} | {p.relative_to(ROOT).as_posix(): p for p in paths}


def _theirs() -> dict[str, Path]:
    """Each library's modules, and its licence."""
    return {
        file.as_posix(): Path(file.locate())
        for name in LIBRARIES
        for file in distribution(name).files or ()
        if file.suffix == ".py" or file.name.startswith(("LICENSE", "METADATA"))
        if not {"..", "tests", "benchmarks"} & set(file.parts)
    }


def _pack(task: str, sources: dict[str, Path], folder: Path) -> None:
    """Run a function of pack.py in Pyodide, which alone can compile for itself."""
    request = json.dumps({"task": task, "sources": sources, "folder": folder}, default=str).encode()
    subprocess.run(["node", HERE / "pack.mjs"], input=request, check=True)


def _download_flint(folder: Path) -> Path:
    options = "--quiet", "--disable-pip-version-check", "--no-deps", "--only-binary=:all:"
    command = [sys.executable, "-m", "pip", "download", *options, *FLINT, "--dest", str(folder)]
    if subprocess.run(command).returncode:
        raise PluginError(f"the checker needs {FLINT[0]} for Pyodide, and pip did not get it")
    return next(folder.glob("*.whl"))


def _make_python(folder: Path) -> None:
    for name in ("pyodide.mjs", "pyodide.asm.mjs", "pyodide-lock.json"):
        shutil.copy(PYODIDE / name, folder)
    # Not every server compresses it, and some would unpack a name that ends in .gz on the way.
    wasm = gzip.compress((PYODIDE / "pyodide.asm.wasm").read_bytes(), mtime=0)
    (folder / "pyodide.asm.wasm.gzipped").write_bytes(wasm)
    with TemporaryDirectory() as scratch:
        flint = {"flint.whl": _download_flint(Path(scratch))}
        _pack("libraries", _ours() | _theirs() | flint, folder)


@cache
def files() -> dict[str, Path]:
    """By their place in the site. A folder's name changes with its content, so none goes stale."""
    if not PYODIDE.is_dir():
        raise PluginError("Pyodide is not installed: run `npm ci`, or build with `make site`")
    versions = [path for name, path in _theirs().items() if name.endswith("METADATA")]
    folders = [
        _made_once("python", versions, _make_python),
        _made_once("derive", _ours().values(), lambda folder: _pack("ours", _ours(), folder)),
    ]
    return {f"assets/checker/{f.name}/{path.name}": path for f in folders for path in f.iterdir()}


def manifest() -> str:
    """For the worker: the address and the size of each file, by its name."""
    entries = {
        path.name: {"url": f"{path.parent.name}/{path.name}", "bytes": path.stat().st_size}
        for path in files().values()
    }
    return json.dumps(entries)


def megabytes() -> float:
    return sum(path.stat().st_size for path in files().values()) / 1e6

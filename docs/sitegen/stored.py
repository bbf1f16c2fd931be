"""Execute a notebook that is kept with its output, and store the result or compare with it."""

import argparse
import sys
from difflib import unified_diff
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient


def printed(notebook: Any) -> list[str]:
    """The lines of text that the cells show. Pixels vary between machines, and are left out."""
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", ()))
    texts = (output.get("text") or output.data.get("text/plain", "") for output in outputs)
    return [line for text in texts for line in text.splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebook", type=Path)
    parser.add_argument("--check", action="store_true", help="compare, and change nothing")
    args = parser.parse_args()
    notebook = nbformat.read(args.notebook, as_version=4)  # type: ignore[no-untyped-call]
    stored = printed(notebook)
    NotebookClient(notebook, record_timing=False, coalesce_streams=True).execute()
    if not args.check:
        nbformat.write(notebook, args.notebook)  # type: ignore[no-untyped-call]
    elif changes := [*unified_diff(stored, printed(notebook), "stored", "now", lineterm="")]:
        sys.exit("\n".join([*changes, f"{args.notebook} is stale: `make hvac` refreshes it"]))


if __name__ == "__main__":
    main()

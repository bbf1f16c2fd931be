"""`provenfit generate`."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--check", action="store_true", help="only compare; exit 1 on a difference")


def run(args: argparse.Namespace) -> int:
    from derive.theorems.generate import drifted

    folder = Path(__file__).parents[2] / "numeric" / "generated"
    changes = drifted(folder)
    for name, source in changes.items():
        if source is None:
            print(f"{folder / name} comes from no theorem: remove it")
        elif args.check:
            print(f"{folder / name} differs from what the theorems give: run provenfit generate")
        else:
            folder.mkdir(exist_ok=True)
            (folder / name).write_text(source, encoding="utf-8", newline="\n")
            print(f"wrote {folder / name}")
    if not changes:
        print(f"{folder} matches the theorems")
    return int(bool(changes) if args.check else None in changes.values())

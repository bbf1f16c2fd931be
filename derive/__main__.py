"""`python -m derive` is the `provenfit` command."""

from derive.cli import main

if __name__ == "__main__":
    raise SystemExit(main())

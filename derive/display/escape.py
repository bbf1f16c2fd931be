"""Make users' text safe to show."""

from unicodedata import category


def printable(text: str) -> str:
    r"""The text on one line, with an escape for each character that a terminal would not print.

    >>> print(printable("β\x1b[2J\n"))
    β\x1b[2J\n
    """
    return "".join(c if c.isprintable() or category(c) == "Zs" else ascii(c)[1:-1] for c in text)

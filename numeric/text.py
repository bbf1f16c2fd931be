"""Make users' text safe to show."""

import re
from decimal import Decimal

# Controls, line breaks, reversals of direction, and what UTF-8 or XML cannot hold.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    r"""The text on one line, with an escape for each character that a terminal or SVG would obey.

    Letters of any script stay as they are, and a second call changes nothing.

    >>> print(printable("Δt\x1b[2J\n(µs)"))
    Δt\x1b[2J\n(µs)
    """
    if text.isprintable():
        return text
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def shown(value: object) -> str:
    """A user's value as a message may quote it: short, and printable."""
    if isinstance(value, int) and value.bit_length() > 200:  # Python refuses to write long ones
        return f"{Decimal(value):.3e}"
    if isinstance(value, str | bytes | int | float | complex | Decimal | None):
        return f"{value!r:.60}"
    return f"a value of type {type(value).__name__}"

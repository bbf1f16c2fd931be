"""The errors that `derive` raises."""


class DeriveError(ValueError):
    """Input that `derive` cannot use. The message names the cause."""

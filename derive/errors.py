"""The errors that `derive` raises."""


class DeriveError(ValueError):
    """Input that `derive` cannot use. The message names the cause."""


class Undecided(DeriveError):
    """The kernel could not prove a claim, which may still be true. The message says why."""


class ShapeError(Undecided):
    """Matrices are added, multiplied or compared although their shapes do not match."""


class ExportError(DeriveError):
    """A theorem cannot be stated in Lean, or a step of its proof cannot be replayed there."""

"""The public address of the chain that `derive.calc` returns."""

from derive.proofs.calc import Chain

__all__ = ["Chain"]

"""Least squares for any model that is linear in its parameters."""

from derive.models.derivation import Derivation as Model
from derive.models.derivation import model

__all__ = ["Model", "model"]

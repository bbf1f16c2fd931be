"""Proofs as users write them: `prove`, `calc`, and the tactics that work out a next line."""

"""Solve large systems by iterative refinement: floats take each step, and integers check it."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat

from numeric.columns import Array, Floats, rational

U = 2.0**-53
WHITE = 2.0**-64  # how far from I a whitened matrix may be


class Refiner:
    """For a Gram matrix G. Its first term is eliminated exactly, which centres the others.

    What is left, with its diagonal scaled to between 1 and 4, is S. If `floor` is positive, it is
    proved to lie below every eigenvalue of S.
    """

    def __init__(self, gram: fmpq_mat) -> None:
        whole, self.denominator = gram.numer_denom()
        column = fmpz_mat([[whole[i, 0]] for i in range(whole.nrows())])
        self.pivot, self.first = int(whole[0, 0]), _objects(column)[1:, 0]
        self.centred = whole * self.pivot - column * column.transpose()  # with a first row of zeros
        entries = _objects(self.centred)[1:, 1:]
        self.units = _units(entries)
        scaled = _scaled(entries, self.units)
        size, self.floor = len(scaled), 0.0
        with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
            self.inverse = np.linalg.inv(scaled)
            shift = float(0.5 / np.linalg.norm(self.inverse))
            # If this succeeds, it has factored a matrix within 8·size²·U of the given one.
            np.linalg.cholesky(scaled - shift * np.eye(size))
            self.floor = shift - 16 * size**2 * U

    def inverse_bounds(self) -> list[fmpq]:
        """Upper bounds on the diagonal of G⁻¹."""
        scale = fmpq(self.pivot * self.denominator) / rational(self.floor)
        reach = sum(
            fmpq(g, self.pivot * u) ** 2 for g, u in zip(self.first, self.units, strict=True)
        )
        first = fmpq(self.denominator, self.pivot) + scale * reach
        return [first, *(scale / unit**2 for unit in self.units)]

    def approach(self, right: fmpq_mat) -> Iterator[tuple[list[fmpq], list[fmpq]]]:
        """Ever closer solutions of G·β = right, each with a bound on the error of each entry."""
        whole, denominator = (right * self.denominator).numer_denom()
        top, *rest = _objects(whole)[:, 0]
        # With z = units·β, the rest of the system is S·z = residual / units.
        residual = np.array(rest, object) * self.pivot - self.first * top
        longest = max(self.units)
        gains = longest // self.units
        found, unit = np.zeros(len(residual), object), fmpq(1) / denominator
        while True:
            scaled = residual * gains
            bits = max(abs(value) for value in scaled).bit_length()
            step = np.rint(np.ldexp(self.inverse @ (scaled / (1 << bits)).astype(float), 52))
            # The step is in units of 2^(bits − 52) / longest²; lengthen the integers to hold it.
            spare = 2 * (longest.bit_length() - 1) + 52 - bits
            if spare > 0:
                found, residual, unit = found << spare, residual << spare, unit / 2**spare
            change = np.array([*map(int, step)], object) * gains << max(-spare, 0)
            found = found + change
            residual = (
                residual - _objects(self.centred * fmpz_mat([[v] for v in (0, *change)]))[1:, 0]
            )
            length = sum(abs(value) for value in residual * gains)
            error = unit * length / (longest * rational(self.floor))
            slopes, errors = found * unit, [error / each for each in self.units]
            first = (fmpq(top) / denominator - self.first.dot(found) * unit) / self.pivot
            yield [first, *slopes], [np.abs(self.first).dot(errors) / self.pivot, *errors]


def whitener(gram: fmpq_mat) -> fmpq_mat:
    """A lower triangular W for which W·G·Wᵀ is within WHITE of I; G is positive definite.

    Each round whitens in floats what the last one left, and so mends some 30 bits of conditioning.
    """
    size = gram.nrows()
    matrix, denominator = gram.numer_denom()
    identity = np.eye(size, dtype=object)
    factors: list[tuple[fmpz_mat, int]] = []
    while True:
        entries = _objects(matrix)
        if max(np.abs(entries.diagonal())) < 2 * denominator:
            excess = ((entries - identity * int(denominator)) / int(denominator)).astype(float)
            if np.linalg.norm(excess) ** 2 < WHITE / 16:  # a last step leaves about its square
                step = np.tril(excess) - np.diag(excess.diagonal() / 2)
                result = fmpq_mat(fmpz_mat(((identity << 90) - _fixed(step, 90)).tolist())) / 2**90
                for factor, scale in reversed(factors):
                    result = result * factor / scale
                return result
        units = _units(entries)
        # Half of the denominator's bits go into the step exactly, and what is left as a float.
        half = (denominator.bit_length() - 1) // 2
        rest = (int(denominator) / 4**half) ** 0.5
        step = _inverse_root(_scaled(entries, units)) * rest
        longest = max(units)
        factor = fmpz_mat((_fixed(step, 52) * (longest // units) << half).tolist())
        factors.append((factor, longest << 52))
        matrix = factor * matrix * factor.transpose()
        denominator *= (longest << 52) ** 2


def _inverse_root(scaled: Floats) -> Floats:
    """Of Cholesky's factor. A matrix that floats cannot factor well has its diagonal raised."""
    lift = 16 * len(scaled) ** 2 * U
    inverse = np.linalg.inv(np.linalg.cholesky(scaled + lift * np.eye(len(scaled))))
    if np.linalg.norm(inverse) ** 2 * lift < 0.1:
        inverse = np.linalg.inv(np.linalg.cholesky(scaled))
    return np.tril(inverse)


def _objects(matrix: fmpz_mat) -> Array:
    return np.array([*map(int, matrix.entries())], object).reshape(matrix.nrows(), -1)


def _units(entries: Array) -> Array:
    """The power of two just below the root of each diagonal entry."""
    return np.array([1 << max(v.bit_length() - 1, 0) // 2 for v in entries.diagonal()], object)


def _scaled(entries: Array, units: Array) -> Floats:
    scaled: Floats = (entries / np.outer(units, units)).astype(np.float64)
    return scaled


def _fixed(values: Floats, bits: int) -> Array:
    return np.array([*map(int, np.ldexp(values, bits).flat)], object).reshape(values.shape)

"""Array types, and the blocks of features over which every large step is summed."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

FLOAT_TYPES = [np.float64, np.float32]
_BLOCK_CELLS = 2**21


def feature_blocks(n_features: int, n_rows: int) -> Iterator[slice]:
    """Cut the features into slices of about 16 MB. The cuts do not depend on the thread count."""
    width = max(_BLOCK_CELLS // max(n_rows, 1), 64)
    for start in range(0, n_features, width):
        yield slice(start, min(start + width, n_features))


def column_scaling(X: Floats) -> tuple[Floats, Floats]:
    """Return each column's mean and standard deviation (divisor n; exactly 0 if constant)."""
    mean, sd = np.empty((2, X.shape[1]))
    for block in feature_blocks(X.shape[1], len(X)):
        values = X[:, block].astype(np.float64)
        varies = np.ptp(values, axis=0) > 1e-12 * np.abs(values[0])
        mean[block] = values.mean(axis=0)
        sd[block] = np.where(varies, values.std(axis=0), 0.0)
    return mean, sd


class Standardised:
    """A samples x features matrix, seen centred and scaled one block at a time without a copy.

    A feature whose ``sd`` is 0 reads as 0.
    """

    def __init__(self, X: Floats, scaling: tuple[Floats, Floats] | None = None) -> None:
        self.X = X
        self.mean, self.sd = column_scaling(X) if scaling is None else scaling
        self.inverse_sd = np.divide(1, self.sd, out=np.zeros_like(self.sd), where=self.sd > 0)
        self.shape = X.shape

    def __getitem__(self, features: slice | Ints) -> Floats:
        values = self.X[:, features] - self.mean[features]
        values *= self.inverse_sd[features]
        return values

    def blocks(self) -> Iterator[slice]:
        return feature_blocks(self.shape[1], self.shape[0])

    def squared_lengths(self) -> Floats:
        """Each sample's squared distance from the centre."""
        return np.sum([np.square(self[block]).sum(axis=1) for block in self.blocks()], axis=0)

    def select(self, features: Ints) -> "Standardised":
        return Standardised(self.X[:, features], (self.mean[features], self.sd[features]))

    def like(self, X: Floats) -> "Standardised":
        """View other samples through the same means and deviations."""
        return Standardised(X, (self.mean, self.sd))

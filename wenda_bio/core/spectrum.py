"""The one eigendecomposition from which every feature model follows."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.linalg.blas import dsyrk

from wenda_bio.core.arrays import Floats, Standardised


@dataclass(frozen=True)
class Spectrum:
    """``X = U diag(sqrt(eigenvalues)) V``, without the directions that have no variance."""

    eigenvalues: Floats
    vectors: Floats
    """Whichever is smaller: U (samples x rank) if the matrix is wide, or V' (features x rank)."""
    degrees_of_freedom: int
    """The directions among samples that count as data: not the mean, nor repeated samples."""

    @classmethod
    def of(cls, X: Standardised) -> "Spectrum":
        n, p = X.shape
        if _is_wide(X):
            gram = np.zeros((n, n), order="F")
            for block in X.blocks():
                gram = dsyrk(1.0, X[block].T, beta=1.0, c=gram, trans=1, lower=1, overwrite_c=1)
        else:
            gram = dsyrk(1.0, X[:].T, lower=1)
        values, vectors = eigh(gram, driver="evd", overwrite_a=True, check_finite=False)
        keep = values > values[-1] * max(n, p) * np.finfo(float).eps
        rank, distinct = int(keep.sum()), len({hash(row.tobytes()) for row in X.X})
        # With enough features to fill every direction, an empty one is a tie between samples.
        freedom = rank if np.count_nonzero(X.sd) >= distinct - 1 else distinct - 1
        return cls(values[keep], np.ascontiguousarray(vectors[:, keep]), freedom)

    def loadings(self, X: Standardised, block: slice) -> Floats:
        """The rows of V' for a block of features: features x rank."""
        if not _is_wide(X):
            return self.vectors[block]
        loadings = X[block].T @ self.vectors
        loadings /= np.sqrt(self.eigenvalues)
        return loadings

    def scores(self, X: Standardised, T: Standardised) -> Floats:
        """``T V'``, the coordinates of other samples: samples x rank."""
        if not _is_wide(X):
            return T[:] @ self.vectors
        products = np.zeros((T.shape[0], X.shape[0]))
        for block in X.blocks():
            products += T[block] @ X[block].T
        return products @ self.vectors / np.sqrt(self.eigenvalues)


def _is_wide(X: Standardised) -> bool:
    return X.shape[1] >= X.shape[0]

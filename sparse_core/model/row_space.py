"""An orthonormal basis for the rows of a wide matrix, kept as reflections because forming it is slow."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from sparse_core.arrays import Matrix
from sparse_core.blas import limit_blas_threads

_BLOCK = 32


@dataclass(frozen=True)
class RowSpace:
    reflections: Matrix
    factors: Matrix

    @classmethod
    @limit_blas_threads(keep_numpy=True)
    def of(cls, wide: Matrix) -> RowSpace:
        reflections, factors, _ = lapack.dgeqrt(min(_BLOCK, len(wide)), wide.T)
        return cls(reflections, factors)

    @property
    def rows(self) -> Matrix:
        """The matrix's own rows, in this basis."""
        rows = np.triu(self.reflections[: self.reflections.shape[1]]).T
        # Past the rank there is only rounding, which a fit at λ = 0 would scale up and use.
        sizes = np.abs(rows).max(axis=0)
        rows[:, sizes <= 1e-13 * sizes.max()] = 0.0
        return rows

    @limit_blas_threads(keep_numpy=True)
    def expand(self, coordinates: Matrix) -> Matrix:
        """The long vectors that have these coordinates, one a row."""
        padded = np.zeros((len(coordinates), len(self.reflections)))
        padded[:, : coordinates.shape[1]] = coordinates
        return lapack.dgemqrt(self.reflections, self.factors, padded.T, overwrite_c=True)[0].T

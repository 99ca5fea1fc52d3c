"""Decide whether a solution that fits the measurements is evidence of a sparse signal."""

import numpy as np
from scipy.linalg import lapack
from scipy.special import betainc, gammaln

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.blas import limit_blas_threads

# A column whose component outside a span is relatively smaller than this lies in the span.
_SPAN_TOLERANCE = 1e-9


@limit_blas_threads(keep_numpy=True)
def _has_substitute_column(X: Matrix, support: Indices) -> bool:
    """Whether an unused column lies in the span of the support, so that it could replace a used one."""
    probes = np.random.default_rng(0).standard_normal((len(X), 2))
    used = X.take(support, axis=1)
    factor, is_singular = lapack.dpotrf(used.T @ used)
    if is_singular:
        return True
    # The second projection removes the rounding error of the normal equations.
    for _ in range(2):
        probes -= used @ lapack.dpotrs(factor, used.T @ probes)[0]
    norms = np.sqrt(np.einsum("ij,ij->j", X, X))
    is_spanned = np.abs(probes.T @ X).max(axis=0) < _SPAN_TOLERANCE * norms
    is_spanned[support] = False
    return bool(is_spanned.any())


def _is_chance_fit(shape: tuple[int, ...], size: int, relative_noise: float) -> bool:
    """Whether, on average, some support of this `size` fits an arbitrary y within `relative_noise`."""
    row_count, column_count = shape
    probability = betainc((row_count - size) / 2, size / 2, relative_noise**2)
    log_support_count = gammaln(column_count + 1) - gammaln(size + 1) - gammaln(column_count - size + 1)
    return bool(probability > 0 and np.log(probability) + log_support_count > 0)


def check_identifiability(X: Matrix, coef: Vector, relative_noise: float) -> tuple[str, ...]:
    """Return the reason, if there is one, why `coef` should not be taken for the sparse truth.

    `relative_noise` is the bound on the residual over ‖y‖.
    """
    (row_count, column_count), support = X.shape, np.flatnonzero(coef)
    if not len(support) or len(support) == column_count <= row_count:
        return ()
    if len(support) >= row_count:
        cause = "that many can fit any measurements"
    elif relative_noise and _is_chance_fit(X.shape, len(support), relative_noise):
        cause = "at this noise bound that many can fit arbitrary measurements"
    elif _has_substitute_column(X, support):
        cause = "other columns of X could replace some of those used"
    else:
        return ()
    counts = f"{len(support):,} non-zero{'s' * (len(support) > 1)} from {row_count:,}"
    return (
        f"This solution cannot be trusted as the sparse signal: it has {counts} "
        f"measurement{'s' * (row_count > 1)}, and {cause}. Take more measurements.",
    )

"""Looking for the support directly: greedily, or through every one."""

import math
from decimal import Decimal

import numpy as np

from sparse_core.arrays import Matrix, Vector
from sparse_core.cancellation import checkpoint
from sparse_core.errors import InputError
from sparse_core.kernels.pursuit import run_matching_pursuit, search_supports
from sparse_core.parallel import Progress

# A residual this small beside ‖y‖ is rounding error.
EXACT = 1e-10
# Supports times rows: the multiplications that an L0 search may spend.
_L0_BUDGET = 600_000_000


def _normalise_atoms(X: Matrix) -> tuple[Matrix, Vector]:
    lengths = np.linalg.norm(X, axis=0)
    lengths[lengths == 0] = 1
    return np.ascontiguousarray((X / lengths).T), lengths


def _compute_residual_bound(y: Vector, noise: float) -> float:
    return float(noise + EXACT * np.linalg.norm(y))


def solve_orthogonal_matching_pursuit(X: Matrix, y: Vector, noise: float, nonnegative: bool) -> Vector:
    atoms, lengths = _normalise_atoms(X)
    coef = run_matching_pursuit(atoms, y, _compute_residual_bound(y, noise), nonnegative)
    checkpoint()
    return coef / lengths


def count_supports(columns: int, sparsity: int) -> int:
    """How many supports hold from 1 to `sparsity` of the columns."""
    total, of_size = 0, 1
    for size in range(1, min(sparsity, columns) + 1):
        of_size = of_size * (columns - size + 1) // size
        total += of_size
    return total


def get_max_support_count(rows: int) -> int:
    """The most supports that an L0 search accepts."""
    return _L0_BUDGET // max(rows, 24)


def count_text(count: int) -> str:
    return f"{count:,}" if count < 10**9 else f"{Decimal(count):.1e}"


def _require_feasible(X: Matrix, sparsity: int, lead: str) -> None:
    count, limit = count_supports(X.shape[1], sparsity), get_max_support_count(len(X))
    if count > limit:
        raise InputError(
            f"{lead} search up to {sparsity} non-zeros faces {count_text(count)} supports, "
            f"over the limit of {count_text(limit)}. Use basis pursuit, or fewer unknowns."
        )


def find_sparsest_solution(
    X: Matrix, y: Vector, noise: float, nonnegative: bool, sparsity: int | None, progress: Progress | None
) -> Vector:
    """Ikeda's (1): try every support of size 1, then 2, and so on. With noise, a size's best fit wins."""
    rows, columns = X.shape
    largest = min(rows, columns, columns if sparsity is None else sparsity)
    if sparsity is not None:
        _require_feasible(X, largest, "An L0")
    atoms, lengths = _normalise_atoms(X)
    coef, bound = np.zeros(columns), _compute_residual_bound(y, noise)
    tried, total = 0, min(count_supports(columns, largest), get_max_support_count(rows))
    for size in range(1, largest + 1):
        _require_feasible(X, size, f"No solution has under {size} non-zeros, and an L0")
        for first in range(columns - size + 1):
            bound = search_supports(atoms, y, size, first, bound, nonnegative, coef)
            if bound < _compute_residual_bound(y, 0):
                break
            tried += math.comb(columns - first - 1, size - 1)
            if progress:
                progress(tried / total)
        if coef.any():
            return coef / lengths
    raise InputError(f"No solution has {largest} non-zeros or fewer. Allow more, or allow noise.")

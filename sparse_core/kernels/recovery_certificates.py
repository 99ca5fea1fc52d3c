"""Prove that basis pursuit will or will not recover a known signal β, without running it.

With S the support of β and s its signs, β is the only minimiser of ‖·‖₁ on its line of solutions if X_S has
full rank and some w in the row space of X has w_S = s and |w| < 1 elsewhere (a dual certificate). It is no
minimiser if some h with Xh = 0 has s·h_S > ‖h‖₁ off S, since the norm then falls along −h.
Douglas-Rachford iteration between the row space and that box converges to a w, or diverges along an h.
"""

import numpy as np

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.kernels.cholesky import add_multiple, dot
from sparse_core.kernels.jit import kernel, lean_kernel
from sparse_core.kernels.orthogonal import assign, extend_basis
from sparse_core.kernels.polling import INTERRUPTED, poll, read_tick

FAILURE, SUCCESS, UNDECIDED = 0, 1, 2
# Far above rounding error, so that a verdict is a proof.
_MARGIN = 1e-6
# Aiming inside the box gives a strict certificate after finitely many steps.
_AIM = 0.99


@kernel
def compute_row_basis(X: Matrix) -> Matrix:
    """Orthonormal rows that span those of X."""
    basis, triangle, rank = np.empty(X.shape), np.empty((len(X), len(X))), int(np.int64(0))
    tick = read_tick()
    for i in range(len(X)):
        tick = poll(tick)
        if tick == INTERRUPTED:
            break
        rank += extend_basis(basis, triangle, rank, X[i])
    return basis[:rank]


@lean_kernel
def _is_dual_feasible(w: Vector, signs: Vector, nonnegative: bool) -> bool:
    outside = 0
    for j in range(len(w)):
        outside += (signs[j] == 0) & ((w[j] if nonnegative else abs(w[j])) > 1 - _MARGIN)
    return outside == 0


@lean_kernel
def _is_descent_direction(point: Vector, projection: Vector, signs: Vector) -> bool:
    """Whether ‖·‖₁ falls along −h, for h = point − projection."""
    fall = length = 0.0
    for j in range(len(point)):
        h = point[j] - projection[j]
        fall += signs[j] * h - (1 - abs(signs[j])) * abs(h)
        length += abs(point[j])
    return fall > _MARGIN * length


@kernel
def _project_onto_signs(
    w: Vector, signs: Vector, support: Indices, rows: Matrix, basis: Matrix, triangle: Matrix
) -> None:
    """Make the least change within the row space that gives w_S = s, from the QR factors of rows[:, S]."""
    solved, change = np.empty(len(support)), np.zeros(len(rows))
    for i in range(len(support)):
        shortfall = signs[support[i]] - w[support[i]]
        solved[i] = (shortfall - dot(solved, triangle[i], i)) / triangle[i, i]
        add_multiple(change, solved[i], basis[i], len(change))
    for i in range(len(rows)):
        add_multiple(w, change[i], rows[i], len(w))


@kernel
def _certify_signal(
    rows: Matrix, columns: Matrix, signal: Vector, radius: float, nonnegative: bool, steps: int
) -> int:
    rank, count = rows.shape
    # Within `radius` of β only the larger entries are sure to keep their signs, so h must descend for those.
    signs, support, size, exactly_sparse = np.zeros(count), np.empty(count, np.int64), 0, True
    for j in range(count):
        if abs(signal[j]) > radius:
            signs[j], support[size] = np.sign(signal[j]), j
            size += 1
        elif signal[j] != 0:
            exactly_sparse = False
    basis, triangle, factorised = np.empty((size, rank)), np.empty((size, size)), False
    state, boxed, point, w = np.zeros(count), np.empty(count), np.empty(count), np.empty(count)
    floor = -np.inf if nonnegative else -_AIM
    tick = read_tick()
    for _ in range(steps):
        tick = poll(tick)
        if tick == INTERRUPTED:
            break
        for j in range(count):
            boxed[j] = signs[j] if signs[j] != 0 else min(max(state[j], floor), _AIM)
            point[j] = 2 * boxed[j] - state[j]
            w[j] = 0.0
        for i in range(rank):
            add_multiple(w, dot(point, rows[i], len(w)), rows[i], len(w))
        # Under β ≥ 0 a descent must also stay feasible, which an iterate does not show.
        if not nonnegative and _is_descent_direction(point, w, signs):
            return FAILURE
        for j in range(count):
            state[j] += w[j] - boxed[j]
        if exactly_sparse and _is_dual_feasible(w, signs, nonnegative):
            for i in range(0 if factorised else size):
                tick = poll(tick)
                if tick == INTERRUPTED:
                    return UNDECIDED
                if not extend_basis(basis, triangle, i, columns[support[i]]) or triangle[i, i] < _MARGIN:
                    return UNDECIDED
            factorised = True
            assign(point, 1.0, w)
            _project_onto_signs(point, signs, support[:size], rows, basis, triangle)
            if _is_dual_feasible(point, signs, nonnegative):
                return SUCCESS
    return UNDECIDED


@kernel
def certify_recovery(X: Matrix, signals: Matrix, tolerance: float, nonnegative: bool) -> Indices:
    """For each signal, whether basis pursuit comes within the relative `tolerance` of it."""
    tick = read_tick()
    rows = compute_row_basis(X)
    columns = np.ascontiguousarray(rows.T)
    found = np.empty(len(signals), np.int64)
    for i in range(len(signals)):
        tick = poll(tick)
        if tick == INTERRUPTED:
            break
        radius = tolerance * np.sqrt(dot(signals[i], signals[i], X.shape[1]))
        found[i] = _certify_signal(rows, columns, signals[i], radius, nonnegative, 40 if nonnegative else 150)
    return found

"""Prove that a likelihood has no maximum, by finding a direction of recession (Albert and Anderson 1984).

Along such a direction no row's likelihood falls and some row's rises. It solves a linear programme with a
constraint for each row, of which only the violated ones are handed to the solver.
"""

import numpy as np

from sparse_core.arrays import Mask, Matrix
from sparse_core.cancellation import checkpoint
from sparse_core.model.problem import Problem

# With rows of unit norm and a direction in [-1, 1], smaller margins are rounding error.
_MARGIN_TOLERANCE = 1e-12
# A proof must improve some row by far more than that.
_MIN_GAIN = 1e-7


def _find_dominant_outputs(problem: Problem) -> Mask:
    """For each row, the outputs whose linear predictor must stay the largest.

    A single output is compared with a constant zero, which comes first.
    """
    low, high = problem.family.bounds
    if problem.outputs > 1:
        return problem.response > low
    return np.column_stack([problem.response < high, problem.response > low])


def _precondition(block: Matrix, has_intercept: bool) -> Matrix:
    """Rescale robustly, so that one outlier does not shrink the other rows below the solver's tolerance."""
    centred = block - np.median(block, axis=0) if has_intercept else block
    scales = [np.median(column[column > 0]) if column.any() else 1.0 for column in np.abs(centred).T]
    rows = np.column_stack([np.ones((len(block), int(has_intercept))), centred / scales])
    norms = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(norms > 0, norms, 1.0)


def has_recession_direction(problem: Problem, block: Matrix, eta: Matrix) -> bool:
    """Whether separation by `block` and the intercept is proved. `eta` is a fit's η, less the offset."""
    from scipy.optimize import linprog

    dominant = _find_dominant_outputs(problem)
    output_count = dominant.shape[1]
    eta = eta if problem.outputs > 1 else np.column_stack([np.zeros(len(eta)), eta])
    fitted_margins = np.where(dominant, eta, np.inf).min(axis=1) - np.where(dominant, -np.inf, eta).max(
        axis=1
    )
    if (dominant.sum(axis=1) == 1).all() and fitted_margins.min() > 1:
        return True

    rows = _precondition(block, problem.intercept)
    total_margin = ((output_count * dominant - dominant.sum(axis=1, keepdims=True)).T @ rows).ravel()
    # Only differences between outputs matter, so the first is fixed at zero.
    bounds = [(0, 0)] * rows.shape[1] + [(-1, 1)] * (len(total_margin) - rows.shape[1])
    constraints, identity = np.empty((0, len(total_margin))), np.eye(output_count)
    while True:
        checkpoint()
        result = linprog(
            -total_margin,
            constraints,
            np.zeros(len(constraints)),
            bounds=bounds,
            options={"primal_feasibility_tolerance": 1e-10},
        )
        if not result.success or (constraints @ result.x).max(initial=0.0) > _MARGIN_TOLERANCE:
            return False
        change = rows @ result.x.reshape(output_count, -1).T
        weakest, strongest = np.where(dominant, change, np.inf).argmin(axis=1), change.argmax(axis=1)
        violations = change.max(axis=1) - change[np.arange(len(rows)), weakest]
        violated = np.flatnonzero(violations > 2 * _MARGIN_TOLERANCE)
        if not len(violated):
            return bool(np.ptp(change, axis=1).max() > _MIN_GAIN)
        added = violated[np.argsort(-violations[violated])[: 2 * len(total_margin)]]
        contrasts = identity[strongest[added]] - identity[weakest[added]]
        new_constraints = contrasts[:, :, None] * rows[added, None]
        constraints = np.vstack([constraints, new_constraints.reshape(len(added), -1)])

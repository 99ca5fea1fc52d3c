"""How far from optimal a solution can be.

With a dual point θ, correlations c = Xᵀθ and a factor s that makes sθ feasible, the duality gap is the sum of
two Fenchel-Young gaps: the loss's, and the penalty's P(β) + P*(sc) − s·cᵀβ. For a norm, P* is zero.
"""

import numpy as np

from sparse_core.arrays import Matrix, Vector
from sparse_core.kernels import radial
from sparse_core.model.forms import Blocks, Form
from sparse_core.solvers.points import CandidateSolutions

TOLERANCE = 1e-8


def certify(part: Form, trial: CandidateSolutions, slopes: Matrix, outside: Vector, scale: float) -> Vector:
    """Each row's gap over `scale`, or its stationarity residual if the penalty is not convex.

    `slopes` are the correlations of the working set, and `outside` the largest entry λ of all other units.
    """
    lambdas, coef = trial.lambdas, trial.coef
    if isinstance(part, Blocks) and part.curvatures is not None:
        moves = radial.compute_fixed_point_residuals(
            part.kind, part.shape, part.weights, part.curvatures, lambdas, coef, slopes
        )
        return moves / np.sqrt(2 * scale)
    aligned = np.vecdot(slopes, coef)
    if isinstance(part, Blocks) and part.ridge:
        strengths = np.outer(lambdas, part.weights)
        excess = np.maximum(np.abs(slopes) - part.shape * strengths, 0.0)
        conjugate = (excess * excess / strengths).sum(axis=1) / (2 * part.ridge)
        factor, penalty_gap = np.ones(len(lambdas)), conjugate - aligned
    else:
        needed = np.maximum(part.dual_norm(slopes, lambdas, trial.multipliers), outside)
        factor = np.divide(lambdas, needed, out=np.ones(len(lambdas)), where=needed > lambdas)
        penalty_gap = -factor * aligned
    return np.maximum(trial.loss_gap(factor) + part.value(coef, lambdas) + penalty_gap, 0.0) / scale

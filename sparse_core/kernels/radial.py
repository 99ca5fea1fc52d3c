"""Penalties ρ(t) on the size t of a coefficient or group, chosen by an integer so that kernels cache."""

import numpy as np

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.kernels.jit import kernel, lean_kernel

# `shape` is the elastic net's α, or γ for MCP and SCAD.
ELASTIC, MINIMAX, CLIPPED, HALF = 0, 1, 2, 3


@lean_kernel
def radial(kind: int, shape: float, lam: float, t: float) -> tuple[float, float, float]:
    """ρ(t), ρ′(t) and ρ″(t)."""
    if kind == ELASTIC:
        ridge = lam * (1 - shape)
        return lam * shape * t + ridge * t * t / 2, lam * shape + ridge * t, ridge
    if kind == HALF:
        root = np.sqrt(t)
        return lam * root, lam / (2 * root), -lam / (4 * t * root)
    if kind == MINIMAX:
        if t < shape * lam:
            return lam * t - t * t / (2 * shape), lam - t / shape, -1 / shape
        return shape * lam * lam / 2, 0.0, 0.0
    if t <= lam:
        return lam * t, lam, 0.0
    if t < shape * lam:
        bend = 1 / (shape - 1)
        return lam * t - bend * (t - lam) ** 2 / 2, bend * (shape * lam - t), -bend
    return (shape + 1) * lam * lam / 2, 0.0, 0.0


@lean_kernel
def is_below_threshold(kind: int, shape: float, lam: float, pull: float, curvature: float) -> bool:
    """Whether a correlation of size `pull` is within the threshold."""
    if kind == HALF:
        return (pull / lam) ** 2 * pull <= 1.5**3 * curvature or pull == 0.0
    return pull <= (lam * shape if kind == ELASTIC else lam)


@lean_kernel
def shrink(kind: int, shape: float, lam: float, pull: float, curvature: float) -> float:
    """The t ≥ 0 that minimises curvature·t²/2 − pull·t + ρ(t)."""
    if kind == ELASTIC:
        return max(pull - lam * shape, 0.0) / (curvature + lam * (1 - shape))
    free = pull / curvature
    if kind == HALF:
        if is_below_threshold(kind, shape, lam, pull, curvature):
            return 0.0
        # √t solves a cubic. Newton's method falls to that root several times sooner than its closed form.
        root, constant, step = np.sqrt(free), lam / (2 * curvature), np.inf
        while step > 1e-8 * root:
            step = (root * (root * root - free) + constant) / (3 * root * root - free)
            root -= step
        return root * root
    bend = 1 / shape if kind == MINIMAX else 1 / (shape - 1)
    corner = 0.0 if kind == MINIMAX else lam
    near = min(max((pull - lam) / curvature, 0.0), corner)
    if curvature > bend:
        if free >= shape * lam:
            return free
        return max((pull - bend * shape * lam) / (curvature - bend), corner) if near == corner else near
    # The middle piece is concave, so the minimum lies in one of the outer two.
    far = max(free, shape * lam)
    saving = (far - near) * (pull - curvature * (far + near) / 2)
    return far if saving > radial(kind, shape, lam, far)[0] - lam * near else near


@lean_kernel
def minimise_coordinate(
    kind: int, shape: float, lam: float, value: float, slope: float, curvature: float
) -> float:
    """Where exact minimisation takes one coefficient whose correlation is `slope`."""
    if curvature <= 0.0 or (value == 0.0 and is_below_threshold(kind, shape, lam, abs(slope), curvature)):
        return 0.0
    pull = slope + curvature * value
    size = shrink(kind, shape, lam, abs(pull), curvature)
    return size if pull > 0 or size == 0.0 else -size


@lean_kernel
def compute_block_norm(values: Vector, start: int, stop: int) -> float:
    if stop - start == 1:
        return abs(values[start])
    total = 0.0
    for i in range(start, stop):
        total += values[i] * values[i]
    return np.sqrt(total)


@lean_kernel
def group_norm(coef: Vector, starts: Indices, weights: Vector) -> float:
    """Σ w_g‖β_g‖"""
    total = 0.0
    for block in range(len(weights)):
        total += weights[block] * compute_block_norm(coef, starts[block], starts[block + 1])
    return total


@kernel
def compute_block_penalties(
    kind: int, shape: float, starts: Indices, weights: Vector, lambdas: Vector, coef: Matrix
) -> Vector:
    """Σ ρ(‖β_g‖) for each row of `coef`, with λ·w_g for λ in block g."""
    totals = np.zeros(len(lambdas))
    for row in range(len(lambdas)):
        for block in range(len(weights)):
            t = compute_block_norm(coef[row], starts[block], starts[block + 1])
            if t > 0.0:
                totals[row] += radial(kind, shape, lambdas[row] * weights[block], t)[0]
    return totals


@kernel
def compute_fixed_point_residuals(
    kind: int,
    shape: float,
    weights: Vector,
    curvatures: Vector,
    lambdas: Vector,
    coef: Matrix,
    slopes: Matrix,
) -> Vector:
    """For each row, the most that minimising over one coefficient would move the fitted values."""
    worst = np.zeros(len(lambdas))
    for row in range(len(lambdas)):
        for j in range(len(weights)):
            lam = lambdas[row] * weights[j]
            best = minimise_coordinate(kind, shape, lam, coef[row, j], slopes[row, j], curvatures[j])
            worst[row] = max(worst[row], abs(best - coef[row, j]) * np.sqrt(curvatures[j]))
    return worst

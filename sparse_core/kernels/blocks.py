"""Minimise ½βᵀHβ − bᵀβ + Σ ρ(‖β_g‖) over contiguous blocks g.

A sweep of coordinate descent finds which blocks are non-zero, and Newton steps on those finish the job
however correlated the columns are. `slopes` is always b − Hβ.
"""

import numpy as np

from sparse_core.arrays import Matrix, Vector
from sparse_core.kernels.block_newton import Factor, Model, take_newton_step, update_factor
from sparse_core.kernels.cholesky import (
    add_multiple,
    compute_extrapolation,
    copy,
    count_nonzeros,
    dot,
    extend,
    move_to,
    solve,
    solve_lower,
)
from sparse_core.kernels.jit import kernel, lean_kernel
from sparse_core.kernels.polling import INTERRUPTED, poll, read_tick
from sparse_core.kernels.radial import (
    ELASTIC,
    HALF,
    compute_block_norm,
    group_norm,
    minimise_coordinate,
    radial,
    shrink,
)

_MAX_ROUNDS, _MAX_EXCHANGES = 2000, 20
_LARGE_SUPPORT, _SWEEPS_A_COEFFICIENT = 60, 0.3
# Over-relaxed sweeps go this much too far, and hand over once no slope moves by this share of λ.
_OVERSHOOT, _HANDOVER = 0.6, 1e-3
# A trial costs about the size times the square of the support. This much is spent at each λ.
_EXCHANGE_BUDGET, _DETOUR_BUDGET = 6_000_000, 30_000_000
_DETOUR = 1.6


@lean_kernel
def _sweep(model: Model, lam: float, coef: Vector, slopes: Vector, work: Vector, settled: float) -> None:
    """Coordinate descent, which leaves moves below the share `settled` to the Newton step."""
    hessian, kind, shape, starts, weights = model
    for block in range(len(weights)):
        start, stop, strength = starts[block], starts[block + 1], lam * weights[block]
        if stop - start == 1:
            work[start] = minimise_coordinate(
                kind, shape, strength, coef[start], slopes[start], hessian[start, start]
            )
        else:
            # Zero if that is optimal; otherwise a proximal step under Gershgorin's bound on the curvature.
            bound = 0.0
            for i in range(start, stop):
                work[i], spread = slopes[i], 0.0
                for j in range(start, stop):
                    work[i] += hessian[i, j] * coef[j]
                    spread += abs(hessian[i, j])
                bound = max(bound, spread)
            ratio = 0.0
            if compute_block_norm(work, start, stop) > strength:
                for i in range(start, stop):
                    work[i] = slopes[i] + bound * coef[i]
                pull = compute_block_norm(work, start, stop)
                ratio = shrink(kind, shape, strength, pull, bound) / pull if pull > 0.0 else 0.0
            for i in range(start, stop):
                work[i] = ratio * work[i] if ratio else 0.0
        for i in range(start, stop):
            if work[i] != coef[i] and (work[i] == 0.0 or abs(work[i] - coef[i]) > settled * abs(coef[i])):
                add_multiple(slopes, coef[i] - work[i], hessian[i], len(coef))
                coef[i] = work[i]


@lean_kernel
def _sweep_overrelaxed(model: Model, lam: float, coef: Vector, slopes: Vector) -> float:
    """A sweep of successive over-relaxation on single coefficients. Returns the largest change of a slope."""
    hessian, kind, shape, _, weights = model
    largest = 0.0
    for i in range(len(coef)):
        best = minimise_coordinate(kind, shape, lam * weights[i], coef[i], slopes[i], hessian[i, i])
        if best != coef[i]:
            beyond = best + _OVERSHOOT * (best - coef[i])
            best = beyond if beyond * coef[i] > 0.0 and best * coef[i] > 0.0 else best
            largest = max(largest, abs(best - coef[i]) * hessian[i, i])
            add_multiple(slopes, coef[i] - best, hessian[i], len(coef))
            coef[i] = best
    return largest


@lean_kernel
def _is_optimal(
    model: Model, lam: float, coef: Vector, slopes: Vector, tolerance: float, scale: float
) -> bool:
    """Whether each block's conditions hold closely enough for the gap, or as well as rounding allows."""
    hessian, kind, shape, starts, weights = model
    # The gap is about the relative error in the conditions times the penalty.
    penalty, magnitude = 0.01 * scale + 2 * lam * group_norm(coef, starts, weights), np.sqrt(2 * scale)
    for i in range(len(coef)):
        magnitude += abs(coef[i]) * np.sqrt(abs(hessian[i, i]))
    share, noise = tolerance * scale / penalty * (shape if kind == ELASTIC else 1.0), 1e-15 * magnitude
    for block in range(len(weights)):
        start, stop, strength = starts[block], starts[block + 1], lam * weights[block]
        curvature = hessian[start, start]
        if stop - start == 1:
            best = minimise_coordinate(kind, shape, strength, coef[start], slopes[start], curvature)
            error = abs(best - coef[start]) * (
                curvature + max(radial(kind, shape, strength, abs(best))[2], 0.0)
            )
        else:
            # The gap sees the length of the correlations to first order, but their direction only to second.
            t, length, along = (
                compute_block_norm(coef, start, stop),
                compute_block_norm(slopes, start, stop),
                0.0,
            )
            for i in range(start, stop):
                along += slopes[i] * coef[i]
                curvature = max(curvature, hessian[i, i])
            error = abs(length - strength) + (length - along / t) - 1e-15 * length if t else length - strength
        if error > share * strength + noise * np.sqrt(max(curvature, 0.0)):
            return False
    return True


@lean_kernel
def _iterate_until_converged(
    model: Model,
    lam: float,
    coef: Vector,
    slopes: Vector,
    factor: Factor,
    work: Matrix,
    tolerance: float,
    scale: float,
) -> None:
    tick = read_tick()
    for attempt in range(_MAX_ROUNDS):
        tick = poll(tick)
        if tick == INTERRUPTED:
            return
        # A coefficient that crosses a bend in ρ costs a new factor, so on a large support sweeps go first.
        active = 0 if model.kind == ELASTIC else count_nonzeros(coef)
        for _ in range(int(active * _SWEEPS_A_COEFFICIENT) if active > _LARGE_SUPPORT else 0):
            if _sweep_overrelaxed(model, lam, coef, slopes) <= _HANDOVER * lam:
                break
        while take_newton_step(model, lam, coef, slopes, factor, work):
            tick = poll(tick)
            if tick == INTERRUPTED:
                return
        if _is_optimal(model, lam, coef, slopes, tolerance, scale):
            return
        _sweep(model, lam, coef, slopes, work[0], 0.05 if attempt < 8 else 0.0)


@lean_kernel
def _load_link(model: Model, coef: Vector, factor: Factor, j: int, link: Vector) -> None:
    """What ties βⱼ to the non-zero coefficients: its column of H, or its unit vector if it is one."""
    for k in range(factor.size[0]):
        link[k] = model.hessian[j, factor.order[k]] if coef[j] == 0.0 else factor.order[k] == j


@lean_kernel
def _swap_best_variable(
    model: Model, lam: float, coef: Vector, slopes: Vector, factor: Factor, work: Matrix
) -> bool:
    """Add or drop the variable that gains most once the others adjust, which a sweep cannot see."""
    hessian, kind, shape, _, weights = model
    if not update_factor(model, lam, coef, factor):
        return False
    link, target, size = work[0], work[1], factor.size[0]
    most, chosen, value, response = 0.0, -1, 0.0, 0.0
    for j in range(len(coef)):
        _load_link(model, coef, factor, j, link)
        solve_lower(factor.rows, size, link)
        square, strength = dot(link, link, size), lam * weights[j]
        curvature = hessian[j, j] - square if coef[j] == 0.0 else 1 / square - factor.marks[j]
        if curvature > 1e-8 * hessian[j, j]:
            best = minimise_coordinate(kind, shape, strength, coef[j], slopes[j], curvature)
            move = best - coef[j]
            gain = move * (slopes[j] - curvature * move / 2) + radial(kind, shape, strength, abs(coef[j]))[0]
            gain -= radial(kind, shape, strength, abs(best))[0]
            if (best == 0.0) != (coef[j] == 0.0) and gain > most:
                most, chosen, value, response = gain, j, best, -move if coef[j] == 0.0 else move / square
    if chosen < 0:
        return False
    _load_link(model, coef, factor, chosen, link)
    solve(factor.rows, size, link)
    copy(target, coef)
    for k in range(size):
        target[factor.order[k]] += response * link[k]
    target[chosen] = value
    move_to(hessian, target, coef, slopes)
    return True


@kernel
def minimise_blocks(
    model: Model, lambdas: Vector, coef: Matrix, slopes: Matrix, chained: bool, tolerance: float, scale: float
) -> None:
    """Solve in place for each λ, from its own row of `coef` or, if `chained`, from the solution before.

    `scale` is the objective at zero, and `tolerance` the duality gap allowed relative to it.
    """
    size = coef.shape[1]
    factor = Factor(np.empty((size, size)), np.empty(size, np.int64), np.zeros(1, np.int64), np.empty(size))
    for i in range(size):
        factor.marks[i] = np.nan
    work = np.empty((3, size))
    tick = read_tick()
    for row in range(len(lambdas)):
        tick = poll(tick)
        if tick == INTERRUPTED:
            return
        lam, beta, slope = lambdas[row], coef[row], slopes[row]
        if chained and row:
            before, share = compute_extrapolation(lambdas, row)
            extend(work[0], coef[row - 1], coef[before], share if size > len(model.weights) else 0.0)
            move_to(model.hessian, work[0], beta, slope)
        entered = -count_nonzeros(beta)
        _iterate_until_converged(model, lam, beta, slope, factor, work, tolerance, scale)
        entered += count_nonzeros(beta)
        # Under L1/2 every support is a local minimum, so try its neighbours. Under MCP and SCAD, newcomers
        # can make others needless, which a detour through a larger λ shakes out.
        trials = _MAX_EXCHANGES if model.kind == HALF else int(model.kind != ELASTIC and entered > 0)
        budget = _EXCHANGE_BUDGET if model.kind == HALF else _DETOUR_BUDGET
        for _ in range(min(trials, budget // (1 + size * count_nonzeros(beta) ** 2))):
            kept, kept_slope = beta.copy(), slope.copy()
            if model.kind != HALF:
                _iterate_until_converged(model, _DETOUR * lam, beta, slope, factor, work, 1e-3, scale)
            elif not _swap_best_variable(model, lam, beta, slope, factor, work):
                break
            _iterate_until_converged(model, lam, beta, slope, factor, work, tolerance, scale)
            rise = 0.0
            for i in range(size):
                rise += radial(model.kind, model.shape, lam * model.weights[i], abs(beta[i]))[0]
                rise -= radial(model.kind, model.shape, lam * model.weights[i], abs(kept[i]))[0]
                rise -= (beta[i] - kept[i]) * (slope[i] + kept_slope[i]) / 2
            if rise > -1e-12 * scale:
                move_to(model.hessian, kept, beta, slope)
                break

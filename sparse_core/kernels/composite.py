"""Minimise ½βᵀHβ − bᵀβ + λ Σ w_g‖D_g β‖, for blocks of rows D_g that may share coefficients.

The augmented Lagrangian method. With multipliers u and y = u + ρDβ, the Lagrangian is smooth in β, with
gradient Hβ − b + Dᵀπ(y), where π projects each block on its ball of radius λw_g. Semismooth Newton minimises
it, and π(y) is the next u. A block whose y lies inside its ball is zero at the solution.
"""

from typing import NamedTuple

import numpy as np

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.kernels.cholesky import add_multiple, add_product, dot, factorise, move_to, solve
from sparse_core.kernels.jit import kernel, lean_kernel
from sparse_core.kernels.polling import INTERRUPTED, poll, read_tick
from sparse_core.kernels.radial import compute_block_norm


class Operator(NamedTuple):
    """Row r of D is β[plus[r]] − β[minus[r]], or just β[plus[r]] where minus[r] is −1."""

    plus: Indices
    minus: Indices
    starts: Indices
    weights: Vector


@lean_kernel
def _add_image(out: Vector, multiple: float, operator: Operator, values: Vector) -> None:
    for r in range(len(out)):
        out[r] += multiple * (
            values[operator.plus[r]] - (values[operator.minus[r]] if operator.minus[r] >= 0 else 0)
        )


@lean_kernel
def _project(operator: Operator, lam: float, point: Vector, out: Vector) -> None:
    for block in range(len(operator.weights)):
        start, stop, radius = (
            operator.starts[block],
            operator.starts[block + 1],
            lam * operator.weights[block],
        )
        ratio = radius / max(compute_block_norm(point, start, stop), radius)
        for r in range(start, stop):
            out[r] = ratio * point[r]


@lean_kernel
def _add_outer(system: Matrix, operator: Operator, r: int, s: int, value: float) -> None:
    plus, minus = operator.plus, operator.minus
    system[plus[r], plus[s]] += value
    if minus[r] >= 0:
        system[minus[r], plus[s]] -= value
    if minus[s] >= 0:
        system[plus[r], minus[s]] -= value
    if minus[r] >= 0 and minus[s] >= 0:
        system[minus[r], minus[s]] += value


@lean_kernel
def _factor_newton(
    hessian: Matrix, operator: Operator, lam: float, rho: float, point: Vector, system: Matrix
) -> bool:
    for i in range(len(system)):
        for j in range(i + 1):
            system[i, j] = hessian[i, j]
        system[i, i] += 1e-12 * hessian[i, i] + 1e-15 * rho
    for block in range(len(operator.weights)):
        start, stop, radius = (
            operator.starts[block],
            operator.starts[block + 1],
            lam * operator.weights[block],
        )
        norm = compute_block_norm(point, start, stop)
        if norm <= radius:
            for r in range(start, stop):
                _add_outer(system, operator, r, r, rho)
        elif stop - start > 1:
            for r in range(start, stop):
                for s in range(start, stop):
                    _add_outer(
                        system,
                        operator,
                        r,
                        s,
                        rho * radius / norm * ((r == s) - point[r] * point[s] / norm**2),
                    )
    return factorise(system, len(system))


@kernel
def _minimise_lagrangian(
    hessian: Matrix,
    operator: Operator,
    lam: float,
    rho: float,
    coef: Vector,
    slopes: Vector,
    point: Vector,
    goal: float,
) -> None:
    """Newton steps on `coef`, with `slopes` and y (`point`) in step, until the gradient is below `goal`."""
    size, rows = len(coef), len(point)
    system, step, image = np.empty((size, size)), np.empty(size), np.empty(size)
    projected, moved, trial = np.empty(rows), np.empty(rows), np.empty(rows)
    tick = read_tick()
    for _ in range(100):
        tick = poll(tick)
        if tick == INTERRUPTED:
            return
        _project(operator, lam, point, projected)
        for i in range(size):
            step[i], image[i] = slopes[i], 0.0
        for r in range(rows):
            moved[r] = 0.0
            step[operator.plus[r]] -= projected[r]
            if operator.minus[r] >= 0:
                step[operator.minus[r]] += projected[r]
        if dot(step, step, size) <= goal * goal or not _factor_newton(
            hessian, operator, lam, rho, point, system
        ):
            return
        solve(system, size, step)
        add_product(image, 1.0, hessian, step)
        _add_image(moved, 1.0, operator, step)

        # The derivative along the step rises from below zero; bisect until it is small.
        linear, quadratic = dot(step, slopes, size), dot(step, image, size)
        initial = dot(projected, moved, rows) - linear
        low, high, length = 0.0, 1.0, 1.0
        for _ in range(60):
            for r in range(rows):
                trial[r] = point[r] + length * rho * moved[r]
            _project(operator, lam, trial, projected)
            derivative = length * quadratic - linear + dot(projected, moved, rows)
            if abs(derivative) <= -0.01 * initial or (derivative < 0 and length == 1.0):
                break
            low, high = (length, high) if derivative < 0 else (low, length)
            length = (low + high) / 2
        add_multiple(coef, length, step, size)
        add_multiple(slopes, -length, image, size)
        add_multiple(point, length * rho, moved, rows)


@kernel
def _round_zeros_and_ties(operator: Operator, coef: Vector, noise: float) -> None:
    """Make exact the zeros, and the ties between neighbours, that hold to within `noise`."""
    plus, minus, starts, _ = operator
    image, vanishes = np.zeros(len(plus)), np.empty(len(plus), np.bool_)
    _add_image(image, 1.0, operator, coef)
    for block in range(len(starts) - 1):
        small = compute_block_norm(image, starts[block], starts[block + 1]) <= noise
        for r in range(starts[block], starts[block + 1]):
            vanishes[r] = small
            if small and minus[r] < 0:
                coef[plus[r]] = 0.0
    for r in range(len(plus)):
        if vanishes[r] and minus[r] >= 0 and coef[plus[r]] != 0.0:
            coef[plus[r]] = coef[minus[r]]


@kernel
def minimise_composite(
    hessian: Matrix,
    operator: Operator,
    lambdas: Vector,
    coef: Matrix,
    slopes: Matrix,
    multipliers: Matrix,
    chained: bool,
    scale: float,
) -> None:
    """As `minimise_blocks`, to nearly full precision. `multipliers` holds u/λ, and starts the same way."""
    size, rows = coef.shape[1], multipliers.shape[1]
    curvature = 1e-300
    for i in range(size):
        curvature += hessian[i, i] / size
    unit = np.sqrt(scale / curvature)
    point, dual = np.empty(rows), np.empty(rows)
    tick = read_tick()
    for row in range(len(lambdas)):
        lam, beta, slope = lambdas[row], coef[row], slopes[row]
        source = row - 1 if chained and row else row
        if source != row:
            move_to(hessian, coef[source], beta, slope)
        for r in range(rows):
            dual[r] = lam * multipliers[source, r]
        infeasibility = 1e-3 * unit
        for attempt in range(200):
            tick = poll(tick)
            if tick == INTERRUPTED:
                return
            rho = 30.0 * 10.0 ** min(attempt, 5) * curvature
            for r in range(rows):
                point[r] = dual[r]
            _add_image(point, rho, operator, beta)
            goal = curvature * max(0.01 * infeasibility, 1e-13 * unit)
            _minimise_lagrangian(hessian, operator, lam, rho, beta, slope, point, goal)
            _project(operator, lam, point, point)
            settled, infeasibility = infeasibility <= 1e-11 * unit, 0.0
            for r in range(rows):
                infeasibility = max(infeasibility, abs(point[r] - dual[r]) / rho)
                dual[r] = point[r]
            if settled and infeasibility <= 1e-12 * unit:
                break
        _round_zeros_and_ties(operator, beta, 1e-11 * unit)
        for r in range(rows):
            multipliers[row, r] = dual[r] / lam

"""The marginal likelihood of one group of variables, as a function of its f.

In each task the members share a variance s = 1/(f·u), u ~ Gamma(a, 1). On a grid over log s,

    log evidence(f) = Σ_rows weight · log Σ_nodes likelihood[row, node] · prior(node | f).

With unequal noise a row is a task. With equal noise a task's term is a smooth function of ‖y_A‖² alone,
so the tasks are spread over a few dozen fixed rows with interpolation weights, and the search over f
costs the same for any number of tasks.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparse_core.arrays import Array, Indices, Matrix, Vector
from sparse_core.kernels.jit import kernel, lean_kernel

SHAPE = 1.5  # The paper's a.
# The prior has no mass this far, in log s, below 1/f.
PRIOR_REACH = 3.7
STENCIL = 6


class Tables(NamedTuple):
    """What scoring a group needs. Either `squares` or `likelihoods` is empty."""

    squares: Matrix  # (variable, task): y²/σ²
    likelihoods: NDArray[np.float32]  # (variable, task, node), each row scaled to a maximum of 1
    offsets: Vector  # the log of the constant factors left out of each variable's likelihood
    low: float  # the range of log s
    high: float
    step: float  # of the nodes of `likelihoods`
    start: Vector  # a guess at each variable's log f
    rows: Array  # (slot, row, node): room for the likelihoods of groups
    row_offsets: Matrix  # (slot, row)
    slot_sizes: Indices  # the group size whose rows each slot holds


@lean_kernel
def compute_node_step(size: int) -> float:
    """The integrand's width in log s is (a + size/2)^(−½), and the trapezoid rule needs a node per width."""
    return min(0.4, 1.0 / math.sqrt(SHAPE + size / 2))


@kernel
def fill_likelihoods(tables: Tables, precision: Matrix, pull: Matrix) -> None:
    """Tabulate N(r; 0, τ + s)/N(r; 0, τ) from precision 1/τ and pull r/τ, which allow τ = ∞."""
    variables, tasks, nodes = tables.likelihoods.shape
    variances, exponents = np.empty(nodes), np.empty(nodes)
    for node in range(nodes):
        variances[node] = math.exp(tables.low + node * tables.step)
    for variable in range(variables):
        for task in range(tasks):
            rho, half_square = precision[variable, task], pull[variable, task] ** 2 / 2
            peak = max(variances[0], min((2 * half_square - rho) / (rho * rho + 1e-300), variances[-1]))
            top = half_square * peak / (1 + rho * peak) - math.log1p(rho * peak) / 2
            for node in range(nodes):
                exponents[node] = half_square * variances[node] / (1 + rho * variances[node]) - top
            for node in range(nodes):
                value = math.exp(max(exponents[node], -200.0)) / math.sqrt(1 + rho * variances[node])
                tables.likelihoods[variable, task, node] = value
            tables.offsets[variable] += top


@lean_kernel
def _multiply_members(tables: Tables, members: Indices) -> float:
    """Put each task's product of likelihoods in slot 0, and return the log of the factors taken out."""
    likelihoods, rows = tables.likelihoods, tables.rows[0]
    tasks, nodes = rows.shape
    taken_out = 0.0
    for task in range(tasks):
        for node in range(nodes):
            rows[task, node] = 1.0
        for position in range(len(members)):
            member = members[position]
            for node in range(nodes):
                rows[task, node] *= likelihoods[member, task, node]
            if position % 16 == 15:  # A long product would underflow.
                top = 1e-300
                for node in range(nodes):
                    top = max(top, rows[task, node])
                for node in range(nodes):
                    rows[task, node] /= top
                taken_out += math.log(top)
    return taken_out


@kernel
def _get_table_slot(tables: Tables, size: int, step: float, nodes: int) -> int:
    """The slot whose row i holds the likelihood at log(1 + ‖y_A‖²/size) = (i − 2)·step/2."""
    slot = size % len(tables.slot_sizes)
    if tables.slot_sizes[slot] != size:
        tables.slot_sizes[slot] = size
        totals, log_totals = np.empty(nodes), np.empty(nodes)
        for node in range(nodes):
            totals[node] = 1 + math.exp(tables.low + node * step)
            log_totals[node] = math.log(totals[node])
        for row in range(min(tables.rows.shape[1], int(2 * tables.high / step) + STENCIL)):
            mean_square = math.expm1((row - 2) * step / 2)
            peak = max(1.0, mean_square)
            top = -size / 2 * (math.log(peak) + mean_square / peak)
            tables.row_offsets[slot, row] = top
            for node in range(nodes):
                exponent = -size / 2 * (log_totals[node] + mean_square / totals[node]) - top
                tables.rows[slot, row, node] = math.exp(exponent) if exponent > -650 else 0.0
    return slot


@kernel
def _accumulate_lagrange_weights(squares: Matrix, members: Indices, step: float, weights: Vector) -> None:
    """Add each task's Lagrange weights to the six rows around its ‖y_A‖²."""
    tasks = squares.shape[1]
    places = np.zeros(tasks)
    for member in members:
        for task in range(tasks):
            places[task] += squares[member, task]
    for task in range(tasks):
        places[task] = math.log(1 + places[task] / len(members)) * (2 / step)
    for task in range(tasks):
        row = int(places[task])
        t = places[task] - row
        left, middle, right = (t + 2) * (t + 1), t * (t - 1), (t - 2) * (t - 3)
        weights[row] -= (t + 1) * middle * right * (1 / 120)
        weights[row + 1] += (t + 2) * middle * right * (1 / 24)
        weights[row + 2] -= left * (t - 1) * right * (1 / 12)
        weights[row + 3] += left * t * right * (1 / 12)
        weights[row + 4] -= left * middle * (t - 3) * (1 / 24)
        weights[row + 5] += left * middle * (t - 2) * (1 / 120)


@lean_kernel
def _fill_prior(log_f: float, low: float, step: float, u: Vector, prior: Vector) -> None:
    """Each node's u and prior mass; the last node stands for the whole tail."""
    value, ratio = math.exp(-log_f - low), math.exp(-step)
    scale = step / math.gamma(SHAPE)
    for node in range(len(u)):
        u[node] = value
        prior[node] = scale * value * math.sqrt(value) * math.exp(-value) if value < 650 else 0.0
        value *= ratio
    prior[-1] /= 1 - math.exp(-SHAPE * step)


@lean_kernel
def _evaluate_evidence(rows: Matrix, weights: Vector, u: Vector, prior: Vector) -> tuple[float, float, float]:
    """The log evidence, and its derivatives in log f: Σ(E u − a) and Σ(Var u − E u)."""
    value = slope = curvature = 0.0
    product = 1.0
    for row in range(len(weights)):
        weight = weights[row]
        if weight == 0:
            continue
        mass = first = second = 0.0
        for node in range(len(u)):
            term = rows[row, node] * prior[node]
            mass += term
            first += term * u[node]
            second += term * u[node] * u[node]
        if mass < 1e-290:  # This f is far too small to explain the row.
            value -= 668 * weight
            slope += weight
            continue
        if weight == 1 and mass > 1e-100 and product > 1e-200:  # One logarithm serves many tasks.
            product *= mass
        else:
            value += weight * math.log(mass) + math.log(product)
            product = 1.0
        mean = first / mass
        slope += weight * (mean - SHAPE)
        curvature += weight * (second / mass - mean * mean - mean)
    return value + math.log(product), slope, curvature


@kernel
def fit_group(
    tables: Tables, members: Indices, centre: float, stiffness: float, tolerance: float
) -> tuple[float, float, float]:
    """Maximise log evidence − stiffness·(log f − centre)²/2. Returns the maximum, log f and the curvature."""
    constant = log_f = 0.0
    for member in members:
        constant += tables.offsets[member]
        log_f += tables.start[member] / len(members)
    if len(tables.squares):
        step = compute_node_step(len(members))
        nodes = int((tables.high - tables.low) / step) + 1
        slot = _get_table_slot(tables, len(members), step, nodes)
        weights = np.zeros(tables.rows.shape[1])
        _accumulate_lagrange_weights(tables.squares, members, step, weights)
        for row in range(len(weights)):
            if weights[row] != 0:
                constant += weights[row] * tables.row_offsets[slot, row]
    else:
        step, nodes, slot = tables.step, tables.rows.shape[2], 0
        weights = np.ones(tables.rows.shape[1])
        constant += _multiply_members(tables, members)

    u, prior = np.empty(nodes), np.empty(nodes)
    below, above = -tables.high + 2, -tables.low - PRIOR_REACH
    log_f = min(max(log_f, below), above)
    value = curvature = 0.0
    for _ in range(100):
        _fill_prior(log_f, tables.low, step, u, prior)
        value, slope, curvature = _evaluate_evidence(tables.rows[slot], weights, u, prior)
        value -= stiffness * (log_f - centre) ** 2 / 2
        slope -= stiffness * (log_f - centre)
        curvature -= stiffness
        if slope > 0:
            below = log_f
        else:
            above = log_f
        move = slope / max(-curvature, abs(slope) / 1.5, 1e-300)
        if abs(move) < tolerance and below <= log_f + move <= above:
            return constant + value + slope * move / 2, log_f + move, curvature
        if above - below < tolerance:
            break
        log_f = log_f + move if below < log_f + move < above else (below + above) / 2
    return constant + value, log_f, curvature


@kernel
def compute_shrinkage_moments(
    tables: Tables, members: Indices, log_f: float, precision: Matrix, out: Array
) -> None:
    """For each member and task, the posterior means of v = 1/(1/s + precision), of v², and of v/s."""
    _multiply_members(tables, members)
    tasks, nodes = tables.rows[0].shape
    u, prior = np.empty(nodes), np.empty(nodes)
    _fill_prior(log_f, tables.low, tables.step, u, prior)
    f = math.exp(log_f)
    for member in members:
        for task in range(tasks):
            mass = first = second = remaining = 0.0
            for node in range(nodes):
                weight = tables.rows[0, task, node] * prior[node] + (1e-300 if node == nodes - 1 else 0.0)
                v = 1 / (f * u[node] + precision[member, task])
                mass += weight
                first += weight * v
                second += weight * v * v
                remaining += weight * v * f * u[node]
            out[0, member, task], out[1, member, task] = first / mass, second / mass
            out[2, member, task] = remaining / mass

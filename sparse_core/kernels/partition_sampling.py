"""Sample partitions of the variables from their posterior, with each group's f integrated out."""

import math
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.kernels.group_evidence import Tables, fit_group
from sparse_core.kernels.jit import kernel, lean_kernel
from sparse_core.kernels.polling import INTERRUPTED, poll, read_tick

# No variable, or no group. Unlike a literal, it does not make numba compile a callee a second time.
NONE = cast(int, np.int64(-1))


class Chain(NamedTuple):
    """A partition, its prior, and a memo of scores. A group's key is the XOR of its members' codes."""

    labels: Indices
    sizes: Indices  # by label
    keys: Indices  # by label
    codes: Indices  # by variable; the last is 0, so that NONE adds nothing
    memo_keys: Indices
    memo_scores: Vector
    size_prior: Vector  # the log prior's term for a group of each size
    count_prior: Vector  # and for each number of groups
    centre: float  # log f ~ N(centre, 1/stiffness)
    stiffness: float


@kernel
def _integrate(tables: Tables, chain: Chain, label: int, extra: int) -> float:
    members = np.empty(len(chain.labels), np.int64)
    size = 0
    for variable in range(len(members)):
        if chain.labels[variable] == label or variable == extra:
            members[size] = variable
            size += 1
    top, _, curvature = fit_group(tables, members[:size], chain.centre, chain.stiffness, 0.05)
    # Laplace's method for the integral over log f.
    return top - math.log(max(-curvature / chain.stiffness, 1.0)) / 2 + chain.size_prior[size]


@lean_kernel
def _score(tables: Tables, chain: Chain, label: int, extra: int) -> float:
    """The log posterior's term for the group `label` together with the variable `extra`."""
    key = chain.keys[label] ^ chain.codes[extra]
    if key == 0:
        return 0.0
    slot = key % len(chain.memo_keys)
    if chain.memo_keys[slot] != key:
        chain.memo_scores[slot] = _integrate(tables, chain, label, extra)
        chain.memo_keys[slot] = key
    return chain.memo_scores[slot]


@lean_kernel
def _move(chain: Chain, variable: int, label: int) -> None:
    # NONE indexes a spare last entry of `sizes` and `keys`.
    previous = chain.labels[variable]
    chain.sizes[previous] -= 1
    chain.keys[previous] ^= chain.codes[variable]
    chain.labels[variable] = label
    chain.sizes[label] += 1
    chain.keys[label] ^= chain.codes[variable]


@lean_kernel
def _count_groups(chain: Chain) -> tuple[int, int]:
    """The number of groups, and a label that is free."""
    count = free = 0
    for label in range(len(chain.labels)):
        if chain.sizes[label]:
            count += 1
        else:
            free = label
    return count, free


@lean_kernel
def relabel(chain: Chain, labels: Indices) -> None:
    for variable in range(len(labels)):
        _move(chain, variable, labels[variable])


@lean_kernel
def log_posterior(tables: Tables, chain: Chain) -> float:
    total = chain.count_prior[_count_groups(chain)[0]]
    for label in range(len(chain.labels)):
        total += _score(tables, chain, label, NONE)
    return total


@lean_kernel
def _sample_assignment(tables: Tables, chain: Chain, variable: int, draw: float, gains: Vector) -> None:
    """A Gibbs step: draw the variable's group given all the others."""
    _move(chain, variable, NONE)
    count, free = _count_groups(chain)
    top = -np.inf
    for label in range(len(gains)):
        gains[label] = -np.inf
        if chain.sizes[label] or label == free:
            gains[label] = _score(tables, chain, label, variable) - _score(tables, chain, label, NONE)
            gains[label] += chain.count_prior[count + (label == free)]
            top = max(top, gains[label])
    total = 0.0
    for label in range(len(gains)):
        if gains[label] > top - 30:
            total += math.exp(gains[label] - top)
        gains[label] = total
    label = 0
    while gains[label] <= draw * total:
        label += 1
    _move(chain, variable, label)


@kernel
def _split_or_merge(tables: Tables, chain: Chain, order: Indices, draws: Vector) -> None:
    """Dahl's sequentially allocated Metropolis move on the groups of the first two variables in `order`."""
    before = chain.labels.copy()
    first, second = before[order[0]], before[order[1]]
    splitting = first == second
    count, free = _count_groups(chain)
    if splitting:
        second = free
    for variable in order[2:]:
        if before[variable] == first or before[variable] == second:
            _move(chain, variable, NONE)
    _move(chain, order[1], second)
    log_proposal = 0.0
    for variable in order[2:]:
        if chain.labels[variable] == NONE:
            odds = _score(tables, chain, first, variable) - _score(tables, chain, first, NONE)
            odds -= _score(tables, chain, second, variable) - _score(tables, chain, second, NONE)
            log_first = min(odds, 0.0) - math.log1p(math.exp(-abs(odds)))
            to_first = draws[variable] < math.exp(log_first) if splitting else before[variable] == first
            log_proposal += log_first if to_first else log_first - odds
            _move(chain, variable, first if to_first else second)
    split = chain.labels.copy()
    log_ratio = _score(tables, chain, first, NONE) + _score(tables, chain, second, NONE) - log_proposal
    for variable in order:
        if split[variable] == second:
            _move(chain, variable, first)
    log_ratio -= _score(tables, chain, first, NONE)
    log_ratio += chain.count_prior[count + splitting] - chain.count_prior[count + splitting - 1]
    accepted = math.log1p(-draws[order[0]]) < (log_ratio if splitting else -log_ratio)
    if accepted == splitting:
        relabel(chain, split)


@kernel
def run_sweeps(tables: Tables, chain: Chain, orders: Indices, draws: Matrix, samples: Indices) -> None:
    """Fill each row of `samples`: a Gibbs step for every variable, then a split or merge a further order.

    `orders` (sweep, step, variable) holds permutations, and `draws` as many uniform numbers.
    """
    gains = np.empty(len(chain.labels))
    tick = read_tick()
    for sweep in range(len(samples)):
        for variable in orders[sweep, 0]:
            tick = poll(tick)
            if tick == INTERRUPTED:
                return
            _sample_assignment(tables, chain, variable, draws[sweep, 0, variable], gains)
        for step in range(1, orders.shape[1]):
            tick = poll(tick)
            if tick == INTERRUPTED:
                return
            _split_or_merge(tables, chain, orders[sweep, step], draws[sweep, step])
        for variable in range(len(gains)):
            samples[sweep, variable] = chain.labels[variable]


@kernel
def count_votes(samples: Indices, labels: Indices, votes: NDArray[np.int64]) -> None:
    """Match each sample's groups to `labels`, largest overlap first; count where each variable falls."""
    size = len(labels)
    overlap = np.zeros((size, size), np.int64)
    partner, taken = np.empty(size, np.int64), np.empty(size, np.bool_)
    for sample in samples:
        for variable in range(size):
            overlap[sample[variable], labels[variable]] += 1
            partner[variable], taken[variable] = -1, False
        while True:
            most = theirs = ours = 0
            for variable in range(size):
                row, column = sample[variable], labels[variable]
                if overlap[row, column] > most and partner[row] < 0 and not taken[column]:
                    most, theirs, ours = overlap[row, column], row, column
            if most == 0:
                break
            partner[theirs], taken[ours] = ours, True
        for variable in range(size):
            overlap[sample[variable], labels[variable]] = 0
            if partner[sample[variable]] >= 0:
                votes[variable, partner[sample[variable]]] += 1

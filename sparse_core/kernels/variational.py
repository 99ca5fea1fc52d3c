"""One update of the variational bound behind the paper's comparator."""

import numpy as np

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.kernels.cholesky import add_multiple
from sparse_core.kernels.group_evidence import SHAPE
from sparse_core.kernels.jit import kernel

# The exponent of the improper prior f^b, which drives the f of a needless group to infinity.
_PRUNING = 0.05


@kernel
def update_groups(surprise: Matrix, members: Indices, starts: Indices, f: Vector, h: Matrix) -> Matrix:
    """Update each group's f, and its variance h in each task, in place. Return each variable's variances.

    Tasks are columns. `surprise` is twice the slope of the evidence in each variable's variance.
    """
    tasks = surprise.shape[1]
    variances, summed = np.zeros(surprise.shape), np.empty(tasks)
    for group in range(len(f)):
        variables, own = members[starts[group] : starts[group + 1]], h[group]
        size, total = len(variables), 0.0
        summed[:] = 0.0
        for variable in variables:
            add_multiple(summed, 1.0, surprise[variable], tasks)
        half_f, share = f[group] / 2, 1 / (SHAPE + size / 2)
        for task in range(tasks):
            square = own[task] * (size + own[task] * summed[task])
            own[task] = share * (1 + half_f * square)
            total += square / own[task]
        f[group] = tasks * (size + 2 * _PRUNING) / total
        own *= 1 / f[group]
        for variable in variables:
            add_multiple(variances[variable], 1.0, own, tasks)
    return variances

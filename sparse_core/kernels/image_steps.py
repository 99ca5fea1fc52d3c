"""One step of total-variation image recovery, apart from its Fourier transforms."""

import numpy as np
from numpy.typing import NDArray

from sparse_core.kernels.jit import lean_kernel


@lean_kernel
def take_primal_dual_step(
    image: NDArray[np.float32],
    move: NDArray[np.float32],
    dual: NDArray[np.float32],
    ahead: NDArray[np.float32],
    divergence: NDArray[np.float32],
    step: np.float32,
    relaxation: np.float32,
) -> None:
    """Condat's relaxed primal-dual step, in place, given the primal `move` times `step`.

    With x̃ = x + move/step and p̃ the projection of p + step·∇(2x̃ − x) on unit discs, x and p go
    `relaxation` times the way to x̃ and p̃. `divergence` receives −∇ᵀp.
    `ahead` has a spare last row and column, and `dual` a spare first one, so that no loop has an edge case.
    """
    rows, columns = image.shape
    one, two = np.float32(1), np.float32(2)
    stride = relaxation / step
    for i in range(rows):
        for j in range(columns):
            ahead[i, j] = step * image[i, j] + two * move[i, j]
            image[i, j] += stride * move[i, j]
        ahead[i, columns] = ahead[i, columns - 1]
    for j in range(columns):
        ahead[rows, j] = ahead[rows - 1, j]
    for i in range(rows):
        here, below, beside = ahead[i], ahead[i + 1], ahead[i, 1:]
        down, right = dual[0, i + 1, 1:], dual[1, i + 1, 1:]
        for j in range(columns):
            vertical = down[j] + below[j] - here[j]
            horizontal = right[j] + beside[j] - here[j]
            shrink = one / np.sqrt(max(one, vertical * vertical + horizontal * horizontal))
            down[j] += relaxation * (shrink * vertical - down[j])
            right[j] += relaxation * (shrink * horizontal - right[j])
        above, left = dual[0, i, 1:], dual[1, i + 1]
        for j in range(columns):
            divergence[i, j] = down[j] - above[j] + right[j] - left[j]

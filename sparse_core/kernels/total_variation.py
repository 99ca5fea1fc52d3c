"""Exact total-variation denoising of a sequence: argmin ½‖y − x‖² + λ Σ|x[i+1] − x[i]|.

x is optimal when its running sum stays within λ of that of y, and touches the upper wall of this tube where
x jumps up and the lower wall where it jumps down. So x is the slope of a string pulled taut through the tube.
"""

import numpy as np

from sparse_core.arrays import Matrix, Vector
from sparse_core.kernels.jit import kernel, lean_kernel

_ROUNDING = 8 * np.finfo(np.float64).eps


@lean_kernel
def _write_segment(y: Vector, start: int, length: int, centre: float, pull: float, out: Vector) -> None:
    """Give a segment its mean, moved by the `pull` of the walls at its two ends."""
    total = pull
    for i in range(start, start + length):
        total += y[i] - centre
    level = centre + total / length
    # Where the string only grazes a wall, rounding must not be reported as a jump.
    if start > 0 and abs(level - out[start - 1]) <= _ROUNDING * (abs(level) + abs(centre)):
        level = out[start - 1]
    for i in range(start, start + length):
        out[i] = level


@kernel
def _run_taut_string(y: Vector, lam: float, centre: float, out: Vector) -> None:
    """Keep the hull of each wall, as seen from the last settled bend, in a queue of (run, rise) edges.

    Row 1 holds the lower wall upside down, so both hulls are convex. An edge is queued once and removed
    once, which makes the time linear on every input.
    """
    n = len(y)
    hulls = np.empty((2, n, 2))
    head, tail, other_head, other_tail = 0, 0, 0, 0
    settled, last_wall = 0, 0.0
    # Each point extends the upper hull and then the lower; the last closes the string on the upper hull.
    for step in range(2 * n - 1):
        i, side = step >> 1, step & 1
        sign = 1.0 - 2.0 * side
        run, rise = 1.0, sign * (y[i] - centre)
        if i == 0:
            rise += lam
        elif i == n - 1:
            rise -= lam
        while tail > head and hulls[side, tail - 1, 1] * run >= rise * hulls[side, tail - 1, 0]:
            tail -= 1
            run += hulls[side, tail, 0]
            rise += hulls[side, tail, 1]
        if tail == head:
            head, tail = 0, 0
            # A straight line to the new point may cut the other wall, where the string must then bend.
            while other_head < other_tail:
                other_run, other_rise = hulls[1 - side, other_head, 0], hulls[1 - side, other_head, 1]
                if other_run >= run or rise * other_run + other_rise * run >= 0:
                    break
                _write_segment(y, settled, int(other_run), centre, -sign * lam - last_wall, out)
                settled, last_wall = settled + int(other_run), -sign * lam
                run, rise = run - other_run, rise + other_rise
                other_head += 1
        hulls[side, tail, 0], hulls[side, tail, 1] = run, rise
        head, tail, other_head, other_tail = other_head, other_tail, head, tail + 1
    for edge in range(other_head, other_tail):
        wall = lam if edge < other_tail - 1 else 0.0
        _write_segment(y, settled, int(hulls[0, edge, 0]), centre, wall - last_wall, out)
        settled, last_wall = settled + int(hulls[0, edge, 0]), wall


@lean_kernel
def denoise_1d(y: Vector, lam: float, out: Vector) -> None:
    """Write the minimiser to `out`, which may be `y` itself. Values within a segment are exactly equal."""
    n = len(y)
    if lam == 0 or n < 2:
        for i in range(n):
            out[i] = y[i]
        return
    shift = 0.0
    for i in range(n):
        shift += y[i] - y[0]
    mean = y[0] + shift / n
    # A λ so large that the string is straight would swamp the sums in the hulls.
    running = 0.0
    for i in range(n - 1):
        running += y[i] - mean
        if abs(running) > lam:
            _run_taut_string(y, lam, mean, out)
            return
    for i in range(n):
        out[i] = mean


@lean_kernel
def denoise_rows(rows: Matrix, lam: float, out: Matrix) -> None:
    for row in range(len(rows)):
        denoise_1d(rows[row], lam, out[row])

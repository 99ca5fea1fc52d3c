"""Solve a cvxpy problem by Clarabel, with a checkpoint at each iteration."""

from collections.abc import Generator
from typing import Any

import clarabel
import cvxpy as cp
from cvxpy.reductions.solvers.conic_solvers.clarabel_conif import CLARABEL, dims_to_solver_cones
from scipy import sparse

from sparse_core.cancellation import checkpoint, defer_exception


def _poll_for_termination() -> Generator[bool, Any]:
    """Unlike a function, a generator is already inside `try` when a pending KeyboardInterrupt is raised."""
    try:
        while True:
            yield False
            checkpoint()
    except GeneratorExit:
        raise
    except BaseException as exception:
        defer_exception(exception)
    yield True


def solve_conic(program: cp.Problem, **settings: float) -> None:
    """Like `program.solve(solver=cp.CLARABEL, **settings)`, which cannot be interrupted."""
    data, chain, inverse_data = program.get_problem_data(
        cp.CLARABEL, canon_backend=cp.SCIPY_CANON_BACKEND, solver_opts=settings
    )
    checkpoint()
    quadratic = sparse.triu(data.get("P", sparse.csc_array((data["c"].size,) * 2))).tocsc()
    cones, options = dims_to_solver_cones(data["dims"]), CLARABEL.parse_solver_opts(False, settings)
    solver = clarabel.DefaultSolver(quadratic, data["c"], data["A"], data["b"], cones, options)
    next(poller := _poll_for_termination())
    solver.set_termination_callback(poller.send)
    solution = solver.solve()
    checkpoint()
    program.unpack_results(solution, chain, inverse_data)

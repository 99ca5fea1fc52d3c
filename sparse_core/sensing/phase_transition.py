"""How often recovery succeeds, over δ = M/N and ρ = k/M."""

import warnings
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from sparse_core.arrays import Indices, Matrix, Vector, as_vector
from sparse_core.cancellation import checkpoint
from sparse_core.display import ShortRepr
from sparse_core.errors import ConvergenceWarning, InputError
from sparse_core.kernels.recovery_certificates import FAILURE, SUCCESS, UNDECIDED, certify_recovery
from sparse_core.model.ensembles import (
    MATRICES,
    SIGNALS,
    SensingProblem,
    draw_matrix,
    draw_signals,
    get_choice,
)
from sparse_core.parallel import Progress, stream_jobs
from sparse_core.sensing.recovery import SUCCESS_ERROR, Recovery, solve_recovery
from sparse_core.sensing.theory import compute_donoho_tanner_threshold, estimate_transition

if TYPE_CHECKING:
    import pandas as pd

METHODS = {"basis_pursuit": "Basis pursuit", "omp": "Matching pursuit"}
MAX_UNKNOWNS = 5000
# Multiplications in one job, roughly; it sets how soon abandoned work stops.
_JOB_SIZE = 200_000_000


@dataclass(frozen=True)
class PhaseStudy:
    """Everything that determines a phase diagram."""

    n: int
    deltas: tuple[float, ...]
    rhos: tuple[float, ...]
    trials: int = 20
    seed: int = 0
    matrix: str = "gaussian"
    signal: str = "signed"
    method: str = "basis_pursuit"

    def __post_init__(self) -> None:
        for name, least in (("n", 1), ("trials", 1), ("seed", 0)):
            value = getattr(self, name)
            if not isinstance(value, Integral) or value < least:
                raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
        if self.n > MAX_UNKNOWNS:
            raise InputError(f"n = {self.n} is over the limit of {MAX_UNKNOWNS} unknowns. Lower it.")
        if not self.deltas or not all(0 < delta <= 1 for delta in self.deltas):
            raise InputError("Give at least one δ = M/N, each above 0 and at most 1.")
        if not self.rhos or not all(0 <= rho <= 1 for rho in self.rhos):
            raise InputError(
                "Give at least one ρ = k/M, each from 0 to 1: with k > M nothing can be recovered."
            )
        get_choice(MATRICES, self.matrix, "matrix")
        get_choice(SIGNALS, self.signal, "signal")
        get_choice(METHODS, self.method, "method")

    @property
    def nonnegative(self) -> bool:
        """Non-negative signals go to the non-negative solver, and are compared with its curve."""
        return self.signal == "nonnegative"

    def measurements(self, column: int) -> int:
        return max(1, round(self.deltas[column] * self.n))

    def sparsities(self, column: int) -> Indices:
        rhos = np.array(self.rhos)
        return np.maximum(np.rint(rhos * self.measurements(column)), rhos > 0).astype(np.int64)

    def nearest_cell(self, delta: float, rho: float) -> tuple[int, int]:
        row, column = np.subtract(self.rhos, rho), np.subtract(self.deltas, delta)
        return int(np.abs(row).argmin()), int(np.abs(column).argmin())

    def draw(self, column: int, trial: int) -> tuple[Matrix, Matrix]:
        """One trial of a column: a matrix that its cells share, and a signal for each cell."""
        rng = np.random.default_rng([self.seed, column, trial])
        X = draw_matrix(self.matrix, self.measurements(column), self.n, rng)
        return X, draw_signals(self.signal, self.n, self.sparsities(column), rng)

    def replay(self, row: int, column: int, trial: int) -> tuple[SensingProblem, Recovery]:
        """One trial of one cell, solved to the end."""
        X, signals = self.draw(column, trial)
        problem = SensingProblem(X, X @ signals[row], signals[row])
        return problem, solve_recovery(X, problem.y, self.method, nonnegative=self.nonnegative)


@dataclass(frozen=True, repr=False)
class PhaseDiagram(ShortRepr):
    """Counts of trials, with a row for each ρ and a column for each δ."""

    study: PhaseStudy
    failures: Indices
    successes: Indices
    solver_failures: Indices

    @property
    def deltas(self) -> Vector:
        return np.array(self.study.deltas)

    @property
    def rhos(self) -> Vector:
        return np.array(self.study.rhos)

    @property
    def trials(self) -> Indices:
        return self.failures + self.successes + self.solver_failures

    @property
    def fraction_done(self) -> float:
        return float(self.trials.mean() / self.study.trials)

    @property
    def success(self) -> Matrix:
        """The share recovered of the trials that the solver finished; NaN where there are none."""
        finished = self.successes + self.failures
        return self.successes / np.where(finished > 0, finished, np.nan)

    @property
    def measurements(self) -> Indices:
        return np.array([self.study.measurements(column) for column in range(len(self.deltas))])

    @property
    def sparsities(self) -> Indices:
        return np.column_stack([self.study.sparsities(column) for column in range(len(self.deltas))])

    @cached_property
    def theory(self) -> Vector:
        """Donoho and Tanner's ρ for each δ."""
        return compute_donoho_tanner_threshold(self.deltas, self.study.nonnegative)

    @cached_property
    def transition(self) -> Vector:
        """The fitted k/M of 50% success for each δ."""
        finished = (self.successes + self.failures).astype(float)
        return estimate_transition(
            self.sparsities / self.measurements, self.successes.astype(float), finished
        )

    @property
    def distance_from_theory(self) -> float | None:
        """The mean height of the fitted edge above the curve, over the columns that have an edge."""
        heights = self.transition - self.theory
        return None if np.isnan(heights).all() else float(np.nanmean(heights))

    def table(self) -> pd.DataFrame:
        import pandas as pd

        columns = {
            "delta": self.deltas,
            "rho": self.rhos[:, None],
            "measurements": self.measurements,
            "nonzeros": self.sparsities,
            "trials": self.trials,
            "successes": self.successes,
            "solver_failures": self.solver_failures,
            "success_rate": self.success,
            "theory_rho": self.theory,
            "fitted_rho": self.transition,
        }
        shape = self.successes.shape
        return pd.DataFrame(
            {name: np.broadcast_to(cells, shape).T.ravel() for name, cells in columns.items()}
        )


def build_uniform_grid(cells: int) -> tuple[float, ...]:
    """Equal steps up to 1."""
    return tuple(cell / cells for cell in range(1, cells + 1))


def _classify_by_solving(study: PhaseStudy, X: Matrix, signal: Vector) -> int:
    recovery = solve_recovery(X, X @ signal, study.method, nonnegative=study.nonnegative)
    if not recovery.converged:
        return UNDECIDED
    return SUCCESS if recovery.error(signal) < SUCCESS_ERROR else FAILURE


def _run_trials(study: PhaseStudy, job: tuple[int, range]) -> tuple[int, Indices]:
    """Count each verdict in one column. A trial still undecided once solved is the solver's failure."""
    column, trials = job
    rows = np.arange(len(study.rhos))
    counts = np.zeros((3, len(rows)), dtype=np.int64)
    for trial in trials:
        X, signals = study.draw(column, trial)
        if study.method == "basis_pursuit":
            found = certify_recovery(X, signals, SUCCESS_ERROR, study.nonnegative)
            checkpoint()
        else:
            found = np.full(len(rows), UNDECIDED)
        for row in rows[found == UNDECIDED]:
            found[row] = _classify_by_solving(study, X, signals[row])
        counts[found, rows] += 1
    return column, counts


def _generate_jobs(study: PhaseStudy) -> Iterator[tuple[int, range]]:
    """Rounds over all columns, each as long as those before it together, so the whole picture comes first."""
    longest = max(1, _JOB_SIZE // (study.n**3 * len(study.rhos)))
    start = 0
    while start < study.trials:
        stop = min(study.trials, start + min(max(start, 1), longest))
        yield from ((column, range(start, stop)) for column in range(len(study.deltas)))
        start = stop


def stream_diagram(study: PhaseStudy, workers: int | None = None) -> Generator[PhaseDiagram]:
    """Yield the diagram each time that trials arrive. Closing the generator cancels the rest."""
    counts = np.zeros((3, len(study.rhos), len(study.deltas)), dtype=np.int64)
    with closing(
        stream_jobs(partial(_run_trials, study), _generate_jobs(study), workers, cluster=True)
    ) as stream:
        for _, (column, arrived) in stream:
            counts[:, :, column] += arrived
            yield PhaseDiagram(study, *counts[[FAILURE, SUCCESS, UNDECIDED]])


def phase_diagram(
    n: int,
    deltas: ArrayLike,
    rhos: ArrayLike,
    trials: int = 20,
    seed: int = 0,
    matrix: str = "gaussian",
    signal: str = "signed",
    method: str = "basis_pursuit",
    workers: int | None = None,
    progress: Progress | None = None,
) -> PhaseDiagram:
    """Recover random signals of n unknowns from M = δn measurements and with k = ρM non-zeros."""
    grid = tuple(as_vector(deltas, "deltas").tolist()), tuple(as_vector(rhos, "rhos").tolist())
    study = PhaseStudy(n, *grid, trials, seed, matrix, signal, method)
    with closing(stream_diagram(study, workers)) as stream:
        for diagram in stream:
            if progress:
                progress(diagram.fraction_done)
    if unsolved := diagram.solver_failures.sum():
        message = f"The solver failed in {unsolved} trials, which the success rates leave out."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return diagram

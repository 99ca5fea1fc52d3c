"""The tasks that share a group structure, checked and reduced to what the likelihood needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import qr

from sparse_core.arrays import Array, Indices, Matrix, Vector, as_matrix, as_vector, require_aligned
from sparse_core.errors import InputError

MAX_VARIABLES = 500
# With designs, tasks × variables; each such pair holds a row of likelihoods.
MAX_COEFFICIENTS = 250_000
_CHUNK_CELLS = 2_000_000


class Reduced(NamedTuple):
    """Each design's triangular factor and the response in its basis, padded with zeros to one height."""

    factors: Array
    responses: Matrix
    spare_rows: int  # rows beyond that height, over all tasks; padding counts as negative
    spare_squares: float


class GaussianFit(NamedTuple):
    """With C = X diag(variances) Xᵀ + σ²I in each task."""

    pull: Matrix  # XᵀC⁻¹y, (task, variable)
    precision: Matrix  # diag(XᵀC⁻¹X)
    log_density: float  # Σ log N(y; 0, C)


@dataclass(frozen=True, eq=False)
class Tasks:
    """`responses[k]` is task k's response; without designs they form a matrix, a row a task."""

    responses: Any
    designs: Sequence[Matrix] | None
    names: tuple[str, ...]

    @property
    def count(self) -> int:
        return len(self.responses)

    @property
    def width(self) -> int:
        return len(self.names)

    def take(self, chosen: Indices) -> Tasks:
        if self.designs is None:
            return replace(self, responses=self.responses[chosen])
        return Tasks([self.responses[k] for k in chosen], [self.designs[k] for k in chosen], self.names)

    @cached_property
    def stacked(self) -> Matrix:
        """The variables' columns over all tasks: the designs' rows, or the responses without designs."""
        if self.designs is None:
            return self.responses
        return np.vstack(list({id(X): X for X in self.designs}.values()))  # A shared design counts once.

    @cached_property
    def pulls(self) -> Matrix:
        """Xᵀy for each task."""
        if self.designs is None:
            return self.responses
        return np.vecmat(self.reduced.responses, self.reduced.factors)

    @cached_property
    def too_few_rows(self) -> bool:
        """Whether the designs are past the point where, in simulations, the approximate evidence misleads."""
        if self.designs is None:
            return False
        rows_per_variable = np.median([len(X) / max(1, int(X.any(axis=0).sum())) for X in self.designs])
        return bool(rows_per_variable < (0.5 if self.count >= 1000 else 0.6))

    @cached_property
    def reduced(self) -> Reduced:
        assert self.designs is not None
        height = min(self.width, max(map(len, self.designs)))
        joined, spare_squares = np.zeros((self.count, height, self.width + 1)), 0.0
        for task, (design, response) in enumerate(zip(self.designs, self.responses, strict=True)):
            rows = np.column_stack([design, response])
            if len(rows) > height:
                rows = qr(rows, mode="r", check_finite=False)[0]
                spare_squares += rows[height, -1] ** 2
            joined[task, : len(rows)] = rows[:height]
        spare_rows = sum(map(len, self.designs)) - self.count * height
        return Reduced(joined[..., :-1], joined[..., -1], spare_rows, spare_squares)

    def gaussian_fit(self, variances: Matrix, noise_sd: float, means: Matrix | None = None) -> GaussianFit:
        """The exact posterior when every coefficient has a Gaussian prior; `means` need designs."""
        noise = noise_sd**2
        if self.designs is None:
            precision = 1 / (variances + noise)
            pull = self.responses * precision
            deviance = np.sum(pull * self.responses - np.log(precision / (2 * np.pi)))
            return GaussianFit(pull, precision, -deviance / 2)
        factors, responses, spare_rows, spare_squares = self.reduced
        deviance = spare_squares / noise + spare_rows * np.log(2 * np.pi * noise)
        if means is not None:
            responses = responses - np.matvec(factors, means)
        pull, precision = np.empty_like(variances), np.empty_like(variances)
        chunk = max(1, _CHUNK_CELLS // factors[0].size)
        for first in range(0, self.count, chunk):
            part = slice(first, first + chunk)
            covariance = (factors[part] * variances[part, None]) @ factors[part].mT
            diagonal = np.einsum("kii->ki", covariance)
            # The relative term keeps C positive definite where the noise is below its rounding error.
            diagonal += noise + 1e-13 * diagonal
            whitener = np.linalg.inv(np.linalg.cholesky(covariance))
            design, response = whitener @ factors[part], np.matvec(whitener, responses[part])
            pull[part], precision[part] = np.vecmat(response, design), np.sum(design**2, axis=1)
            deviance += np.sum(response**2 - np.log(np.einsum("kii->ki", whitener) ** 2 / (2 * np.pi)))
        return GaussianFit(pull, precision, -deviance / 2)


def _get_names(table: Any, width: int) -> tuple[str, ...]:
    return tuple(map(str, getattr(table, "columns", range(width))))


def _as_rows(values: Any, name: str) -> list[Any]:
    try:
        return list(values.to_numpy() if hasattr(values, "to_numpy") else values)
    except TypeError as error:
        raise InputError(f"{name} must hold one entry for each task, not a single value.") from error


def _with_designs(Y: Any, designs: Any) -> Tasks:
    responses, listed = _as_rows(Y, "Y"), _as_rows(designs, "designs")
    if listed and np.ndim(listed[0]) == 1:
        names, shared = _get_names(designs, len(listed[0])), as_matrix(designs, "designs")
        require_aligned(designs=designs, **{f"Y[{task}]": y for task, y in enumerate(responses)})
        vectors = [as_vector(y, f"Y[{task}]", len(shared)) for task, y in enumerate(responses)]
        return Tasks(vectors, [shared] * len(vectors), names)
    if len(listed) != len(responses) or not listed:
        raise InputError(
            f"There are {len(listed)} designs for {len(responses)} tasks. Give one for each task."
        )
    matrices = [as_matrix(design, f"designs[{task}]") for task, design in enumerate(listed)]
    names = _get_names(listed[0], matrices[0].shape[1])
    for task, matrix in enumerate(matrices):
        if matrix.shape[1] != len(names) or (
            hasattr(listed[task], "columns") and _get_names(listed[task], 0) != names
        ):
            raise InputError(
                f"designs[{task}] differs in its columns from designs[0]. Give every task the same."
            )
        require_aligned(**{f"designs[{task}]": listed[task], f"Y[{task}]": responses[task]})
        responses[task] = as_vector(responses[task], f"Y[{task}]", len(matrix))
    return Tasks(responses, matrices, names)


def require_variation(columns: Matrix, names: Sequence[str]) -> None:
    sizes = np.abs(columns).max(axis=0)
    constant = np.ptp(columns, axis=0) <= 1e-14 * sizes
    if (extreme := ~constant & ((sizes > 1e50) | (sizes < 1e-50))).any():
        raise InputError(
            f"Column '{names[extreme.argmax()]}' is too large or too small to square. Rescale it."
        )
    if constant.any():
        raise InputError(
            f"Column '{names[constant.argmax()]}' is constant, so it fits no group. Leave it out."
        )


def require_tasks(count: int) -> None:
    if count < 2:
        raise InputError(
            f"There is {'a single task' if count else 'no task'}, and groups are found from what is large "
            "together across tasks. Give many tasks, or cluster the columns by correlation instead."
        )


def require_width(width: int, most: int = MAX_VARIABLES) -> None:
    if not 2 <= width <= most:
        raise InputError(f"Groups are sought among 2 to {most} variables, not {width}.")


def validate_tasks(tasks: Tasks) -> Tasks:
    """The tasks, unless groups cannot be sought in them."""
    require_tasks(tasks.count)
    require_width(tasks.width)
    require_variation(tasks.stacked, tasks.names)
    if tasks.designs is not None:
        if tasks.count * tasks.width > MAX_COEFFICIENTS:
            raise InputError(
                f"With designs, tasks × variables may be {MAX_COEFFICIENTS:,} at most. Use fewer."
            )
        if not any(response.any() for response in tasks.responses):
            raise InputError("The response is zero in every task. Choose one that varies.")
    return tasks


def as_tasks(Y: Any, designs: Any = None) -> Tasks:
    """`designs` is one matrix a task, or a single matrix that all share."""
    if designs is not None:
        return validate_tasks(_with_designs(Y, designs))
    rows = _as_rows(Y, "Y")
    if rows and np.ndim(rows[0]) == 0:
        require_tasks(1)
    responses = as_matrix(Y, "Y")
    return validate_tasks(Tasks(responses, None, _get_names(Y, responses.shape[1])))


def compute_root_mean_square(values: Array) -> Vector:
    return np.sqrt(np.mean(values**2, axis=0))

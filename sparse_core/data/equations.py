"""A table as a system of linear equations."""

from sparse_core.arrays import as_matrix, as_vector
from sparse_core.errors import InputError
from sparse_core.io.reading import Table
from sparse_core.model.ensembles import SensingProblem

MAX_EQUATIONS, MAX_UNKNOWNS = 500, 5000


def read_equations(table: Table, response: str, noise: float) -> tuple[SensingProblem, tuple[str, ...]]:
    """The problem, and the unknowns' names. Nothing is filled in or encoded, as that would change it."""
    frame = table.frame
    if len(frame) > MAX_EQUATIONS or frame.shape[1] > MAX_UNKNOWNS + 1:
        raise InputError(
            f"The limit here is {MAX_EQUATIONS} equations in {MAX_UNKNOWNS:,} unknowns. "
            "Use fewer, or call sparse_core.recover from Python."
        )
    for name, has_gaps in frame.isna().any().items():
        if has_gaps or table.kinds[name] != "number":
            raise InputError(f"Column {name} has cells that are empty or not numbers. Fill or remove it.")
    X = frame.drop(columns=response)
    return SensingProblem(as_matrix(X, "X"), as_vector(frame[response], "y"), noise=noise), tuple(X)

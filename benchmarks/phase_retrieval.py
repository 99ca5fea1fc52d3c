"""The error of sparse phase retrieval beside hybrid input-output. Nothing here is timed."""

from collections.abc import Sequence

import numpy as np

from benchmarks.timing import print_table
from sparse_core.sensing.diffraction import aligned_error
from sparse_core.sensing.phase_retrieval import hybrid_input_output
from sparse_core.sensing.retrieval_trials import run_trial


def errors(photons: int, seed: int) -> tuple[float, float, float]:
    """The last is hybrid input-output given an advantage: the truth picks its support."""
    trial = run_trial(photons, seed=seed)
    data = trial.experiment
    runs = [hybrid_input_output(data.counts, data.seen, radius, seed=seed) for radius in (10, 11, 12)]
    return trial.sparse.error, trial.hio.error, min(aligned_error(run.density, data.density) for run in runs)


def main(budgets: Sequence[int] = (300, 1_000, 3_000, 10_000, 100_000), molecules: int = 60) -> None:
    def row(photons: int) -> list[object]:
        table = np.array([errors(photons, seed) for seed in range(molecules)])
        wins = np.sum(table[:, :1] < table[:, 1:], axis=0)
        return [f"{photons:,}", *table.mean(axis=0).round(2), f"{wins[0]} and {wins[1]}"]

    header = ["Photon budget", "Sparse prior", "HIO", "HIO, best support", f"Sparse wins, of {molecules}"]
    print_table("Phase retrieval, mean relative error", header, map(row, budgets))


if __name__ == "__main__":
    main()

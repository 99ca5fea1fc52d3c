"""Sparse phase retrieval against hybrid input-output, on the same simulated counts."""

from dataclasses import dataclass

from sparse_core.arrays import Matrix
from sparse_core.sensing.diffraction import SIZE, Experiment, align, aligned_error, diffract, molecule
from sparse_core.sensing.phase_retrieval import STRENGTH, Retrieval, hybrid_input_output, retrieve_phase

PHOTON_BUDGETS = (300, 1_000, 3_000, 10_000, 30_000, 100_000, 1_000_000)


@dataclass(frozen=True)
class Scored:
    """A reconstruction, aligned with the object only after its restart was chosen."""

    retrieval: Retrieval
    aligned: Matrix
    error: float

    @classmethod
    def of(cls, retrieval: Retrieval, truth: Matrix) -> Scored:
        return cls(retrieval, align(retrieval.density, truth), aligned_error(retrieval.density, truth))


@dataclass(frozen=True)
class Trial:
    experiment: Experiment
    sparse: Scored
    hio: Scored


def run_trial(
    photons: float, masked_radius: float = 2, strength: float = STRENGTH, atoms: int = 10, seed: int = 0
) -> Trial:
    experiment = diffract(molecule(atoms, seed), photons, masked_radius, seed)
    counts, seen, truth = experiment.counts, experiment.seen, experiment.density
    # With few photons, hybrid input-output does best in a support that clips the object's rim.
    support = SIZE / 4 - (photons < 10_000)
    return Trial(
        experiment,
        Scored.of(retrieve_phase(counts, seen, strength=strength, seed=seed), truth),
        Scored.of(hybrid_input_output(counts, seen, support, seed=seed), truth),
    )

"""The settings of the diffraction experiment, and its trials."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import pandas as pd
import streamlit as st

from pages._ui.runtime.progress import show_progress_bar
from pages._ui.widgets import bind_to_url, show_seed_input
from sparse_core.sensing.diffraction import MAX_ATOMS
from sparse_core.sensing.phase_retrieval import STRENGTH
from sparse_core.sensing.retrieval_trials import PHOTON_BUDGETS, Trial, run_trial

# Trials hold nothing of a visitor's, so a class that follows one link shares the work.
_shared_trial = lru_cache(maxsize=256)(run_trial)


@dataclass(frozen=True)
class Settings:
    photons: int
    masked_radius: int
    strength: float
    atoms: int
    seed: int
    molecules: int

    def trial(self, photons: int, molecule: int = 0) -> Trial:
        return _shared_trial(photons, self.masked_radius, self.strength, self.atoms, self.seed + molecule)

    def trials_by_budget(self) -> dict[int, list[Trial]]:
        trials: dict[int, list[Trial]] = {photons: [] for photons in PHOTON_BUDGETS}
        jobs = list(product(PHOTON_BUDGETS, range(self.molecules)))
        with show_progress_bar("Trying every photon budget…") as progress:
            for done, (photons, molecule) in enumerate(jobs):
                progress(done / len(jobs))
                trials[photons].append(self.trial(photons, molecule))
        return trials


def show_experiment_controls() -> Settings:
    with st.sidebar:
        photons = st.select_slider(
            "Photon budget",
            PHOTON_BUDGETS,
            1000,
            format_func="{:,}".format,
            **bind_to_url(
                "pr_photons", "The photons scattered, on average. Those that hit the masked centre are lost."
            ),
        )
        masked_radius = st.slider(
            "Masked centre (pixels)",
            max_value=6,
            value=2,
            **bind_to_url(
                "pr_mask", "The radius of the beam stop, which shields the detector from the direct beam."
            ),
        )
        strength = st.slider(
            "Prior's strength",
            max_value=3.0,
            value=STRENGTH,
            step=0.1,
            format="%.1f",
            **bind_to_url(
                "pr_strength",
                "The price of density, which rises away from the centre. At 0 only the counts matter.",
            ),
        )
        with st.expander("Object"):
            atoms = st.slider("Atoms", 2, MAX_ATOMS, 10, **bind_to_url("pr_atoms"))
            seed = show_seed_input("pr_seed")
            molecules = st.slider("Molecules in the error curve", 1, 5, 1, **bind_to_url("pr_molecules"))
    return Settings(photons, masked_radius, strength, atoms, seed, molecules)


def describe_trial(trial: Trial) -> str:
    sparse, hio = trial.sparse.error, trial.hio.error
    errors = f"The sparse prior is off by **{sparse:.0%}** and hybrid input-output by **{hio:.0%}**"
    if min(sparse, hio) > 0.6:
        meaning = "neither finds the molecule"
    elif sparse < 0.9 * hio:
        meaning = "the prior keeps noise out of the empty space"
    else:
        meaning = "here the prior gains little or nothing"
    return f"{errors}: {meaning}."


def build_error_table(trials: dict[int, list[Trial]], first_seed: int) -> pd.DataFrame:
    rows = [
        (photons, seed, trial.experiment.counts.sum(), trial.sparse.error, trial.hio.error)
        for photons, each in trials.items()
        for seed, trial in enumerate(each, first_seed)
    ]
    return pd.DataFrame(rows, columns=["Photon budget", "Seed", "Detected", "Sparse error", "HIO error"])

"""Page: recover a molecule from the few photons of its diffraction pattern."""

import streamlit as st

from pages._ui.layout import download_table, show_figure, show_mathematics, show_page_header, show_warnings
from pages._ui.phase_retrieval import build_error_table, describe_trial, show_experiment_controls
from pages._ui.runtime.progress import show_progress_bar
from sparse_core.figures import phase_retrieval as figures

show_page_header(
    "Phase retrieval", "A detector counts photons and loses their phase. A sparse prior brings it back."
)
settings = show_experiment_controls()
with show_progress_bar("Retrieving the phase…"):
    trial = settings.trial(settings.photons)
truth = trial.experiment.density

st.markdown(
    describe_trial(trial),
    help="Hybrid input-output is the classical method. It fits the measured amplitudes, noise and all.",
)
if trial.sparse.retrieval.stopped_short:
    show_warnings(["The search stopped before it reached a local solution. Try another seed."])
pictures = {
    "object": figures.build_density_figure(truth, truth, "Object"),
    "pattern": figures.build_pattern_figure(trial.experiment),
    "sparse": figures.build_density_figure(trial.sparse.aligned, truth, "Sparse prior"),
    "hio": figures.build_density_figure(trial.hio.aligned, truth, "Hybrid input-output"),
}
for column, (name, figure) in zip(st.columns(4), pictures.items(), strict=True):
    with column:
        show_figure(figure, f"pr_{name}_figure")

curve, restarts = st.columns([2, 1])
with restarts:
    show_figure(figures.build_restarts_figure(trial.sparse.retrieval), "pr_restarts_figure")
    st.caption("The winner is chosen without seeing the object.")

show_mathematics(r"""
A density $f \ge 0$ has the Fourier transform $F$, and each pixel counts $N \sim \text{Poisson}(|F|^2)$
photons. Following Ikeda and Kono, an exponential prior on $f$ gives the estimate that maximises

$$\sum_{\text{unmasked}} \left(N \ln|F|^2 - |F|^2\right) - \sum \rho f .$$

The weight used here, $\rho = \text{strength} \cdot (1 + r^2/R^2)$ at distance $r$ from the centre, and
the search are this project's own. **Hybrid input-output** instead imposes the amplitudes $\sqrt{N}$,
noise and all, and a disc outside which $f = 0$. Both are told the object's rough radius $R$, and keep
the best of six restarts by their own objective. A shift or a half-turn leaves the pattern unchanged, so
pictures are aligned before scoring.
""")

with curve:
    trials = settings.trials_by_budget()
    show_figure(figures.build_error_figure(trials, settings.photons), "pr_error_figure")
    download_table(build_error_table(trials, settings.seed), "phase_retrieval_errors")

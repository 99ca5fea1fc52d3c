"""The controls and views of the phase diagram's page."""

import time
from contextlib import closing
from dataclasses import replace
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages._ui.layout import show_figure, show_table
from pages._ui.runtime.cache import get_or_compute
from pages._ui.runtime.job_queue import count_job_slots
from pages._ui.sensing import choose_ensemble
from pages._ui.widgets import bind_to_url, choose, show_seed_input
from sparse_core.errors import InputError
from sparse_core.figures.phase_diagram import build_phase_figure
from sparse_core.figures.recovery import build_signal_figure
from sparse_core.parallel import Progress
from sparse_core.sensing.phase_transition import (
    METHODS,
    PhaseDiagram,
    PhaseStudy,
    build_uniform_grid,
    stream_diagram,
)
from sparse_core.sensing.recovery import SUCCESS_ERROR

# N³ times the number of trials, which is roughly the cost of a study.
_WORK_LIMIT = 400**3 * 8000
_FIRST_FRAME_SECONDS, _FRAME_SECONDS = 0.25, 0.7


def choose_study() -> PhaseStudy:
    n = st.slider("Unknowns, N", 20, 400, 100, 20, **bind_to_url("ph_n", "More sharpen the edge."))
    method = choose("Method", METHODS, "ph_method", "Least L1 norm, or adding one column at a time.")
    matrix, signal = choose_ensemble("ph")
    with st.expander("Grid and trials"):
        cells = st.slider("Cells along each axis", 5, 40, 20, **bind_to_url("ph_cells"))
        trials = st.slider("Trials in each cell", 1, 100, 20, **bind_to_url("ph_trials"))
        seed = show_seed_input("ph_seed")
    if n**3 * cells**2 * trials > _WORK_LIMIT:
        raise InputError(
            "This study is too large for a shared server. "
            "Lower N, the cells or the trials, or run it with the phase-diagram command."
        )
    return PhaseStudy(
        n, build_uniform_grid(cells), build_uniform_grid(cells), trials, seed, matrix, signal, method
    )


def _grow(study: PhaseStudy, slot: DeltaGenerator, progress: Progress) -> PhaseDiagram:
    next_frame = time.monotonic() + _FIRST_FRAME_SECONDS
    with closing(stream_diagram(study, count_job_slots())) as stream:
        for frame, diagram in enumerate(stream):
            progress(diagram.fraction_done)
            if time.monotonic() > next_frame:
                with slot:
                    show_figure(build_phase_figure(diagram), f"ph_frame_{study.method}_{frame}")
                next_frame = time.monotonic() + _FRAME_SECONDS
    return diagram


def compute_live_diagram(study: PhaseStudy, slot: DeltaGenerator) -> PhaseDiagram:
    """The finished diagram. While trials arrive, it is drawn in `slot`, with a bar in the sidebar."""
    with st.sidebar:
        return get_or_compute(
            f"phase_{study.method}", study, partial(_grow, study, slot), "Running trials…", shared=True
        )


def _take_click() -> None:
    for point in st.session_state["ph_diagram"]["selection"]["points"]:
        st.session_state["ph_delta"], st.session_state["ph_rho"] = round(point["x"], 3), round(point["y"], 3)


def _summarise_diagram(diagram: PhaseDiagram) -> str:
    distance = diagram.distance_from_theory
    edge = (
        "no column crosses 50% success"
        if distance is None
        else f"the edge lies on average **{abs(distance):.3f} {'above' if distance > 0 else 'below'}** "
        "the curve that theory gives for basis pursuit"
    )
    return f"In {diagram.trials.sum():,} trials, {edge}. Solver failures: {diagram.solver_failures.sum()}."


def _show_trial_panel(study: PhaseStudy) -> tuple[int, int]:
    """Show one trial, and return its cell."""
    picture = st.container()
    with st.container(horizontal=True):
        delta = st.number_input(
            "δ", 0.0, 1.0, 0.5, 0.05, "%.3f", **bind_to_url("ph_delta", "Measurements per unknown, M/N.")
        )
        rho = st.number_input(
            "ρ", 0.0, 1.0, 0.3, 0.05, "%.3f", **bind_to_url("ph_rho", "Non-zeros per measurement, k/M.")
        )
        trial = st.number_input("Trial", 1, 100, 1, **bind_to_url("ph_trial"))
    st.caption("Click a cell, or type its place, to see one of its trials.")
    row, column = study.nearest_cell(delta, rho)
    trial = min(trial, study.trials)
    problem, recovery = study.replay(row, column, trial - 1)
    assert problem.coef is not None
    error = recovery.error(problem.coef)
    outcome = (
        "solver failed" if not recovery.converged else "recovered" if error < SUCCESS_ERROR else "missed"
    )
    sizes = f"M = {len(problem.X)}, k = {study.sparsities(column)[row]}"
    with picture:
        title = f"Trial {trial}, {sizes}: {outcome}, error {error:.1g}"
        show_figure(build_signal_figure(recovery.coef, problem.coef, title, 390), "ph_trial_figure")
    return row, column


def show_diagram_tab(study: PhaseStudy) -> None:
    sentence = st.empty()
    sentence.markdown("The diagram sharpens as trials arrive.")
    left, right = st.columns([4, 3])
    slot = left.empty()
    with right:
        cell = _show_trial_panel(study)
    diagram = compute_live_diagram(study, slot)
    sentence.markdown(
        _summarise_diagram(diagram), help="Donoho and Tanner's curve is where recovery stops as N grows."
    )
    with slot:
        show_figure(
            build_phase_figure(diagram, cell), "ph_diagram", on_select=_take_click, selection_mode="points"
        )


def show_rivals_tab(study: PhaseStudy) -> None:
    st.markdown("Both methods meet the same matrices and signals. The higher edge recovers more.")
    slots = {method: column.empty() for method, column in zip(METHODS, st.columns(2), strict=True)}
    diagrams: list[PhaseDiagram] = []
    for method, slot in slots.items():
        diagram = compute_live_diagram(replace(study, method=method), slot)
        with slot:
            show_figure(build_phase_figure(diagram, rival=diagrams[0] if diagrams else None), f"ph_{method}")
        diagrams.append(diagram)


def show_counts_tab(study: PhaseStudy) -> None:
    slot = st.empty()
    table = compute_live_diagram(study, slot).table()
    with slot.container():
        show_table(table, "phase_diagram", height=500)

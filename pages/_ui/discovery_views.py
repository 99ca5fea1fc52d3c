"""The tabs of the group discovery page."""

from collections.abc import Sequence
from itertools import product

import pandas as pd
import streamlit as st

from pages._ui.discovery_data import Study
from pages._ui.layout import download_table, show_figure, show_input_errors, show_table
from pages._ui.runtime.cache import get_or_compute
from pages._ui.upload import show_notices
from pages._ui.widgets import bind_to_url
from sparse_core.arrays import Vector
from sparse_core.discovery.discover import METHODS
from sparse_core.discovery.held_out import compare_on_held_out
from sparse_core.discovery.partitions import Groups, count_misplaced, describe
from sparse_core.discovery.simulation import SEARCHES, run_experiment_two
from sparse_core.discovery.summary import build_comparison_table, describe_discovery, group_table
from sparse_core.figures import discovery as figures
from sparse_core.text import format_code_span


def show_send_groups_button(groups: Groups, weights: Vector, names: Sequence[str]) -> None:
    meaning = "They apply there to data with the same column names, such as the same file."
    if st.button("Send these groups to the group lasso", icon=":material/arrow_forward:", help=meaning):
        labels = [f"Group {number + 1}" for number in range(len(groups))]
        members = [[names[member] for member in group] for group in groups]
        st.session_state["discovered_groups"] = {
            "groups": dict(zip(labels, members, strict=True)),
            "weights": dict(zip(labels, weights.tolist(), strict=True)),
        }
        st.switch_page("pages/group_lasso.py")


def show_groups_view(study: Study) -> None:
    found, names = study.search("best"), study.tasks.names
    assert found.observed is not None and found.together is not None
    sentence = describe_discovery(found, study.truth)
    if study.noise_sd is None:
        sentence += f" The noise is estimated at {found.noise_sd:.2g}."
    if found.cannot_tell:
        st.warning(sentence, icon=":material/help:")
    else:
        st.markdown(
            sentence, help="A group's f is the precision of its coefficients: a small f makes them large."
        )
    height = 280 if len(names) <= 12 else 400
    picture, pairs = st.columns([3, 2])
    with picture:
        show_figure(
            figures.build_tasks_figure(found.observed, found.groups, names, height), "gd_tasks_figure"
        )
    with pairs:
        title = "Probability of sharing a group"
        show_figure(
            figures.build_pairs_figure(found.together, found.groups, names, title, height), "gd_pairs_figure"
        )
    table = build_comparison_table(map(study.search, METHODS), names, study.truth)
    shown = table.assign(
        Search=table["Search"].str.replace(" ", "\N{NO-BREAK SPACE}"),
        Groups=table["Groups"].map(str if study.truth else format_code_span),
    )
    st.table(shown, border="horizontal", hide_index=True)
    with st.container(horizontal=True):
        download_table(table, "searches", "Download this table")
        shared = pd.DataFrame(found.together, names, names).rename_axis("")
        download_table(shared.reset_index(allow_duplicates=True), "sharing", "Download the probabilities")
    show_notices(study.notices + found.notices)


def replay_view(study: Study) -> None:
    found, names = study.search("greedy"), study.tasks.names
    truth = study.truth.groups if study.truth else None
    failures = [step.variable + 1 for step in found.steps if truth and step.broken_merges(truth)]
    # The key holds the number of steps, so that other tasks cannot leave the slider out of range.
    done = st.slider("Step", 1, len(names), len(names), **bind_to_url(f"gd_step{len(names)}"))
    step = found.steps[done - 1]
    joined = format_code_span(describe(step.groups[step.choice - 1], names)) if step.choice else ""
    action = f"joins {joined}, which adds {step.gains.max():.1f}" if joined else "stays alone"
    sentence = f"Variable {format_code_span(names[step.variable])} {action}; the log evidence is now "
    sentence += f"{step.scores.max():,.1f}."
    if failures and truth:
        sentence += (
            " The paper assumes that joining part of one's true group always helps. **That fails at step"
            f"{'s' * (len(failures) > 1)} {', '.join(map(str, failures))}** (✗). Misplaced in the end: "
            f"{count_misplaced(found.groups, truth)}."
        )
    elif truth:
        sentence += (
            " The paper's assumption, that joining part of one's true group helps, holds at every step."
        )
    st.markdown(sentence, help="The evidence is the probability of the data under a choice of groups.")
    so_far, choices = st.columns(2)
    with so_far:
        show_figure(figures.replay_figure(found.steps, done, names, truth), "gd_replay_figure")
    with choices:
        show_figure(figures.build_step_figure(step, names, truth), "gd_step_figure")
    rows = [
        (names[step.variable], describe(group, names), score)
        for step in found.steps
        for group, score in zip(((), *step.groups), step.scores, strict=True)
    ]
    download_table(pd.DataFrame(rows, columns=["variable", "joins", "log evidence"]), "algorithm_1_steps")


def show_experiment_view() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        trials = st.number_input("Trials a point", 5, 100, 20, 5, width=150, **bind_to_url("gd_trials"))
        sentence = st.empty()
    seed = st.session_state.get("gd_seed", 0)
    curves = get_or_compute(
        "gd_curves",
        (trials, seed),
        lambda progress: run_experiment_two(trials=trials, seed=seed, progress=progress),
        shared=True,
    )
    greedy, best = curves.mean[0, curves.task_counts.index(50) : curves.task_counts.index(200) + 1].mean(
        axis=0
    )
    sentence.markdown(
        f"The paper's Figure 4, on three random groups. At f = 0.2 and 50 to 200 tasks, Best misplaces "
        f"{best:.2f} variables, against {greedy:.2f} for Algorithm 1. At f = 20 noise drowns the signal."
    )
    show_figure(figures.build_error_figure(curves), "gd_error_figure")
    settings = product(curves.f_values, curves.task_counts, map(METHODS.get, SEARCHES))
    table = pd.DataFrame(settings, columns=["f", "tasks", "search"])
    download_table(table.assign(misplaced=curves.mean.ravel(), se=curves.se.ravel()), "error_against_tasks")


def show_held_out_view(study: Study) -> None:
    with show_input_errors():
        result = get_or_compute(
            "gd_held_out",
            study.key,
            lambda progress: compare_on_held_out(
                study.simulation or study.tasks, study.noise_sd, 0, progress
            ),
            "Fitting held-out tasks…",
        )
        change, se = result.change("Discovered groups")
        st.markdown(
            f"On {len(result.errors['LASSO'])} tasks that discovery never saw, the latent group lasso with "
            f"the found groups and weights √f has **{abs(change):.0%} {'less' if change < 0 else 'more'}** "
            f"{result.measure} than the LASSO (± {se:.0%})."
        )
        show_figure(figures.build_held_out_figure(result), "gd_held_out_figure")
        rows = [(rival, result.mean(rival), *result.change(rival)) for rival in result.errors]
        download_table(pd.DataFrame(rows, columns=["penalty", "error", "change", "se"]), "held_out_errors")
    found = study.search("best")
    if study.uploaded:
        show_send_groups_button(found.groups, found.weights, study.tasks.names)
    else:
        st.caption("Groups found in a file of your own can be sent from here to the group lasso page.")
    digits = dict.fromkeys(("f", "weight"), st.column_config.NumberColumn(format="%.3g"))
    show_table(group_table(found, study.tasks.names), "discovered_groups", column_config=digits)

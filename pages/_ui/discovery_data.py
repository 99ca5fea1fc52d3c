"""The choice of tasks on the group discovery page."""

from collections.abc import Hashable
from dataclasses import dataclass

import streamlit as st

from pages._ui.dataset import choose_dataset
from pages._ui.layout import show_input_errors
from pages._ui.runtime.cache import get_or_compute
from pages._ui.upload import upload_table
from pages._ui.widgets import bind_to_url, choose, show_seed_input
from sparse_core.data.dataset import Dataset, default_roles, prepare
from sparse_core.data.examples import example_table
from sparse_core.data.task_tables import TaskLayout, build_tasks
from sparse_core.discovery.discover import Discovery, discover
from sparse_core.discovery.simulation import TABLE_1, TABLE_2, Simulation, Truth, simulate
from sparse_core.discovery.tasks import Tasks
from sparse_core.discovery.truth_text import parse_truth
from sparse_core.io.table import Table

_SOURCES = {
    "table1": "The paper's Table 1",
    "table2": "The paper's Table 2",
    "weak": "Weak signal, f = 20",
    "own": "Your own truth",
    "brick": "A brick wall (real)",
    "file": "Your own file",
    "single": "One response, no tasks",
}
_PRESETS = {"table1": TABLE_1, "table2": TABLE_2, "weak": Truth(TABLE_1.groups, (20.0,) * 3)}
_BY_ROW, _LONG, _RESPONSES, _SINGLE = _SHAPES = (
    "A row per task",
    "A column names the task",
    "Several responses, one design",
    "One response, no tasks",
)
_MOST_VARIABLES, _MOST_WITH_DESIGNS = 200, 30


@dataclass(frozen=True)
class Study:
    key: Hashable
    tasks: Tasks
    noise_sd: float | None
    simulation: Simulation | None = None
    notices: tuple[str, ...] = ()
    uploaded: bool = False

    @property
    def truth(self) -> Truth | None:
        return self.simulation.truth if self.simulation else None

    def search(self, method: str) -> Discovery:
        return get_or_compute(
            f"gd_{method}",
            self.key,
            lambda progress: discover(self.tasks, self.noise_sd, method, progress=progress),
            "Searching for groups…",
        )


def _build_simulated_study(truth: Truth, count: int, rows: int | None, seed: int, known_noise: bool) -> Study:
    key = (truth, count, rows, seed)
    simulation = get_or_compute("gd_tasks", key, lambda _: simulate(truth, count, rows, seed=seed))
    return Study((key, known_noise), simulation.tasks, 1.0 if known_noise else None, simulation)


def _choose_simulated_study(source: str) -> Study:
    if source == "own":
        text = st.text_area(
            "True groups",
            "1-3: 0.1\n4, 6, 8: 0.3\n5, 7, 9-12: 0.2",
            max_chars=2000,
            **bind_to_url(
                "gd_truth",
                "One group a line: its variables, a colon, and its f. A small f makes large coefficients.",
            ),
        )
    count = st.select_slider(
        "Tasks, K",
        (10, 20, 30, 50, 100, 200, 300, 500, 1000, 2000),
        1000,
        **bind_to_url(
            "gd_tasks", "Each task is a regression with its own coefficients. All share the groups."
        ),
    )
    designs = {"identity": "Identity, as in the paper", "random": "Random, one a task"}
    rows = None
    if (
        choose("Design", designs, "gd_design", "The identity shows each coefficient once, plus noise.")
        == "random"
    ):
        rows = st.slider("Rows a task", 2, 40, 8, **bind_to_url("gd_rows"))
    seed = show_seed_input("gd_seed")
    estimate = st.toggle("Estimate the noise", **bind_to_url("gd_estimate", "It is 1 in truth."))
    limit = _MOST_WITH_DESIGNS if rows else _MOST_VARIABLES
    truth = parse_truth(text, limit) if source == "own" else _PRESETS[source]
    return _build_simulated_study(truth, count, rows, seed, not estimate)


def _from_table(table: Table, layout: TaskLayout, noise_sd: float | None, uploaded: bool = False) -> Study:
    key = (table.digest, layout)
    tasks, notices = get_or_compute("gd_tasks", key, lambda _: build_tasks(table, layout))
    return Study((key, noise_sd), tasks, noise_sd, notices=notices, uploaded=uploaded)


def _choose_uploaded_study() -> Study | Dataset | None:
    if (table := upload_table("CSV or Excel file", "gd_file")) is None:
        return None
    shape = st.selectbox("Shape of the table", _SHAPES)
    columns = list(table.kinds)
    task, responses = None, []
    if shape == _LONG:
        task = st.selectbox("Task column", columns)
    if shape == _RESPONSES:
        responses = st.multiselect("Responses", columns, columns[-2:])
    elif shape != _BY_ROW:
        responses = [st.selectbox("Response", columns, columns.index(default_roles(table).response))]
    if len(responses) == 1 and not task:
        key = (table.digest, responses[0])
        return get_or_compute("gd_tasks", key, lambda _: prepare(table, default_roles(table, responses[0])))
    with st.expander("Columns and noise"):
        leave_out = st.multiselect("Leave out", columns)
        standardize = st.toggle("Standardise", True, help="Otherwise the columns' units decide the groups.")
        noise_sd = st.number_input(
            "Noise", 1e-6, 1e9, None, 0.1, "%g", placeholder="Estimated", help="Its sd, after standardising."
        )
    if shape == _RESPONSES and not responses:
        return None
    return _from_table(
        table, TaskLayout(tuple(responses), task, tuple(leave_out), standardize), noise_sd, uploaded=True
    )


def choose_study() -> Study | Dataset:
    """The visitor's tasks, or their data if it has one response. Bad input leaves the last choice."""
    with st.sidebar:
        source = choose("Tasks from", _SOURCES, "gd_source")
        if source == "single":
            return choose_dataset()
        study: Study | Dataset | None = None
        with show_input_errors():
            if source == "brick":
                st.caption(
                    "Each task is a 4 × 4 patch of a picture of a wall (CC0Textures). Variable x2y1 is "
                    "how much it holds of the cosine with 2 half-waves across and 1 down."
                )
                study = _from_table(example_table("brick_patches"), TaskLayout(), None)
            else:
                study = _choose_uploaded_study() if source == "file" else _choose_simulated_study(source)
        if study is None:
            st.caption("The page shows the previous tasks until these can be used.")
            study = st.session_state.get("_gd_study") or _build_simulated_study(TABLE_1, 1000, None, 0, True)
    st.session_state["_gd_study"] = study
    return study

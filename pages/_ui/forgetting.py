"""The task that the networks learn, and the words and tables that describe what they kept."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import streamlit as st

from pages._ui.dataset import choose_dataset
from pages._ui.runtime.cache import get_or_compute
from pages._ui.widgets import bind_to_url, show_seed_input
from sparse_core.analysis.settings import select_test_rows
from sparse_core.data.validation import RANDOM
from sparse_core.figures.forgetting import MOST_INPUTS, MOST_OUTPUTS
from sparse_core.forgetting import ForgettingStudy, Pair, forgetting_study
from sparse_core.model.boolean_rules import RULES, truth_table
from sparse_core.parallel import Progress

_RULE, _DATA = "Boolean rule", "Data set"
_LONGEST_LIST = 50


@dataclass(frozen=True)
class Lesson:
    """A study with its names. A rule reads the first `relevant` inputs; for real data that is not known."""

    key: Hashable
    study: ForgettingStudy
    names: Sequence[str]
    response: str
    relevant: int | None = None
    notices: tuple[str, ...] = ()

    def caption(self, pair: Pair) -> str:
        kept = [self.names[each] for each in pair.forgetting.inputs]
        listed = ", ".join(kept)
        if not 0 < len(listed) <= _LONGEST_LIST:
            listed = f"{len(kept)} of the inputs"
        verdict = ""
        if self.relevant is not None:
            needed = self.names[: self.relevant]
            verdict = (
                " (exactly the rule's inputs)"
                if kept == [*needed]
                else f" (the rule reads {', '.join(needed)})"
            )
        return (
            f"After training, forgetting keeps {listed}{verdict} through {pair.forgetting.connections} of "
            f"{pair.decay.shape.connections} connections; weight decay keeps {pair.decay.connections}."
        )

    def notes(self) -> list[str]:
        task = self.study.task
        notes = [
            f"Trained on {task.columns.shape[1]:,} rows and scored on {len(task.held_out_y):,} others, "
            "which also chose the opening λ. Training is not convex, so each network is a local solution.",
            "A line's width shows the size of its weight; a hollow node is cut off.",
        ]
        if len(self.names) > MOST_INPUTS:
            notes.append(f"The {MOST_INPUTS} leading inputs of {len(self.names)} are drawn.")
        if len(task.targets) > MOST_OUTPUTS:
            notes.append(f"The first {MOST_OUTPUTS} classes of {len(task.targets)} are drawn.")
        return [*notes, *task.notices, *self.notices]

    def inputs_table(self, pair: Pair) -> pd.DataFrame:
        table = pd.DataFrame({"Input": self.names, "Survives": pair.forgetting.influence != 0})
        if self.relevant is not None:
            table["In the rule"] = table.index < self.relevant
        table["Influence, forgetting"] = pair.forgetting.influence
        table["Influence, weight decay"] = pair.decay.influence
        return table.sort_values("Influence, forgetting", ascending=False, kind="stable")

    def weights_table(self, pair: Pair) -> pd.DataFrame:
        weights = np.vstack([pair.forgetting.input_weights.T, pair.forgetting.output_weights])
        outputs = [f"output {each + 1}" for each in range(pair.forgetting.shape.outputs)]
        table = pd.DataFrame(weights, columns=[f"hidden {each + 1}" for each in range(weights.shape[1])])
        table.insert(0, "Node", [*self.names, *outputs])
        return table[weights.any(axis=1)]


def _show_network_controls() -> tuple[int, int]:
    with st.sidebar.expander("Network"):
        return (
            st.slider("Hidden units", 1, 10, 6, **bind_to_url("fg_hidden")),
            show_seed_input("fg_seed", "Draws the rows and the first weights."),
        )


def _build_rule_lesson() -> Lesson:
    with st.sidebar:
        rule = st.selectbox("Rule", list(RULES), **bind_to_url("fg_rule"))
        inputs = st.slider(
            "Inputs", 9, 12, 10, **bind_to_url("fg_inputs", "The rule ignores all but the first few.")
        )
        rows = st.slider("Training rows", 20, 400, 200, 20, **bind_to_url("fg_rows"))
        flipped = st.slider(
            "Wrong answers",
            max_value=20,
            format="%d%%",
            **bind_to_url(
                "fg_flipped",
                "The share of training rows whose answer is flipped. Held-out rows follow the rule.",
            ),
        )
    hidden, seed = _show_network_controls()
    key = (rule, inputs, rows, flipped, hidden, seed)

    def learn(progress: Progress) -> Lesson:
        table = truth_table(rule, inputs, rows, flipped / 100, seed)
        study = forgetting_study(table.X, table.y, True, table.held_out, hidden, seed=seed, progress=progress)
        return Lesson(key, study, table.names, "answer", table.relevant)

    return get_or_compute("forgetting", key, learn, "Training the networks…", shared=True)


def _build_data_lesson() -> Lesson:
    dataset = choose_dataset("iris")
    hidden, seed = _show_network_controls()
    key = (dataset.key, hidden, seed)

    def learn(progress: Progress) -> Lesson:
        classify = dataset.family in ("binomial", "multinomial")
        held_out = select_test_rows(dataset, seed)
        X = dataset.design_for(~held_out)
        study = forgetting_study(X, dataset.y, classify, held_out, hidden, seed=seed, progress=progress)
        roles = dataset.roles
        unused = roles.weights or roles.offset or roles.forced
        notices: tuple[str, ...] = (
            ("The networks use no weights, offset or forced columns.",) if unused else ()
        )
        if dataset.validation.scheme != RANDOM:
            notices += (dataset.validation.description,)
        return Lesson(key, study, dataset.names, dataset.response, notices=notices)

    return get_or_compute("forgetting", key, learn, "Training the networks…")


def choose_lesson() -> Lesson:
    source = st.sidebar.radio("Learn", [_RULE, _DATA], horizontal=True, **bind_to_url("fg_source"))
    return _build_rule_lesson() if source == _RULE else _build_data_lesson()

"""The controls that define a model, and the analysis that they lead to."""

from collections.abc import Sequence

import streamlit as st

from pages._ui.runtime.cache import get_or_compute
from pages._ui.widgets import bind_to_url, show_seed_input
from sparse_core.analysis import Analysis, ModelSettings, analyse
from sparse_core.analysis.settings import get_penalty_parameters, list_usable_penalties, make_penalty
from sparse_core.data.dataset import Dataset
from sparse_core.model.penalties import L1, Penalty
from sparse_core.model.registry import PENALTIES
from sparse_core.regression.weighting import has_weights


def show_parameter_controls(
    dataset: Dataset, prefix: str, label: str, start: Penalty | None = None
) -> Penalty:
    """The penalty named `label`, with a slider for each of its parameters in the current container."""
    kind = PENALTIES[label]
    values = {
        field.name: st.slider(
            field.metadata["label"],
            float(field.metadata["min"]),
            float(field.metadata["max"]),
            getattr(start if type(start) is kind else kind, field.name),
            **bind_to_url(f"{prefix}_{kind.__name__.lower()}_{field.name}", field.metadata["help"]),
        )
        for field in get_penalty_parameters(kind)
    }
    return make_penalty(kind, dataset, **values)


def show_penalty_controls(dataset: Dataset, prefix: str, penalties: Sequence[str] | None = None) -> Penalty:
    """A choice among the labels `penalties` (by default, all) that suit the data, in the sidebar."""
    labels = [
        label
        for label in (PENALTIES if penalties is None else penalties)
        if label in list_usable_penalties(dataset)
    ]
    if not labels:
        return L1()
    with st.sidebar:
        label = labels[0]
        if len(labels) > 1:
            label = st.selectbox(
                "Penalty",
                labels,
                **bind_to_url(
                    f"{prefix}_penalty",
                    "What λ charges for. Group penalties keep the levels of a text column together.",
                ),
            )
        return show_parameter_controls(dataset, prefix, label)


def show_model_controls(
    dataset: Dataset, prefix: str, penalties: Sequence[str] | None = None
) -> ModelSettings:
    """The penalty and, folded away, the rest. With `penalties=()` the page supplies its own penalty."""
    penalty = show_penalty_controls(dataset, prefix, penalties)

    def switch(label: str, name: str, explanation: str, default: bool = False) -> bool:
        return st.checkbox(label, default, **bind_to_url(f"{prefix}_{name}", explanation))

    with st.sidebar.expander("Model options"):
        adaptive = has_weights(penalty) and switch(
            "Adaptive", "adaptive", "Penalise a variable less, the larger a first ridge fit finds it."
        )
        relaxed = switch(
            "Relaxed",
            "relaxed",
            "Keep the selected variables, but undo as much of their shrinkage as cross-validation favours.",
        )
        standardize = switch(
            "Standardise", "standardize", "Penalise every column as if it had the same spread.", True
        )
        intercept = switch("Intercept", "intercept", "Fit a constant term, which is not penalised.", True)
        folds = st.number_input("Folds", 2, 20, 10, **bind_to_url(f"{prefix}_folds", "For cross-validation."))
        seed = show_seed_input(f"{prefix}_seed", "Deals the rows into folds.")
    return ModelSettings(penalty, standardize, intercept, folds, seed, adaptive, relaxed)


def get_analysis(dataset: Dataset, settings: ModelSettings, slot: str = "analysis") -> Analysis:
    return get_or_compute(
        slot,
        (dataset.key, dataset.name, settings),
        lambda progress: analyse(dataset, settings, progress),
        "Fitting and cross-validating…",
    )

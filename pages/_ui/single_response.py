"""What the group discovery page offers for data with one response: two kinds of clustering."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from pages._ui.discovery_views import show_send_groups_button
from pages._ui.layout import show_figure, show_table
from pages._ui.runtime.cache import get_or_compute
from pages._ui.widgets import bind_to_url, show_open_tab
from sparse_core.data.dataset import Dataset
from sparse_core.discovery.partitions import Groups, cluster_by_correlation, compute_absolute_correlations
from sparse_core.discovery.tasks import require_width
from sparse_core.errors import InputError
from sparse_core.figures.discovery import build_pairs_figure
from sparse_core.model.penalties import Oscar
from sparse_core.regression.clusters import cluster_table, tied_clusters
from sparse_core.regression.fitting import fit_path


def _cluster_by_correlation(dataset: Dataset) -> tuple[Groups, pd.DataFrame]:
    count = st.slider("Clusters", 1, 20, 3, **bind_to_url("gd_clusters"))
    groups = cluster_by_correlation(dataset.X, min(count, len(dataset.names)))
    st.caption("Ward's clustering of the predictors' correlations. It ignores the response.")
    members = [", ".join(dataset.names[member] for member in group) for group in groups]
    return groups, pd.DataFrame({"cluster": range(1, len(groups) + 1), "variables": members})


def _cluster_by_oscar(dataset: Dataset) -> tuple[Groups, pd.DataFrame]:
    strengths = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
    left, right = st.columns(2)
    c = left.select_slider(
        "Pull to ties, c",
        strengths,
        1.0,
        **bind_to_url("gd_c", "How hard OSCAR pulls coefficients to one size."),
    )
    depth = right.slider("Way down the λ path, %", 1, 100, 25, **bind_to_url("gd_depth"))
    if dataset.family == "multinomial":
        raise InputError(
            "With several classes OSCAR ties no whole variables. Cluster by correlation instead."
        )
    options = dataset.fit_options
    path = get_or_compute(
        "gd_oscar",
        (dataset.key, c),
        lambda progress: fit_path(dataset.X, dataset.y, penalty=Oscar(c), progress=progress, **options),
    )
    fit = path.at(path.lambdas[depth * (len(path.lambdas) - 1) // 100])
    st.caption(
        f"Variables whose coefficients OSCAR ties to one size, at λ = {fit.lam:.3g}. Zeros are left out."
    )
    return tied_clusters(fit), cluster_table(fit, dataset.names)


def _show_clusters(cluster: Callable[[Dataset], tuple[Groups, pd.DataFrame]], dataset: Dataset) -> None:
    require_width(len(dataset.names), most=1000)
    listing, picture = st.columns(2)
    with listing:
        groups, table = cluster(dataset)
        show_table(table, "clusters")
        if not groups:
            return
        show_send_groups_button(groups, np.sqrt([len(group) for group in groups]), dataset.names)
    with picture:
        sizes = compute_absolute_correlations(dataset.X)
        figure = build_pairs_figure(sizes, groups, dataset.names, "Size of the correlation", 420)
        show_figure(figure, "gd_correlation_figure")


def show_single_response_view(dataset: Dataset) -> None:
    st.info(
        "Group discovery cannot apply here. It finds variables that are large in the same tasks, and one "
        "response is a single task. The clusterings below are **not** the paper's method."
    )
    methods = {"Clustering by correlation": _cluster_by_correlation, "OSCAR's clusters": _cluster_by_oscar}
    show_open_tab(
        {name: partial(_show_clusters, each) for name, each in methods.items()}, "gd_single", dataset
    )

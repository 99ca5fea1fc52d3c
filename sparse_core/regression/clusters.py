"""The clusters that OSCAR forms: variables whose coefficients it ties to one magnitude."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sparse_core.regression.linear_model import Fit, LinearModel


def tied_clusters(fit: Fit) -> tuple[tuple[int, ...], ...]:
    """The selected variables, grouped by magnitude as penalised, largest first.

    A cluster may have one member. For a multinomial fit, the indices are those of `coef.ravel()`.
    """
    size = np.abs(fit.standardized_coef).ravel()
    order = np.argsort(-size, kind="stable")[: np.count_nonzero(size)]
    # Ties are exact in the solver; converting to the caller's units and back leaves only rounding.
    breaks = np.flatnonzero(size[order[1:]] < size[order[:-1]] * (1 - 1e-9)) + 1
    return tuple(tuple(sorted(cluster.tolist())) for cluster in np.split(order, breaks) if len(cluster))


def get_coefficient_labels(fit: LinearModel, names: Sequence[str]) -> list[str]:
    """A name for each entry of `coef.ravel()` at one λ."""
    return (
        [f"{name}: {label}" for name in names for label in fit.classes or ()]
        if fit.family == "multinomial"
        else list(names)
    )


def cluster_table(fit: Fit, names: Sequence[str]) -> pd.DataFrame:
    """One row a cluster. Members that act in the negative direction are marked."""
    coef, labels = fit.standardized_coef.ravel(), get_coefficient_labels(fit, names)
    rows = [
        (
            number,
            len(cluster),
            abs(coef[cluster[0]]),
            ", ".join(labels[j] + " (−)" * int(coef[j] < 0) for j in cluster),
        )
        for number, cluster in enumerate(tied_clusters(fit), 1)
    ]
    return pd.DataFrame(rows, columns=["cluster", "size", "shared magnitude", "variables"])

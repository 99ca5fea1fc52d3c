"""A fit as tables: its coefficients, and its predictions for another file."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sparse_core.analysis.marks import mark_variables
from sparse_core.arrays import Matrix, Vector
from sparse_core.data.dataset import Dataset
from sparse_core.data.design import Design
from sparse_core.errors import InputError
from sparse_core.io.table import Table, check_size
from sparse_core.regression.linear_model import Fit
from sparse_core.regression.residuals import format_class_names, predict_class_probabilities
from sparse_core.regression.results import Path
from sparse_core.regression.views import refit

INTERCEPT = "(Intercept)"
RATIO_NAMES = {"binomial": "Odds ratio", "poisson": "Rate ratio"}


def _select_listed_variables(dataset: Dataset, fit: Fit, zeros: bool) -> np.ndarray:
    sizes = np.abs(fit.standardized_coef).reshape(len(dataset.names), -1).max(axis=1)
    listed = np.full(len(sizes), zeros) if dataset.truth is None else zeros | (dataset.truth != 0)
    listed[fit.support] = True
    order = np.argsort(-sizes, kind="stable")
    return order[listed[order]]


def describe_outcome(dataset: Dataset, model: Fit | Path) -> str:
    """What the ratios of a logistic or Poisson model are ratios of."""
    classes = format_class_names(model)
    return f"{classes[1]} vs {classes[0]}" if classes else dataset.response


def _describe_step(dataset: Dataset, column: int) -> str:
    """The change in a column to which its coefficient belongs."""
    if contrast := dataset.design.contrasts.get(column):
        return " vs ".join(contrast)
    return "1 day" if dataset.table.kinds[dataset.names[column]] == "date" else "1 unit"


def build_coefficient_table(dataset: Dataset, fit: Fit, zeros: bool = False) -> pd.DataFrame:
    """The intercept, then variables from the largest standardised coefficient down; a row a class if several.

    Zeros are listed on request, or where the truth is not zero. Refit is blank where it does not exist.
    Note marks a variable that is forced in, or whose effect rests on the stated number of rows.
    """
    listed = _select_listed_variables(dataset, fit, zeros)
    classes = format_class_names(fit) if fit.coef.ndim == 2 else ()

    def column(intercept: object, coef: np.ndarray) -> np.ndarray:
        return np.append(np.broadcast_to(np.asarray(intercept), coef.shape[1:]), coef[listed])

    def label_rows(describe: Callable[[int], str], intercept: str = "") -> Any:
        labels = [intercept, *map(describe, listed.tolist())]
        return pd.Series(labels, dtype="str").repeat(len(classes) or 1).array

    table = pd.DataFrame({"Variable": label_rows(dataset.names.__getitem__, INTERCEPT)})
    if classes:
        table["Class"] = classes * (len(listed) + 1)
    table["Coefficient"] = column(fit.intercept, fit.coef)
    table["Standardised"] = column(np.nan, fit.standardized_coef)
    if fit.family in RATIO_NAMES:
        with np.errstate(over="ignore"):
            table[RATIO_NAMES[fit.family]] = np.exp(column(np.nan, fit.coef))
        outcome = describe_outcome(dataset, fit)
        table[RATIO_NAMES[fit.family].replace("ratio", "of")] = label_rows(lambda _: outcome)
    if fit.family in RATIO_NAMES or dataset.design.levels:
        table["Per"] = label_rows(partial(_describe_step, dataset))
    table["Refit"] = np.nan
    with suppress(InputError):
        unpenalised = refit(dataset.X, dataset.y, fit, weights=dataset.weights, offset=dataset.offset)
        table["Refit"] = column(unpenalised.intercept, unpenalised.coef)
    if dataset.truth is not None:
        table["Truth"] = column(np.nan, dataset.truth)
    if marks := mark_variables(dataset, fit):
        table["Note"] = label_rows(lambda index: marks.get(index, ""))
    return table


@dataclass(frozen=True)
class Predictions:
    frame: pd.DataFrame
    notices: tuple[str, ...]


def _encode(dataset: Dataset, fit: Fit, table: Table) -> tuple[Matrix, Vector | None, tuple[str, ...]]:
    """`dataset.encode`, except that the table may lack columns which the fit does not use."""
    groups, support = dataset.column_groups, set(fit.support)
    sources = tuple(name for name in groups if name in table.kinds or not support.isdisjoint(groups[name]))
    if len(sources) in (0, len(groups)):
        return dataset.encode(table)
    columns = np.concatenate([groups[name] for name in sources])
    levels = {name: dataset.design.levels[name] for name in sources if name in dataset.design.levels}
    is_kept = np.isin(dataset.gaps[1], columns)
    gaps = dataset.gaps[0][is_kept], columns.searchsorted(dataset.gaps[1][is_kept])
    narrow = replace(dataset, design=Design(sources, levels), X=dataset.X[:, columns], gaps=gaps)
    check_size(len(table.lines), len(dataset.names), "Predict fewer rows at a time.")
    X = np.zeros((len(table.lines), len(dataset.names)))
    X[:, columns], offset, notices = narrow.encode(table)
    return X, offset, notices


def predict_table(dataset: Dataset, fit: Fit, table: Table) -> Predictions:
    """For each row of `table`: its line in the file, the prediction, and the columns that are no inputs."""
    X, offset, notices = _encode(dataset, fit, table)
    columns: dict[str, np.ndarray] = {"Line": table.lines}
    if classes := format_class_names(fit):
        probabilities = predict_class_probabilities(fit, X, offset)
        columns[f"Predicted {dataset.response}"] = np.array(classes)[probabilities.argmax(axis=1)]
        columns |= {f"Probability of {name}": probabilities[:, index] for index, name in enumerate(classes)}
    else:
        columns[f"Predicted {dataset.response}"] = fit.predict(X, offset)
    carried = table.frame.drop(columns=list(dataset.column_groups), errors="ignore").reset_index(drop=True)
    carried.columns = [f"{name} (input)" if name in columns else name for name in carried]
    return Predictions(pd.concat([pd.DataFrame(columns), carried], axis=1), tuple(notices))

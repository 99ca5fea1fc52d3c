"""A path in numbers and words: where to tabulate it, its readouts, its caption and its knots."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from sparse_core.arrays import Indices, Mask, Vector
from sparse_core.data.dataset import Dataset
from sparse_core.figures.live import ROOM_BEYOND, Readout, View, log_range
from sparse_core.figures.path_predictions import build_confusion_view, build_fitted_view, build_roc_view
from sparse_core.model.families import FAMILIES
from sparse_core.regression.linear_model import Fit
from sparse_core.regression.residuals import format_class_names
from sparse_core.regression.results import Path
from sparse_core.regression.weighting import find_forced_columns
from sparse_core.selection.baselines import NO_PREDICTORS
from sparse_core.selection.cross_validation import CrossValidation
from sparse_core.selection.metrics import (
    Classification,
    interpolate_at_lambda,
    interpolate_validated_loss,
    make_r_squared_scorer,
    score_classes,
)
from sparse_core.selection.scoring import Baseline

MOST_KNOTS = 400
_SMOOTHING_POINTS = 80
# Smaller knots would only stretch the slider, unless a rule chooses a λ near them.
_MIN_KNOT_RATIO, _ROOM_BELOW_CHOICE = 3e-6, 10
_CAPTION_LETTERS = 52
_LOG_LOSS_HELP = "The mean of −log of the probability given to the true class. Lower is better."


def select_tabulated_lambdas(path: Path, choices: Iterable[float] = ()) -> Vector:
    """A curved path's grid; or the knots, with points enough for curves against log λ down to `choices`."""
    if not path.is_exact:
        return path.lambdas
    chosen = [min(lam, path.lambdas[0]) for lam in choices if lam > 0]
    min_knot = min([_MIN_KNOT_RATIO * path.lambdas[0], *(lam / _ROOM_BELOW_CHOICE for lam in chosen)])
    knots = path.lambdas[(path.lambdas >= min_knot) | (path.lambdas == 0)]
    low, high = log_range(np.union1d(knots, chosen))
    smoothing = np.geomspace(ROOM_BEYOND * low, high, _SMOOTHING_POINTS)
    return np.union1d(smoothing, knots if len(path.lambdas) <= MOST_KNOTS else knots[[0, -1]])


def list_alternative_axes(path: Path) -> dict[str, tuple[str, Callable[[Fit], float]]]:
    """What a path can be drawn against besides log λ: each axis' title, and a fit's place on it."""
    steps = np.arange(len(path.lambdas))
    return {
        "‖β‖₁": ("‖β‖₁, the bound t", lambda fit: fit.l1_norm),
        "Step": ("Step", lambda fit: float(np.interp(-fit.lam, -path.lambdas, steps))),
    }


def compute_net_response(dataset: Dataset) -> Vector:
    """What least squares fits: a numeric response less its offset."""
    return dataset.y if dataset.offset is None else dataset.y - dataset.offset


def make_path_interpolator(path: Path) -> Callable[[float], Fit]:
    """`path.at` for drawing: interpolated, so with no pass over the rows, and no loss or gap of its own."""
    top = path.at(path.lambdas[0])

    def sketch(lam: float) -> Fit:
        if lam < (1 - 1e-9) * path.lambdas[-1]:
            return path.at(lam)
        coef, intercept = (
            interpolate_at_lambda(lam, path.lambdas, values) for values in (path.coef, path.intercept)
        )
        return replace(top, coef=coef, intercept=intercept, lam=lam)

    return sketch


def format_active_set(names: Sequence[str], chosen: Indices, noun: str) -> str:
    """How many of the named things are in the model, and as many of their names as fit on a line."""
    if len(chosen) == 0:
        return f"The penalty outweighs every {noun}, so the model is empty."
    if len(chosen) == len(names):
        return f"Every {noun} is in the model."
    lengths = np.cumsum([len(names[index]) + 2 for index in chosen[:_CAPTION_LETTERS]])
    listed = [names[index] for index in chosen[: max(1, (lengths <= _CAPTION_LETTERS).sum())]]
    others = f" and {len(chosen) - len(listed):,} more" if len(listed) < len(chosen) else ""
    return f"The model keeps {len(chosen):,} of {len(names):,} {noun}s: {', '.join(listed)}{others}."


def find_nonzero_variables(path: Path) -> Mask:
    """Whether each variable is in the model, for any class, with a row for each λ."""
    return (path.coef != 0).reshape(*path.coef.shape[:2], -1).any(axis=2)


def make_path_caption(path: Path, names: Sequence[str]) -> Callable[[Fit], str]:
    active = find_nonzero_variables(path)
    entry = np.where(active.any(axis=0), active.argmax(axis=0), len(active))
    events = path.events if path.is_exact else ()
    forced = set(find_forced_columns(path.penalty, len(names)))
    names = [f"{name} (forced)" if column in forced else name for column, name in enumerate(names)]

    def caption(fit: Fit) -> str:
        sentence = format_active_set(
            names, fit.support[np.argsort(entry[fit.support], kind="stable")], "variable"
        )
        if coming := next((event for event in events if event.lam <= fit.lam), None):
            sentence += (
                f" As λ falls, {names[coming.variable]} {'enters' if coming.enters else 'leaves'} next."
            )
        return sentence

    return caption


def build_knot_table(path: Path, names: Sequence[str]) -> pd.DataFrame:
    """What enters and leaves. On a curved path, λ is the first point of the grid that shows the change."""
    if path.is_exact:
        changes = [(event.step, event.lam, event.variable, event.enters) for event in path.events]
    else:
        active = find_nonzero_variables(path)
        steps, variables = np.nonzero(np.diff(active, axis=0, prepend=active[:1]))
        changes = list(zip(steps, path.lambdas[steps], variables, active[steps, variables], strict=True))
    sizes = np.cumsum([1 if enters else -1 for *_, enters in changes], dtype=int)
    rows = [(step, lam, names[j], "enters" if enters else "leaves") for step, lam, j, enters in changes]
    table = pd.DataFrame(rows, columns=["Step", "λ", "Variable", "Change"])
    return table.assign(Variables=sizes - sizes[-1:].sum() + len(path.at(path.lambdas[-1]).support))


def with_verdicts(table: pd.DataFrame) -> pd.DataFrame:
    """A table of coefficients and their truth, with whether each was rightly kept or dropped."""
    kinds = np.array([["true zero", "missed"], ["false selection", "true selection"]])
    found = kinds[(table["Coefficient"] != 0).astype(int), (table["Truth"] != 0).astype(int)]
    return table.assign(Selection=np.where(table["Truth"].isna(), "", found))


def _build_held_out_r_squared(cv: CrossValidation, baseline: Baseline) -> Readout:
    return Readout(
        "held-out R²" if baseline.label == NO_PREDICTORS else f"R² against {baseline.label.lower()}",
        lambda fit: 1 - interpolate_validated_loss(cv, fit.lam) / baseline.loss,
        f"The share of the cross-validated error of “{baseline.label.lower()}” that the model removes.",
    )


@dataclass(frozen=True, eq=False)
class Scorer:
    """The readouts and views of predictions that suit a data set's family."""

    dataset: Dataset
    path: Path
    cv: CrossValidation | None
    baseline: Baseline | None

    @property
    def classifies(self) -> bool:
        return FAMILIES[self.dataset.family].classifies

    @cached_property
    def classification(self) -> Callable[[Fit], Classification]:
        """Scores on held-out rows, or without cross-validation on the rows that were fitted."""
        data, cv = self.dataset, self.cv
        labels = pd.Index(self.path.classes).get_indexer(data.y)
        if cv is None:
            return lambda fit: score_classes(fit.linear(data.X, data.offset), labels, data.weights)

        tested = cv.folds >= 0
        weights = None if data.weights is None else data.weights[tested]

        @lru_cache(maxsize=256)
        def held_out(lam: float) -> Classification:
            linear = interpolate_at_lambda(lam, cv.lambdas, cv.held_out.swapaxes(0, 1))
            return score_classes(linear[tested], labels[tested], weights)

        return lambda fit: held_out(fit.lam)

    def readouts(self) -> list[Readout]:
        data, cv = self.dataset, self.cv
        readouts = [
            Readout(
                "variables", lambda fit: len(fit.support), "Coefficients that are not zero.", one="variable"
            )
        ]
        if data.truth is not None:
            true = data.truth != 0
            readouts += [
                Readout(
                    f"of {true.sum()} true", lambda fit: int(true[fit.support].sum()), "True variables found."
                ),
                Readout("false", lambda fit: int((~true[fit.support]).sum()), "Selected, but truly zero."),
            ]
        if self.classifies:
            rows = "held-out" if cv else "training"
            area = (
                "Area under the ROC curve: 0.5 is guessing and 1 is perfect. With several classes, the mean."
            )
            readouts += [
                Readout(f"{rows} accuracy", lambda fit: self.classification(fit).accuracy, percent=True),
                Readout("AUC", lambda fit: self.classification(fit).auc, area),
                Readout("log loss", lambda fit: self.classification(fit).log_loss, _LOG_LOSS_HELP),
            ]
        elif data.family == "gaussian":
            y = compute_net_response(data)
            share = "The share of the variance that is explained on the rows that were fitted."
            readouts.append(
                Readout("R²", make_r_squared_scorer(data.X, y, self.path.ever_active, data.weights), share)
            )
            if cv and self.baseline and self.baseline.loss > 0 and data.truth is None:
                readouts.append(_build_held_out_r_squared(cv, self.baseline))
        elif cv is not None:
            label = f"held-out {FAMILIES[data.family].loss_name.lower()}"
            readouts.append(
                Readout(label, lambda fit: interpolate_validated_loss(cv, fit.lam), "Lower is better.")
            )
        return readouts

    def views(self, heights: tuple[int, int], span: int) -> list[View]:
        if not self.classifies:
            return [build_fitted_view(self.dataset, heights[1], span=span)]
        rows, classes = "Held-out" if self.cv else "Training", format_class_names(self.path)
        return [
            build_roc_view(self.classification, classes, f"{rows} ROC curve", heights[0], span=span),
            build_confusion_view(self.classification, classes, f"{rows} confusion", heights[1], span=span),
        ]

"""The choices that define a model, and how they meet a data set."""

from dataclasses import Field, dataclass, field, fields
from typing import Any

import numpy as np

from sparse_core.arrays import Mask
from sparse_core.data.dataset import Dataset
from sparse_core.data.validation import FORWARD, RANDOM
from sparse_core.errors import InputError
from sparse_core.forgetting import select_stratified_test_rows
from sparse_core.model.families import FAMILIES
from sparse_core.model.penalties import L1, Penalty
from sparse_core.model.registry import PENALTIES
from sparse_core.regression.fitting import build_fit_spec
from sparse_core.regression.weighting import exclude_from_penalty, has_weights
from sparse_core.selection.pipeline import FittingPipeline


@dataclass(frozen=True)
class ModelSettings:
    penalty: Penalty = field(default_factory=L1)
    standardize: bool = True
    intercept: bool = True
    folds: int = 10
    seed: int = 0
    adaptive: bool = False
    relaxed: bool = False

    def __post_init__(self) -> None:
        if self.folds < 2 or self.seed < 0:
            raise InputError("There must be at least 2 folds, and the seed cannot be negative.")


def get_penalty_parameters(kind: type[Penalty]) -> list[Field[Any]]:
    """The penalty's numeric settings, whose metadata describe a control."""
    return [setting for setting in fields(kind) if setting.metadata]


def make_penalty(kind: type[Penalty], dataset: Dataset, **parameters: Any) -> Penalty:
    """Unless it is given groups, a group penalty gets one for each column of the table."""
    if kind.needs_groups:
        parameters.setdefault("groups", dataset.column_groups.values())
    return kind(**parameters)


def list_usable_penalties(dataset: Dataset) -> list[str]:
    """The labels of the penalties that suit the family and can leave the forced variables free."""
    return [
        label
        for label, kind in PENALTIES.items()
        if kind.supports(dataset.family) and (has_weights(kind) or not dataset.forced)
    ]


def build_pipeline(dataset: Dataset, settings: ModelSettings) -> FittingPipeline:
    penalty = exclude_from_penalty(
        settings.penalty.match_columns(dataset.names), dataset.forced, len(dataset.names)
    )
    scaling: dict[str, Any] = {"standardize": settings.standardize, "intercept": settings.intercept}
    return FittingPipeline(
        build_fit_spec(dataset.X, dataset.y, penalty=penalty, **scaling, **dataset.fit_options),
        splitter=dataset.validation.splitter,
        adaptive=settings.adaptive,
        relaxed=settings.relaxed,
        fold_count=settings.folds,
        seed=settings.seed,
        impute=dataset.design_for if dataset.has_missing else None,
    )


def select_test_rows(dataset: Dataset, seed: int) -> Mask:
    """One test set that suits the rows: a third of them or of their groups, or the last quarter in time."""
    if dataset.validation.scheme == RANDOM:
        return select_stratified_test_rows(
            dataset.y, dataset.rows_used, FAMILIES[dataset.family].classifies, seed
        )
    pipeline = build_pipeline(dataset, ModelSettings(seed=seed))
    test = pipeline.split(2 if dataset.validation.scheme == FORWARD else 3)[-1].test
    return np.isin(np.arange(dataset.rows_used), test)

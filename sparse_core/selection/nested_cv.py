"""Nested cross-validation: the error of a whole pipeline on rows that took no part in choosing λ."""

from collections.abc import Callable, Sequence

import numpy as np

from sparse_core.arrays import Array
from sparse_core.errors import InputError
from sparse_core.parallel import Progress
from sparse_core.regression.linear_model import Fit
from sparse_core.selection.pipeline import FittingPipeline
from sparse_core.selection.ridge import fit_ridge
from sparse_core.selection.scoring import HeldOutScores, Predictions, score_models, score_with_baselines
from sparse_core.selection.splitters import Split

OUTER_FOLDS = 5
SPARSE_MINIMUM, SPARSE_ONE_SE, SPARSE_FIXED = "Sparse, CV minimum", "Sparse, one SE", "Sparse, this λ"
RIDGE = "Ridge"


def _predict_outer_folds(
    pipeline: FittingPipeline,
    splits: Sequence[Split],
    fit_models: Callable[[FittingPipeline, Progress], dict[str, Fit]],
    progress: Progress | None,
) -> dict[str, Predictions]:
    """Run `fit_models` on the training rows of each split, and predict its test rows."""
    folds: list[dict[str, tuple[Array, int]]] = []

    def report(fraction: float) -> None:
        if progress:
            progress((len(folds) + fraction) / len(splits))

    for train, test in splits:
        report(0.0)
        X = pipeline.build_design(train)[test]
        offset = None if pipeline.data.offset is None else pipeline.data.offset[test]
        models = fit_models(pipeline.select_rows(train), report)
        folds.append({label: (fit.linear(X, offset), len(fit.support)) for label, fit in models.items()})
    return {
        label: Predictions(
            np.concatenate([fold[label][0] for fold in folds]),
            float(np.mean([fold[label][1] for fold in folds])),
        )
        for label in folds[0]
    }


def _fit_tuned_models(pipeline: FittingPipeline, progress: Progress) -> dict[str, Fit]:
    cv, relaxation = pipeline.tune(progress)
    return {
        SPARSE_MINIMUM: pipeline.fit(cv.lambda_min, relaxation),
        SPARSE_ONE_SE: pipeline.fit(cv.lambda_1se, relaxation),
        RIDGE: fit_ridge(pipeline.spec, pipeline.split(OUTER_FOLDS)),
    }


def run_nested_cv(pipeline: FittingPipeline, progress: Progress | None = None) -> HeldOutScores:
    """Repeat everything, the choice of λ included, without each of five folds, and predict that fold.

    The scores are those of the two rules for λ, ridge, the null model, and then any other baseline.
    """
    if len(pipeline.data.y) < 2 * OUTER_FOLDS:
        raise InputError(f"Held-out error needs {2 * OUTER_FOLDS} rows; there are {len(pipeline.data.y)}.")
    splits = pipeline.split(OUTER_FOLDS)
    try:
        predictions = _predict_outer_folds(pipeline, splits, _fit_tuned_models, progress)
        return score_with_baselines(pipeline, splits, predictions)
    except InputError as error:
        raise InputError(f"Held-out error cannot be estimated with a fold set aside. {error}") from error


def add_fixed_lambda(
    result: HeldOutScores,
    pipeline: FittingPipeline,
    lam: float,
    relaxation: float,
    progress: Progress | None = None,
) -> HeldOutScores:
    """Return `result` with the score of the model at `lam`, refitted on the same splits."""
    try:
        fixed = _predict_outer_folds(
            pipeline, result.splits, lambda inner, _: {SPARSE_FIXED: inner.fit(lam, relaxation)}, progress
        )
    except InputError as error:
        raise InputError(f"The model at λ = {lam:.4g} was not scored on unseen rows. {error}") from error
    return score_models(pipeline, result.splits, result.predictions | fixed)

"""A data set's path, with the values of λ that each rule chooses."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from sparse_core.analysis.settings import ModelSettings, build_pipeline
from sparse_core.analysis.tables import build_coefficient_table
from sparse_core.data.dataset import Dataset
from sparse_core.display import ShortRepr
from sparse_core.errors import InputError
from sparse_core.parallel import Progress
from sparse_core.regression.linear_model import Fit
from sparse_core.regression.residuals import Residuals, residuals
from sparse_core.regression.results import Path
from sparse_core.selection.criteria import information_criteria
from sparse_core.selection.cross_validation import CrossValidation
from sparse_core.selection.nested_cv import add_fixed_lambda, run_nested_cv
from sparse_core.selection.pipeline import FittingPipeline
from sparse_core.selection.scoring import Baseline, HeldOutScores, compare_with_baselines
from sparse_core.selection.stability import THRESHOLD, Stability, compute_selection_frequencies

CV_MINIMUM, ONE_SE = "CV minimum", "One SE"
# A λ typed with four digits still counts as the rule's.
_SAME_LAMBDA = 1e-3
_NOTABLE_DISPERSION = 1.5


def find_rules(lam: float, choices: dict[str, float]) -> list[str]:
    """The labels of the rules that choose `lam`."""
    return [label for label, choice in choices.items() if np.isclose(choice, lam, rtol=_SAME_LAMBDA, atol=0)]


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(ShortRepr):
    """`relaxation` is the share of the shrinkage that is undone: 0 unless the settings ask for it."""

    dataset: Dataset
    settings: ModelSettings
    pipeline: FittingPipeline
    path: Path
    cv: CrossValidation | None
    baseline: Baseline | None
    relaxation: float
    choices: dict[str, float]
    notices: tuple[str, ...]
    _checks: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    @property
    def key(self) -> Hashable:
        return self.dataset.key, self.settings

    @property
    def options(self) -> dict[str, Any]:
        """Keywords for `fit`, with forced variables and adaptive weights written into the penalty."""
        spec = self.pipeline.weighted_spec
        options = {"penalty": spec.penalty, "standardize": spec.standardize, "intercept": spec.intercept}
        return self.dataset.fit_options | options

    @property
    def default_lambda(self) -> float:
        return self.choices.get(CV_MINIMUM, float(self.path.lambdas[0]) / 10)

    def at(self, lam: float) -> Fit:
        return self.path.at(lam)

    def coefficients(self, fit: Fit, zeros: bool = False) -> pd.DataFrame:
        return build_coefficient_table(self.dataset, fit, zeros)

    def residuals(self, fit: Fit) -> Residuals:
        data = self.dataset
        return residuals(fit, data.X, data.y, data.weights, data.offset, self.settings.seed)

    def find_cv_rule(self, lam: float) -> str | None:
        """The cross-validation rule that chooses `lam`, if one does."""
        return next((rule for rule in find_rules(lam, self.choices) if rule in (CV_MINIMUM, ONE_SE)), None)

    def held_out_error(self, progress: Progress | None = None, lam: float | None = None) -> HeldOutScores:
        """Nested cross-validation of both rules, and of the model at `lam` if neither rule chooses it."""
        result = self._once("held out", lambda: run_nested_cv(self.pipeline, progress))
        if lam is None or self.find_cv_rule(lam):
            return result
        # Only the latest λ is kept, as a slider visits any number of them.
        cached_lambda, extended = self._checks.get("fixed", (None, None))
        if cached_lambda != lam:
            extended = add_fixed_lambda(result, self.pipeline, lam, self.relaxation, progress)
            self._checks["fixed"] = lam, extended
        return extended

    def stability(
        self, threshold: float = THRESHOLD, tolerated: float = 1.0, progress: Progress | None = None
    ) -> Stability:
        """Stability selection with the largest q whose bound on false selections is at most `tolerated`."""
        return self._once(
            (threshold, tolerated),
            lambda: compute_selection_frequencies(
                self.pipeline, None, threshold, tolerated, progress=progress
            ),
        )

    def _once[Result](self, key: Hashable, compute: Callable[[], Result]) -> Result:
        if key not in self._checks:
            self._checks[key] = compute()
        return self._checks[key]


def fit_notices(dataset: Dataset, model: Fit | Path) -> tuple[str, ...]:
    """The solver's notices, with columns named where it would give their indices."""
    return replace(model, metadata=replace(model.metadata, names=dataset.names)).notices


def analyse(dataset: Dataset, settings: ModelSettings, progress: Progress | None = None) -> Analysis:
    pipeline = build_pipeline(dataset, settings)
    report = progress or (lambda _: None)
    cv, baseline, relaxation, choices, notices = None, None, float(settings.relaxed), {}, []
    try:
        splits = pipeline.split(settings.folds)
        cv, relaxation = pipeline.tune(lambda done: report(0.85 * done), splits)
        baseline = compare_with_baselines(pipeline, splits, cv)
        choices = {CV_MINIMUM: cv.lambda_min, ONE_SE: cv.lambda_1se}
        if len(splits) < settings.folds:
            notices.append(f"Cross-validation used {len(splits)} folds, as the data allow no more.")
    except InputError as error:
        notices.append(f"λ was not cross-validated. {error}")
    path = pipeline.fit_path(cv.lambdas if cv else None, relaxation, lambda done: report(0.85 + 0.15 * done))
    if settings.relaxed:
        notices.append(
            f"The relaxed fit undoes {relaxation:.0%} of the shrinkage"
            + (", the share that cross-validates best." if cv else ".")
        )
    else:
        with suppress(InputError):
            criteria = information_criteria(path)
            choices |= {"AIC": criteria.lambda_aic, "BIC": criteria.lambda_bic}
            choices |= {} if criteria.lambda_cp is None else {"Cp": criteria.lambda_cp}
            if (criteria.dispersion or 0) >= _NOTABLE_DISPERSION:
                notices.append(
                    "The counts are overdispersed, so AIC and BIC divide the deviance by "
                    f"{criteria.dispersion:.3g}."
                )
    notices += fit_notices(dataset, path)
    return Analysis(dataset, settings, pipeline, path, cv, baseline, relaxation, choices, tuple(notices))


def fit_at(dataset: Dataset, settings: ModelSettings, lam: float, progress: Progress | None = None) -> Fit:
    """The fit at one λ, with no path. Only a relaxed fit is cross-validated, for how far to relax it."""
    if settings.relaxed:
        return analyse(dataset, settings, progress).at(lam)
    return build_pipeline(dataset, settings).fit(lam)

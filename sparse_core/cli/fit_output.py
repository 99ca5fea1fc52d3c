"""What the `fit` command prints."""

import json
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from sparse_core.analysis import Analysis, build_coefficient_table, wording
from sparse_core.analysis.fitted import fit_notices
from sparse_core.analysis.marks import describe_few_rows
from sparse_core.analysis.tables import Predictions
from sparse_core.analysis.verdict import describe_missing_gain
from sparse_core.data.dataset import Dataset
from sparse_core.regression.linear_model import Fit
from sparse_core.regression.residuals import format_class_names
from sparse_core.report import Checks


@dataclass(frozen=True)
class Outcome:
    dataset: Dataset
    fit: Fit
    analysis: Analysis | None = None
    checks: Checks | None = None
    predictions: Predictions | None = None
    prints_predictions: bool = False

    @property
    def warnings(self) -> list[str]:
        """What must be read before the coefficients. The checks give a firmer verdict of their own."""
        has_verdict = self.checks and self.checks.verdict
        return describe_missing_gain(self.analysis) if self.analysis and not has_verdict else []

    @property
    def notices(self) -> list[str]:
        fitting = (*(self.analysis.notices if self.analysis else ()), *fit_notices(self.dataset, self.fit))
        predicting = self.predictions.notices if self.predictions else ()
        fitting += (*describe_few_rows(self.dataset, self.fit),)
        notices = (*self.dataset.notices, *fitting, *(f"Predicting: {notice}" for notice in predicting))
        return list(dict.fromkeys(notices))

    def as_text(self) -> str:
        fit = self.fit
        choices = self.analysis.choices if self.analysis else {}
        summary = [
            wording.describe_model(self.dataset, fit, choices),
            self.dataset.validation.description if self.analysis and self.analysis.cv else "",
            wording.describe_dispersion(fit),
            *self.dataset.priority_notices,
            *self.warnings,
        ]
        parts = [
            "\n".join(filter(None, summary)),
            wording.format_plain_table(build_coefficient_table(self.dataset, fit)),
            self.checks and self.checks.as_text(),
            self.prints_predictions
            and self.predictions
            and wording.format_plain_table(self.predictions.frame),
            "\n".join(f"Note: {notice}" for notice in self.notices if notice not in summary),
        ]
        text = "\n\n".join(part for part in parts if part)
        # A terminal would act on control characters in a name.
        return text.translate(dict.fromkeys([*range(10), *range(11, 32), *range(127, 160)], "�"))

    def _checks_as_json(self, checks: Checks) -> dict[str, Any]:
        stability, verdict = checks.stability, checks.verdict
        names = wording.get_unit_names(self.dataset, stability) if stability else []
        return {
            "held_out": verdict and [asdict(score) for score in verdict.result.scores],
            "verdict": verdict
            and {
                "sentence": verdict.sentence,
                "has_clear_gain": verdict.has_clear_gain,
                **asdict(verdict.score),
            },
            "stability": stability
            and {
                "frequency": dict(zip(names, stability.frequency.tolist(), strict=True)),
                "stable": [names[unit] for unit in stability.selected],
                "q": stability.q,
                "threshold": stability.threshold,
                "false_selection_bound": stability.false_selection_bound,
            },
            "notices": [*self.warnings, *self.notices, *checks.refusals],
        }

    def as_json(self) -> str:
        fit, classes, validation = self.fit, format_class_names(self.fit), self.dataset.validation

        def value(numbers: Any) -> Any:
            listed = (np.asarray(numbers) + 0.0).tolist()
            return dict(zip(classes, listed, strict=True)) if np.ndim(numbers) else listed

        result = {
            "lambda": fit.lam,
            "intercept": value(fit.intercept),
            "coefficients": dict(zip(self.dataset.names, map(value, fit.coef), strict=True)),
            "rows_used": self.dataset.rows_used,
            "notices": [*self.warnings, *self.notices],
            "family": fit.family,
            "penalty": fit.penalty.label,
            "classes": classes or None,
            "gap": fit.gap,
            "choices": self.analysis.choices if self.analysis else {},
            "validation": {
                "scheme": validation.scheme,
                "column": validation.column,
                "description": validation.description,
            },
        }
        if fit.dispersion is not None:
            result["dispersion"] = fit.dispersion
        if self.checks:
            result |= self._checks_as_json(self.checks)
        if self.predictions and self.prints_predictions:
            frame = self.predictions.frame
            result["predictions"] = json.loads(
                frame.to_json(orient="records", double_precision=15, date_format="iso")
            )
        return json.dumps(result, indent=2, allow_nan=False)

"""The checks that a report holds. One that the data cannot support gives its reason instead."""

from dataclasses import dataclass

from sparse_core.analysis import Analysis, wording
from sparse_core.analysis.verdict import Verdict, build_score_table, judge_model
from sparse_core.data.dataset import Dataset
from sparse_core.errors import InputError
from sparse_core.parallel import Progress
from sparse_core.selection.stability import THRESHOLD, Stability


@dataclass(frozen=True)
class Checks:
    dataset: Dataset
    verdict: Verdict | None
    stability: Stability | None
    tolerated: float
    refusals: tuple[str, ...]

    def as_text(self) -> str:
        parts = []
        if self.verdict:
            parts += [
                self.verdict.sentence,
                wording.format_plain_table(build_score_table(self.verdict.result)),
            ]
        if self.stability:
            parts.append(wording.describe_stability(self.dataset, self.stability))
            parts.append(
                wording.format_plain_table(
                    wording.build_stability_table(self.dataset, self.stability).head(15)
                )
            )
        return "\n\n".join([*parts, *self.refusals])


def run_checks(
    analysis: Analysis,
    threshold: float = THRESHOLD,
    tolerated: float = 1.0,
    progress: Progress | None = None,
    lam: float | None = None,
) -> Checks:
    """Score the model at `lam`, by default the cross-validation minimum, and run stability selection."""
    report = progress or (lambda _: None)
    verdict, stability, refusals = None, None, []
    try:
        verdict = judge_model(analysis, lam, lambda done: report(done / 2))
    except InputError as error:
        refusals.append(str(error))
    try:
        stability = analysis.stability(threshold, tolerated, lambda done: report(0.5 + done / 2))
    except InputError as error:
        refusals.append(str(error))
    return Checks(analysis.dataset, verdict, stability, tolerated, tuple(refusals))

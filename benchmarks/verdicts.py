"""How often a model is said to beat its baselines, with automatic folds and with random ones."""

from collections import Counter
from dataclasses import replace

import numpy as np

from benchmarks.verdict_cases import NULL_CASES, SIGNAL_CASES, Case
from sparse_core.analysis import ModelSettings, analyse
from sparse_core.analysis.verdict import judge_model
from sparse_core.data.dataset import default_roles, prepare
from sparse_core.io.table import Table

# No threshold was tuned on these seeds.
_SEEDS = range(7000, 7100)


def judge_sample(case: Case, seed: int, validation: str = "auto", fold_count: int = 10) -> tuple[str, bool]:
    """Return the scheme used, and whether the verdict claims a clear gain."""
    table = Table.from_frame(case(np.random.default_rng(seed)))
    dataset = prepare(table, replace(default_roles(table, "y"), validation=validation))
    verdict = judge_model(analyse(dataset, ModelSettings(folds=fold_count)))
    return dataset.validation.scheme, verdict.has_clear_gain


def main() -> None:
    print("### Samples in which the verdict claims a clear gain\n")
    print(f"| Data | Folds chosen | Claims of {len(_SEEDS)} | With random folds |\n|---|---|---|---|")
    for label, case in (NULL_CASES | SIGNAL_CASES).items():
        schemes, claims = zip(*(judge_sample(case, seed) for seed in _SEEDS), strict=True)
        shuffled = sum(judge_sample(case, seed, "random")[1] for seed in _SEEDS)
        chosen = ", ".join(f"{count} {scheme}" for scheme, count in Counter(schemes).most_common())
        print(f"| {label} | {chosen} | {sum(claims)} | {shuffled} |", flush=True)


if __name__ == "__main__":
    main()

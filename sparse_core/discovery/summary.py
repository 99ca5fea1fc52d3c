"""Discovered groups as tables and sentences."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from sparse_core.discovery.discover import METHODS, Discovery
from sparse_core.discovery.partitions import Groups, count_misplaced, describe
from sparse_core.discovery.simulation import Truth


def group_table(found: Discovery, names: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "group": np.arange(len(found.groups)) + 1,
            "variables": [", ".join(names[member] for member in group) for group in found.groups],
            "f": found.f,
            "weight": found.weights,
        }
    )


def build_comparison_table(
    results: Iterable[Discovery], names: Sequence[str], truth: Truth | None
) -> pd.DataFrame:
    """The form of the paper's Tables 1 and 2: a row for the truth, if known, and one for each search."""

    def row(label: str, groups: Groups, f: Iterable[float], error: object = "") -> tuple[str, ...]:
        listed = " ".join(describe(group, names) for group in groups)
        return label, listed, ", ".join(f"{value:.3g}" for value in f), str(error)

    rows = [row("Truth", truth.groups, truth.f)] if truth else []
    for found in results:
        error = count_misplaced(found.groups, truth.groups) if truth and found.method != "active_set" else ""
        rows.append(row(METHODS[found.method], found.groups, found.f, error))
    table = pd.DataFrame(rows, columns=["Search", "Groups", "f", "Misplaced"])
    return table if truth else table.drop(columns="Misplaced")


def describe_discovery(found: Discovery, truth: Truth | None = None) -> str:
    """What a result of "best" means, in words that quote no column name."""
    count, width = len(found.groups), sum(map(len, found.groups))
    groups = f"{count} group{'s' * (count > 1)}"
    doubt = f"about {found.expected_misplaced:.1f} of the {width} variables"
    if found.cannot_tell:
        sentence = f"These data cannot tell the groups reliably. The best guess, {groups}, may be far off."
    elif (found.expected_misplaced or 0.0) < 0.05:
        sentence = f"The variables form {groups}, and the model leaves almost no doubt about any of them."
    else:
        sentence = f"The variables form {groups}; the model expects {doubt} to be misplaced."
    if truth:
        errors = count_misplaced(found.groups, truth.groups)
        sentence += f" In truth, {errors or 'none'} {'are' if errors > 1 else 'is'} misplaced."
    return sentence

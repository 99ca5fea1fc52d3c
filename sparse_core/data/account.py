"""Sentences that say which columns were left out or changed on the way to a matrix."""

from collections import defaultdict

import numpy as np
import pandas as pd

from sparse_core.arrays import Indices, Matrix
from sparse_core.data.design import MISSING_LEVEL, Design
from sparse_core.io.table import Table
from sparse_core.messages import LISTED, Findings, format_count, format_list, on_lines, quote_name


def describe_left_out(table: Table, used: set[str], reasons: dict[str, str]) -> list[str]:
    unused = [name for name in table.kinds if name not in used]
    by_reason = defaultdict(list)
    for name in unused:
        by_reason[reasons.get(name, "not chosen")].append(name)
    return [
        f"Left out {format_count(len(names), 'column')} ({reason}): {format_list(names, quote_name, LISTED)}."
        for reason, names in by_reason.items()
    ]


def describe_levels(design: Design, frame: pd.DataFrame) -> list[str]:
    findings = Findings()
    for name, levels in design.levels.items():
        if len(levels) == 2:
            findings.add(
                "Two levels became one indicator: {}.", quote_name(design.names[design.groups[name][0]])
            )
        else:
            sentence = "Each level became an indicator, compared with the commonest: {}."
            findings.add(sentence, f"{quote_name(name)} (baseline {quote_name(levels[0])})")
        if MISSING_LEVEL in levels:
            place = f"{quote_name(name)} ({format_count(frame[name].isna().sum(), 'row')})"
            findings.add("Gaps in a category became a level of their own: {}.", place)
    for name, dtype in frame.dtypes.items():
        if dtype.kind == "M" and name in design.groups and name not in design.levels:
            findings.add("Dates became days since 1970: {}.", quote_name(name))
    return findings.notices()


def describe_gaps(design: Design, X: Matrix, gaps: tuple[Indices, ...], lines: Indices) -> list[str]:
    """`X` has been filled already."""

    def place(column: int) -> str:
        rows = gaps[0][gaps[1] == column]
        return f"{quote_name(design.names[column])} ({X[rows[0], column]:.6g} on {on_lines(lines[rows])})"

    if not len(gaps[0]):
        return []
    places = format_list(np.unique(gaps[1]), place, LISTED)
    return [f"Filled {format_count(len(gaps[0]), 'gap')} with the median of the training rows: {places}."]

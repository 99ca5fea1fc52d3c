"""What a reader must know beside a coefficient: that it was forced in, or rests on a handful of rows."""

import numpy as np

from sparse_core.arrays import Indices
from sparse_core.data.dataset import Dataset
from sparse_core.messages import format_count, format_list, quote_name
from sparse_core.regression.linear_model import Fit
from sparse_core.regression.results import Path
from sparse_core.regression.weighting import find_forced_columns

FORCED = "forced"
# An effect rests on the rows that hold this fraction of its column's variation about the median.
_VARIATION_FRACTION = 0.9
# They are a handful if they are at most this many, and at most this fraction of all rows.
_MAX_FEW_ROWS, _MAX_FEW_FRACTION = 9, 0.2
_MEDIAN_SAMPLE_SIZE = 1000


def count_supporting_rows(dataset: Dataset, columns: Indices) -> dict[int, int]:
    """For those of `columns` whose effect rests on a handful of rows, the number of those rows."""
    row_count = len(dataset.y)
    limit = min(_MAX_FEW_ROWS, int(_MAX_FEW_FRACTION * row_count))
    # With two classes, no effect rests on more rows than the rarer class has.
    is_binary = dataset.positive_class is not None
    event_count = int(np.unique(dataset.y, return_counts=True)[1].min()) if is_binary else row_count
    counts = {}
    for column in columns.tolist() if limit else ():
        values = dataset.X[:, column]
        squares = (values - np.median(values[:: 1 + row_count // _MEDIAN_SAMPLE_SIZE])) ** 2
        squares = squares if dataset.weights is None else squares * dataset.weights
        largest = np.sort(np.partition(squares, -limit)[-limit:])[::-1].cumsum()
        count = min(int(largest.searchsorted(_VARIATION_FRACTION * squares.sum())) + 1, event_count)
        if count <= limit:
            counts[column] = count
    return counts


def mark_variables(dataset: Dataset, model: Fit | Path) -> dict[int, str]:
    """A short mark, such as "forced" or "2 rows", for each variable of `model` that needs one."""
    used = model.support if isinstance(model, Fit) else model.ever_active
    marks = {column: [FORCED] for column in find_forced_columns(model.penalty, len(dataset.names))}
    for column, count in count_supporting_rows(dataset, used).items():
        marks.setdefault(column, []).append(format_count(count, "row"))
    return {column: ", ".join(parts) for column, parts in marks.items()}


def describe_few_rows(dataset: Dataset, fit: Fit) -> list[str]:
    counts = count_supporting_rows(dataset, fit.support)
    columns = sorted(counts, key=lambda column: -np.abs(fit.standardized_coef[column]).max())
    entries = format_list(
        columns, lambda column: f"{quote_name(dataset.names[column])} ({format_count(counts[column], 'row')})"
    )
    return (
        [f"These effects rest on a handful of rows, and may not hold for others: {entries}."]
        if counts
        else []
    )

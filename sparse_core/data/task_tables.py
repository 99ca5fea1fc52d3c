"""Turn a table into tasks for group discovery: a row a task, a task column, or several responses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sparse_core.arrays import Matrix, as_matrix
from sparse_core.data.roles import find_unsuitable_columns, find_varying_columns
from sparse_core.discovery.tasks import (
    Tasks,
    compute_root_mean_square,
    require_tasks,
    require_variation,
    validate_tasks,
)
from sparse_core.errors import InputError
from sparse_core.io.table import Table
from sparse_core.messages import format_count, format_list, on_lines, quote_name

# Rows beyond the number of variables that suffice to estimate one response's noise.
_SPARE_ROWS = 10


@dataclass(frozen=True)
class TaskLayout:
    """Without responses each row is a task. One response needs a `task` column; several are a task each."""

    responses: tuple[str, ...] = ()
    task: str | None = None
    leave_out: tuple[str, ...] = ()
    standardize: bool = True


def _select_variables(table: Table, layout: TaskLayout, notices: list[str]) -> list[str]:
    named = [*layout.responses, *([layout.task] if layout.task else []), *layout.leave_out]
    table.require(named)
    if twice := [name for name in dict.fromkeys(named) if named.count(name) > 1]:
        raise InputError(f"{format_list(twice, quote_name)} cannot have two roles. Name each column once.")
    if layout.task and len(layout.responses) != 1:
        raise InputError("A table with a task column needs exactly one response. Name one.")
    if wordy := [name for name in layout.responses if table.kinds[name] != "number"]:
        raise InputError(
            f"A response must hold numbers, and {format_list(wordy, quote_name)} does not. Choose another."
        )
    unsuitable = find_unsuitable_columns(table)
    variables: list[str] = []
    dropped: dict[str, list[str]] = {}
    for name, kind in table.kinds.items():
        # A constant column stays in, so that it is refused by name.
        reason = unsuitable.get(name, "constant") if kind == "number" else kind
        if name not in named:
            (variables if reason == "constant" else dropped.setdefault(reason, [])).append(name)
    notices += [f"Left out {format_list(names, quote_name)} ({reason})." for reason, names in dropped.items()]
    if len(variables) < 2:
        raise InputError(f"Groups need at least two columns of numbers, and the table has {len(variables)}.")
    return variables


def _centre_by_reflection(rows: Matrix) -> Matrix:
    """Centre by a reflection that drops one row, so that the noise stays independent and of the same size."""
    root = np.sqrt(len(rows))
    return (rows[1:] - (rows[0] + root * rows.mean(axis=0)) / (1 + root)) * find_varying_columns(rows)


def _split_by_task_column(
    frame: pd.DataFrame, layout: TaskLayout, names: list[str], notices: list[str]
) -> Tasks:
    values = frame[[*names, *layout.responses]].to_numpy(float)
    blocks = [values[rows] for rows in frame.groupby(layout.task, sort=False).indices.values()]
    if layout.standardize:
        if lone := sum(len(block) == 1 for block in blocks):
            notices.append(f"Left out {format_count(lone, 'task')} of one row, which centring would use up.")
        blocks = [_centre_by_reflection(block) for block in blocks if len(block) > 1]
        if not blocks:
            raise InputError(
                f"Every row has its own {quote_name(layout.task)}. Choose a column that names tasks."
            )
        scale = compute_root_mean_square(np.vstack(blocks))
        if scale[-1] == 0:
            raise InputError(
                f"{quote_name(layout.responses[0])} varies within no task. Choose another response."
            )
        if fixed := [name for name, size in zip(names, scale[:-1], strict=True) if size == 0]:
            notices.append(
                f"Each task's intercept absorbs {format_list(fixed, quote_name)}, constant within every task."
            )
        names = [name for name in names if name not in fixed]
        blocks = [block[:, scale > 0] / scale[scale > 0] for block in blocks]
    return Tasks([block[:, -1] for block in blocks], [block[:, :-1] for block in blocks], tuple(names))


def _standardise(columns: Matrix) -> Matrix:
    return (columns - columns.mean(axis=0)) / columns.std(axis=0)


def _standardise_robustly(columns: Matrix) -> Matrix:
    """By the mean absolute deviation, in the units of a Gaussian's standard deviation.

    The model's tails are heavy: one outlier would inflate a column's variance, and split it from its group.
    """
    centred = columns - columns.mean(axis=0)
    return centred / (np.sqrt(np.pi / 2) * np.abs(centred).mean(axis=0))


def _split_by_response(frame: pd.DataFrame, layout: TaskLayout, names: Sequence[str]) -> Tasks:
    values = frame[[*names, *layout.responses]].to_numpy(float)
    if layout.standardize:
        values = _centre_by_reflection(_standardise(values))
    X, Y = np.hsplit(values, [len(names)])
    if layout.standardize and len(X) >= len(names) + _SPARE_ROWS:
        # The model gives every task the same noise. Equal totals would hide which tasks are large.
        Y = Y / np.maximum(compute_root_mean_square(Y - X @ np.linalg.lstsq(X, Y)[0]), 1e-3)
    return Tasks(list(Y.T), [X] * Y.shape[1], tuple(names))


def build_tasks(table: Table, layout: TaskLayout) -> tuple[Tasks, tuple[str, ...]]:
    """The tasks, and an account of what was left out.

    Standardising centres every column, within each task where a task has several rows, and gives it a
    spread of 1 over all tasks. Responses on one design are scaled by their residuals instead.
    """
    notices: list[str] = []
    names = _select_variables(table, layout, notices)
    if not layout.task:
        require_tasks(len(layout.responses) or len(table.frame))
    numeric = [*names, *layout.responses]
    frame = table.frame[[*numeric, layout.task] if layout.task else numeric]
    complete = frame.notna().all(axis=1).to_numpy()
    if not complete.all():
        gaps = format_list(frame.columns[frame.isna().any()], quote_name)
        if complete.sum() < 2:
            raise InputError(f"Hardly a row is complete: {gaps} have gaps. Fill them, or leave them out.")
        rows, lines = format_count(int((~complete).sum()), "row"), on_lines(table.lines[~complete])
        notices.append(f"Left out {rows} with gaps in {gaps} ({lines}).")
    frame = frame[complete]
    values = as_matrix(frame[numeric], "The table")
    require_variation(values, numeric)
    if layout.task:
        tasks = _split_by_task_column(frame, layout, names, notices)
    elif layout.responses:
        tasks = _split_by_response(frame, layout, names)
    else:
        tasks = Tasks(_standardise_robustly(values) if layout.standardize else values, None, tuple(names))
    return validate_tasks(tasks), tuple(notices)

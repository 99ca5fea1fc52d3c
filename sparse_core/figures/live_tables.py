"""Tabulate a sweep and its views, in the form that the browser reads."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from itertools import product
from typing import Any

import numpy as np

from sparse_core.arrays import Array
from sparse_core.figures.live import LAMBDA, Readout, Sweep, View

type Json = dict[str, Any]
_RULES = {
    "CV minimum": "The lowest error on held-out rows, by cross-validation.",
    "One SE": "The simplest model whose held-out error is within one standard error of the lowest.",
    "AIC": "Akaike's information criterion: the misfit, plus 2 for each parameter.",
    "BIC": "The Bayesian information criterion: the misfit, plus log n for each parameter.",
    "Cp": "Mallows' Cp: an estimate of the error on new rows, from the misfit and the number of variables.",
}


@np.errstate(over="ignore")
def _to_single_precision(array: Array) -> np.ndarray:
    """Single precision halves what is sent. It is used where the loss is far below a pixel."""
    finite = array[np.isfinite(array)]
    is_close = finite.size and np.abs(finite.astype("<f4") - finite).max() <= 1e-6 * np.ptp(finite)
    return array.astype("<f4" if is_close else "<f8")


def _tabulate_values(entries: Sequence[Any], axes: Sequence[str] = ()) -> Json:
    """One entry for each point of the grids that `axes` names; with no axes, a single exact entry."""
    array = np.asarray(entries)
    table = {"axes": list(axes), "shape": array.shape[1:]}
    if array.dtype.kind == "f":
        sent = _to_single_precision(array) if axes and array.ndim > 1 else array.astype("<f8")
        return {**table, "floats": base64.b64encode(sent.tobytes()).decode(), "width": sent.itemsize}
    return {**table, "steps": array.ravel().tolist()}


def _evaluate_on_grid(sweep: Sweep, function: Callable[..., Any], follows: Sequence[str] = ()) -> list[Any]:
    if follows:
        return [function(*point) for point in product(*(sweep.grids[name] for name in follows))]
    return [function(state) for state in sweep.states]


def _evaluate_at(
    function: Callable[..., Any], follows: Sequence[str], values: Mapping[str, float], state: Any
) -> Any:
    return function(*(values[name] for name in follows)) if follows else function(state)


def _get_text_functions(sweep: Sweep) -> list[Readout]:
    return [*sweep.readouts, Readout("", sweep.caption or (lambda state: ""))]


def _build_grids(sweep: Sweep) -> Json:
    return {name: grid.tolist() for name, grid in sweep.grids.items()}


def build_control_tables(sweep: Sweep) -> Json:
    """The sliders, buttons and readouts. The last of the tables is the caption's."""
    lambdas = sweep.grids[LAMBDA]
    # Between knots a count is constant and a sum of squares is a parabola: the middle settles both.
    middles = sweep.tabulate((lambdas[1:] + lambdas[:-1]) / 2) if sweep.linear else []
    tables = []
    for text in _get_text_functions(sweep):
        tables.append(
            _tabulate_values(_evaluate_on_grid(sweep, text.value, text.follows), text.follows or [LAMBDA])
        )
        if middles and not text.follows:
            tables[-1]["middles"] = _tabulate_values([text.value(state) for state in middles])
    return {
        "grids": _build_grids(sweep),
        "sliders": [{**asdict(each), "bounds": sweep.bounds(each)} for each in sweep.controls],
        "factor": sweep.factor,
        "reachesZero": bool(lambdas[0] == 0 and not sweep.sliders),
        "linear": sweep.linear,
        "knots": np.unique(sweep.knots).tolist(),
        "jumps": [[label, float(lam), _RULES.get(label, "")] for label, lam in sweep.jumps.items()],
        "readouts": [
            {"label": r.label, "help": r.help, "percent": r.percent, "one": r.one} for r in sweep.readouts
        ],
        "tables": tables,
    }


def compute_exact_readouts(sweep: Sweep, values: Mapping[str, float], state: Any) -> list[Json]:
    return [
        _tabulate_values([_evaluate_at(text.value, text.follows, values, state)])
        for text in _get_text_functions(sweep)
    ]


def _find_changing_attributes(frames: Sequence[Any], axes: Sequence[str] = ()) -> list[Json]:
    return [
        {
            "trace": trace,
            "attribute": attribute,
            **_tabulate_values([each[trace, attribute] for each in frames], axes),
        }
        for trace, attribute in frames[0]
    ]


def _set_fixed_axis_ranges(figure: Json, frames: Sequence[Any]) -> None:
    """Make each automatic axis wide enough for every frame, so that it stands still."""
    for trace, attribute in frames[0]:
        values = (
            np.asarray([frame[trace, attribute] for frame in frames]) if attribute in ("x", "y") else None
        )
        if values is None or values.dtype.kind not in "fi" or not np.isfinite(values).any():
            continue
        name = figure["data"][trace].get(f"{attribute}axis", attribute).replace(attribute, f"{attribute}axis")
        axis = figure["layout"].setdefault(name, {})
        low, high = values[np.isfinite(values)].min(), values[np.isfinite(values)].max()
        room = 0.0 if axis.get("type") == "log" else 0.08 * (high - low)
        axis.setdefault("autorangeoptions", {}).setdefault("include", []).extend([low - room, high + room])


def build_view_tables(sweep: Sweep, views: Sequence[View]) -> Json:
    """The figures, and what moves in them at every tabulated state."""
    described = []
    for view in views:
        figure = view.figure.to_plotly_json()
        frames = _evaluate_on_grid(sweep, view.frame, view.follows) if view.frame else [{}]
        _set_fixed_axis_ranges(figure, frames)
        described.append(
            {
                "name": view.name,
                "span": view.span,
                "rows": view.rows,
                "figure": figure,
                "parts": _find_changing_attributes(frames, view.follows or [LAMBDA]),
                "cursor": view.cursor
                and _tabulate_values([float(view.cursor(s)) for s in sweep.states], [LAMBDA]),
            }
        )
    return {"grids": _build_grids(sweep), "views": described}


def compute_exact_views(views: Sequence[View], values: Mapping[str, float], state: Any) -> list[Json]:
    return [
        {
            "parts": _find_changing_attributes(
                [_evaluate_at(view.frame, view.follows, values, state) if view.frame else {}]
            ),
            "cursor": view.cursor and _tabulate_values([float(view.cursor(state))]),
        }
        for view in views
    ]

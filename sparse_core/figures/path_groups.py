"""A group penalty beside the plain LASSO, at the same λ."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sparse_core.arrays import Indices, Vector
from sparse_core.data.dataset import Dataset
from sparse_core.data.grouping import Grouping
from sparse_core.figures.live import Frame, Sweep, View
from sparse_core.figures.path import Lines, build_path_view
from sparse_core.figures.path_story import find_nonzero_variables
from sparse_core.figures.theme import NEUTRAL, get_colour, new_figure, truncate_label
from sparse_core.regression.linear_model import Fit
from sparse_core.regression.results import Path

_MOST_BARS = 90
_BISECTIONS = 10


@dataclass(frozen=True)
class Pair:
    grouped: Fit
    lasso: Fit

    @property
    def lam(self) -> float:
        return self.grouped.lam


def _compute_magnitudes(fit: Fit) -> Vector:
    """Standardised coefficients; with several classes, their norm over the classes."""
    coef = fit.standardized_coef
    return coef if coef.ndim == 1 else np.linalg.norm(coef, axis=1)


def build_shared_grid(path: Path, lasso: Path) -> Vector:
    """The group path's grid, carried up to the LASSO's start, which may be at a larger λ."""
    start = lasso.lambdas[0] * 0.9 ** np.arange(30)
    return np.append(path.lambdas, start[start > path.lambdas[0]])


def make_entry_order_function(path: Path) -> Callable[[Pair], Indices]:
    """The function that lists a pair's selected groups, the earliest on the path first."""
    entry = (path.group_norms > 0).argmax(axis=0)

    def selected(pair: Pair) -> Indices:
        chosen = np.flatnonzero(pair.grouped.group_norms)
        return chosen[np.argsort(entry[chosen], kind="stable")]

    return selected


def compute_entry_lambdas(path: Path, refined: int = 30) -> Vector:
    """The λ below which each group is first in the model: NaN if it never is, infinity if it always is.

    The grid brackets it. For the first `refined` groups, bisection narrows the bracket a thousandfold.
    """
    active = path.group_norms > 0
    first = active.argmax(axis=0)
    entries = np.where(active.any(axis=0), np.where(first == 0, np.inf, path.lambdas[first]), np.nan)
    for group in [group for group in np.argsort(first, kind="stable") if first[group]][:refined]:
        inside, outside = path.lambdas[first[group]], path.lambdas[first[group] - 1]
        for _ in range(_BISECTIONS):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if path.at(middle).group_norms[group] else (inside, middle)
        entries[group] = inside
    return entries


def build_entry_table(dataset: Dataset, grouping: Grouping, path: Path, lasso: Path) -> pd.DataFrame:
    """Groups in their order of entry, beside the λ at which the LASSO first takes a member."""
    taken = find_nonzero_variables(lasso)
    # On an exact path a variable is still zero at the knot where it enters.
    entered = np.where(taken[0], np.inf, lasso.lambdas[taken.argmax(axis=0) - lasso.is_exact])
    first_member = np.where(taken.any(axis=0), entered, np.nan)
    # Each step of a bisection is a solve, so a large table gets fewer of them.
    affordable = min(30, 10**6 // dataset.X.size)
    table = pd.DataFrame(
        {
            "Group": grouping.labels,
            "Enters at λ": compute_entry_lambdas(path, affordable),
            "LASSO's first member at λ": [np.fmax.reduce(first_member[list(g)]) for g in grouping.groups],
            "Size": [len(group) for group in grouping.groups],
            "Weight": grouping.weights,
            "Members": [", ".join(dataset.names[index] for index in group) for group in grouping.groups],
        }
    )
    return table.sort_values("Enters at λ", ascending=False, kind="stable", ignore_index=True)


@dataclass(frozen=True, eq=False)
class GroupViews:
    """The views of a sweep whose states are pairs."""

    sweep: Sweep
    dataset: Dataset
    grouping: Grouping

    @cached_property
    def norms(self) -> Lines:
        return Lines(
            self.sweep, self.grouping.labels, lambda pair: pair.grouped.group_norms, "Norm of the group"
        )

    @cached_property
    def _slots(self) -> tuple[Indices, Indices, Vector]:
        """The column, group and position of each bar: groups in order of entry, with a gap between them."""
        room = max(_MOST_BARS // max(len(self.norms.named), 1), 1)
        everything = sum(len(self.grouping.groups[group]) for group in self.norms.named) <= _MOST_BARS
        slots = [
            (column, group, place)
            for place, group in enumerate(self.norms.named)
            for column in self.grouping.groups[group][: None if everything else room]
        ]
        columns, groups, places = np.array(slots, dtype=int).reshape(-1, 3).T
        return columns, groups, np.arange(len(columns)) + 0.8 * places

    def _members_view(self, which: str, title: str, height: int) -> View:
        columns, groups, x = self._slots
        if len(set(columns)) < len(self.dataset.names):
            title += f" ({len(set(columns))} of {len(self.dataset.names):,})"
        figure = new_figure("", "Standardised", title, height, showlegend=False)
        both = np.array(
            [
                _compute_magnitudes(fit)[columns]
                for pair in self.sweep.states
                for fit in (pair.grouped, pair.lasso)
            ]
        )
        truth = np.zeros(len(columns))
        if self.dataset.truth is not None:
            truth = (self.dataset.truth * self.sweep.states[0].lasso.scale)[columns]
        low, high = np.min([*both, truth], initial=0.0), np.max([*both, truth], initial=0.0)
        room = 0.08 * (high - low) or 1.0
        named = self.norms.named
        ticks = {"tickvals": [x[groups == g].mean() for g in named], "tickfont_size": 13, "showgrid": False}
        labels = [truncate_label(self.grouping.labels[group], 12) for group in named]
        figure.update_xaxes(
            range=[-1, x.max(initial=0) + 1], ticktext=labels, zeroline=False, title=None, **ticks
        )
        figure.update_yaxes(range=[low - 3 * room, high + room], nticks=4)
        colours = [get_colour(group) for group in groups]
        names = [truncate_label(self.dataset.names[column], 60) for column in columns]
        hover = {"hovertext": names, "hovertemplate": "%{hovertext}: %{y:.4g}<extra></extra>"}
        figure.add_bar(x=x, width=0.85, marker={"color": colours, "line_width": 0}, **hover)
        # A small coefficient has no visible bar, so a dot says that it is in the model.
        font = {"color": colours, "size": float(np.clip(500 / max(len(x), 1), 6, 18))}
        figure.add_scatter(
            x=x, y=np.full(len(x), low - 1.6 * room), mode="text", textfont=font, hoverinfo="skip"
        )
        if truth.any():
            diamond = {"symbol": "diamond-open", "size": 8, "color": NEUTRAL}
            figure.add_scatter(
                x=x[truth != 0], y=truth[truth != 0], mode="markers", marker=diamond, name="true value"
            )

        def frame(pair: Pair) -> Frame:
            sizes = _compute_magnitudes(getattr(pair, which))[columns]
            return {(0, "y"): sizes, (1, "text"): np.where(sizes != 0, "●", "○")}

        return View(f"{which}_coefficients", figure, frame)

    def comparison(self, penalty: str) -> list[View]:
        true = "" if self.dataset.truth is None else ", ◇ true"
        owners = self.grouping.first_group(len(self.dataset.names))
        lasso = Lines(
            self.sweep,
            self.dataset.names,
            lambda pair: _compute_magnitudes(pair.lasso),
            "Standardised coefficient",
            colours=owners,
        )
        return [
            build_path_view(self.norms, f"{penalty}: whole groups enter", height=265, name="group_path"),
            build_path_view(lasso, "Plain LASSO: one variable at a time", height=265, name="lasso_path"),
            self._members_view("grouped", f"Coefficients: ● in the model, ○ zero{true}", 200),
            self._members_view("lasso", "The LASSO's, at the same λ", 200),
        ]

"""Three overlapping groups, and which variables survive under the plain and the latent group lasso."""

from dataclasses import dataclass

import numpy as np

from sparse_core.arrays import Vector
from sparse_core.figures.live import Frame, Readout, Sweep, View
from sparse_core.figures.theme import NEUTRAL, apply_opacity, get_colour, new_figure
from sparse_core.model.group_penalties import GroupLasso, LatentGroupLasso
from sparse_core.regression.fitting import fit_path
from sparse_core.regression.linear_model import Fit

# One variable in each region of a Venn diagram: A, B, C, AB, AC, BC, ABC.
GROUPS = {"A": (0, 3, 4, 6), "B": (1, 3, 5, 6), "C": (2, 4, 5, 6)}
OBSERVED = np.array([4.0, 2.6, 0.4, 2.2, 0.6, 0.5, 0.7])
_CENTRES = np.array([[-0.58, 0.335], [0.58, 0.335], [0.0, -0.67]])
_PLACES = np.array(
    [[-1.02, 0.58], [1.02, 0.58], [0, -1.17], [0, 0.76], [-0.66, -0.38], [0.66, -0.38], [0, 0]]
)
_TITLES = (
    "Group lasso: the zeros are a union of groups",
    "Latent group lasso: the survivors are a union of groups",
)


@dataclass(frozen=True)
class Overlap:
    lam: float
    fits: tuple[Fit, ...]  # plain, then latent


def _describe_selected(fit: Fit) -> list[str]:
    return [label for label, norm in zip(GROUPS, fit.group_norms, strict=True) if norm > 0]


def _format_caption(state: Overlap) -> str:
    plain, latent = map(_describe_selected, state.fits)
    dropped = " and ".join(label for label in GROUPS if label not in plain)
    first = f"drops {dropped}, shared members included" if dropped else "drops no group"
    second = f"keeps all of {' and '.join(latent)}" if latent else "keeps nothing"
    return f"The group lasso {first}. The latent group lasso {second}."


def build_overlap_sweep() -> Sweep:
    """Both penalties with unit weights, on an orthogonal design whose loss is ½‖observed − β‖²."""
    lambdas, groups = np.geomspace(5.5, 0.1, 120), tuple(GROUPS.values())
    X = np.sqrt(len(OBSERVED)) * np.eye(len(OBSERVED))
    paths = [
        fit_path(
            X, X @ OBSERVED, lambdas, penalty=kind(groups, (1, 1, 1)), standardize=False, intercept=False
        )
        for kind in (GroupLasso, LatentGroupLasso)
    ]
    readouts = [
        Readout("survive the group lasso", lambda state: len(state.fits[0].support)),
        Readout("survive the latent group lasso", lambda state: len(state.fits[1].support)),
    ]
    solve = lambda lam: Overlap(lam, tuple(path.at(lam) for path in paths))  # noqa: E731
    return Sweep(lambdas, solve, 1.4, readouts, _format_caption)


def _build_venn_view(which: int, height: int) -> View:
    figure = new_figure("", "", _TITLES[which], height, showlegend=False, hovermode=False)
    figure.update_xaxes(range=[-1.9, 1.9], visible=False, fixedrange=True)
    figure.update_yaxes(range=[-1.8, 1.5], visible=False, fixedrange=True, scaleanchor="x")
    angles = np.linspace(0, 2 * np.pi, 90)
    rims = [{"x": x + np.cos(angles), "y": y + np.sin(angles), "mode": "lines"} for x, y in _CENTRES]
    for index, rim in enumerate(rims):
        line = {"color": get_colour(index), "width": 4}
        figure.add_scatter(**rim, line=line, fill="toself", fillcolor=apply_opacity(get_colour(index), 0.2))
    for x, y in _PLACES:
        disc = {"size": 54, "color": apply_opacity(NEUTRAL, 0.35), "line": {"color": NEUTRAL, "width": 3}}
        figure.add_scatter(x=[x], y=[y], mode="markers", marker=disc)
    values, labels = len(figure.data), len(figure.data) + 1
    figure.add_scatter(x=_PLACES[:, 0], y=_PLACES[:, 1], mode="text", textfont={"size": 17, "weight": 700})
    names = {"size": 18, "weight": 700, "color": [get_colour(index) for index in range(3)]}
    figure.add_scatter(x=[-1.5, 1.5, 1.25], y=[1.35, 1.35, -1.45], mode="text", textfont=names)
    for index, rim in enumerate(rims):
        figure.add_scatter(**rim, line={"color": get_colour(index), "width": 1.5, "dash": "dot"})

    def frame(state: Overlap) -> Frame:
        fit = state.fits[which]
        kept = [label in _describe_selected(fit) for label in GROUPS]
        lit: Vector = np.append(kept, fit.coef != 0)
        return {
            **{(trace, "opacity"): int(is_lit) for trace, is_lit in enumerate(lit)},
            (values, "text"): [f"{value:.2f}" if value else "0" for value in fit.coef],
            (labels, "text"): [
                f"{name} {'kept' if is_kept else 'dropped'}"
                for name, is_kept in zip(GROUPS, kept, strict=True)
            ],
        }

    return View(("overlap_plain", "overlap_latent")[which], figure, frame)


def build_overlap_views(height: int = 440) -> list[View]:
    return [_build_venn_view(which, height) for which in (0, 1)]

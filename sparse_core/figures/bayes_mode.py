"""σ and φ as stand-ins for λ, and the posterior's mode moving along the LASSO path."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from sparse_core.arrays import Vector
from sparse_core.bayes.mode import make_conditional_mode_function
from sparse_core.bayes.priors import LAPLACE, Prior
from sparse_core.data.dataset import Dataset
from sparse_core.figures.live import Frame, Readout, Slider, Sweep, View, log_range
from sparse_core.figures.path import Lines, build_bars_view, build_path_view
from sparse_core.figures.theme import RED
from sparse_core.regression.clusters import get_coefficient_labels
from sparse_core.regression.linear_model import Fit
from sparse_core.regression.results import Path
from sparse_core.regression.views import to_paper_lambda

_MOST_KNOTS = 200


def _round_value(value: float) -> float:
    return float(f"{value:.3g}")


def _sample_path_lambdas(path: Path) -> Vector:
    """Enough points for a piecewise linear path to look right on a log axis."""
    if not path.is_exact:
        return path.lambdas
    knots = path.lambdas if len(path.lambdas) <= _MOST_KNOTS else [0.0]
    return np.union1d(np.geomspace(*log_range(path.lambdas), 100), knots)


@dataclass(frozen=True)
class PriorSliders:
    """The two sliders of a data set. `noise` is its estimated σ, or None for a family that has none."""

    path: Path
    rows: int
    noise: float | None
    opening_lambda: float

    @property
    def sigma(self) -> Slider:
        usual = _round_value(self.noise or 1.0)
        hint = "The standard deviation of the noise. Noisier data are trusted less, so λ grows as σ²."
        return Slider("sigma", "noise σ", usual / 4, usual * 4, usual, 2, hint, steps=9)

    def phi(self, prior: Prior) -> Slider:
        low, high = log_range(self.path.lambdas)
        lambdas = (1.2 * high, max(low, min(high / 3000, self.opening_lambda)), max(self.opening_lambda, low))
        ends = [_round_value(LAPLACE.scale(self.sigma.default, lam, self.rows)) for lam in lambdas]
        hint = "How large the prior expects a coefficient to be, per standard deviation of its variable."
        return Slider("phi", "prior φ", ends[0], ends[1], ends[2], -prior.power, hint, steps=19)

    def sweep(self, prior: Prior, solve: Callable[[float], object], lambdas: Vector) -> Sweep:
        """A sweep over both sliders, whose states have a `lam`."""
        sliders = [self.sigma] * (self.noise is not None) + [self.phi(prior)]
        reach = np.prod([sorted([each.low**each.power, each.high**each.power]) for each in sliders], axis=0)
        variance = "σ²" if self.noise else "1"
        scale = {1.0: "φ", 2.0: "φ²", 0.5: "√φ"}[prior.power]
        ours = "The weight of the penalty beside the mean loss, as on every other page."
        paper = "Ikeda weighs the penalty against the whole sum of squares, so his λ is 2n times ours."
        readouts = [Readout(f"our λ = {variance}/(n{scale})", lambda state: state.lam, ours)]
        if self.noise:
            readouts.append(
                Readout(
                    f"paper's λ = 2σ²/{scale}", lambda state: to_paper_lambda(state.lam, self.rows), paper
                )
            )
        grid = np.union1d(lambdas, reach / self.rows)
        return Sweep(grid, solve, readouts=readouts, sliders=sliders, factor=1 / self.rows)

    def mode_sweep(self, jumps: Mapping[str, float]) -> Sweep:
        """Its states are the LASSO's fits."""
        sweep = self.sweep(LAPLACE, self.path.at, _sample_path_lambdas(self.path))
        count = Readout(
            "variables",
            lambda fit: len(fit.support),
            "Those that are not exactly 0 at the mode.",
            one="variable",
        )
        return replace(sweep, readouts=[*sweep.readouts, count], jumps=jumps)


def build_mode_views(path: Path, dataset: Dataset) -> list[View]:
    """The LASSO's path and bars, with the posterior's peak marked on each bar."""
    names = get_coefficient_labels(path.at(path.lambdas[0]), dataset.names)
    outputs = len(names) // len(dataset.names)
    along = Sweep(_sample_path_lambdas(path), path.at)
    lines = Lines(
        along, names, lambda fit: fit.standardized_coef.ravel(), "Coefficient per standard deviation"
    )
    bars = build_bars_view(replace(lines, title="Coefficient"), "LASSO and MAP agree", height=410, span=4)
    figure, bars_frame = bars.figure, bars.frame
    assert bars_frame is not None
    marker = {"symbol": "diamond", "size": 11, "color": RED, "line": {"width": 1, "color": "white"}}
    lengths = figure.data[1]
    figure.add_scatter(y=lengths.y, mode="markers", marker=marker, name="MAP")
    lengths.update(name="LASSO", showlegend=True)
    figure.layout.showlegend = True
    columns, label = np.divmod(lines.named, outputs)
    peaks = make_conditional_mode_function(
        dataset.X, dataset.y, columns, dataset.weights, dataset.offset, dataset.forced
    )

    def frame(fit: Fit) -> Frame:
        found = peaks(fit).reshape(len(columns), outputs)[np.arange(len(columns)), label]
        return {**bars_frame(fit), (len(figure.data) - 1, "x"): found}

    return [
        build_path_view(lines, "The mode is a point on the LASSO path", height=410, span=8),
        replace(bars, frame=frame),
    ]

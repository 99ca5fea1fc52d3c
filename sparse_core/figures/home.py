"""The opening demonstration: a few waves, pulled out of noise by the LASSO.

The waves are orthonormal, so the LASSO is a soft threshold and the first page waits for no solver.
"""

from dataclasses import dataclass

import numpy as np

from sparse_core.arrays import Vector
from sparse_core.figures.live import Frame, Readout, Sweep, View
from sparse_core.figures.theme import ESTIMATE, NEUTRAL, TRUTH, apply_opacity, new_figure

SAMPLES = 200
_AMPLITUDES = {3: 17.0, 8: -13.0, 14: 11.0, 25: -9.0}
_PLACES = np.arange(SAMPLES)

WAVES = np.sqrt(2 / SAMPLES) * np.cos(np.pi * np.outer(_PLACES + 0.5, _PLACES + 0.5) / SAMPLES)
TRUE_COEF = np.array([_AMPLITUDES.get(wave, 0.0) for wave in range(SAMPLES)])
OBSERVED = WAVES @ TRUE_COEF + np.random.default_rng(3).standard_normal(SAMPLES)
_LEAST_SQUARES = WAVES.T @ OBSERVED


@dataclass(frozen=True)
class Estimate:
    coef: Vector

    @classmethod
    def at(cls, lam: float) -> Estimate:
        """The minimiser of ½‖observed − waves·β‖² + λ‖β‖₁."""
        return cls(_LEAST_SQUARES - _LEAST_SQUARES.clip(-lam, lam))

    @property
    def kept(self) -> int:
        return int(np.count_nonzero(self.coef))

    @property
    def error(self) -> float:
        return float(np.linalg.norm(self.coef - TRUE_COEF) / np.linalg.norm(TRUE_COEF))

    def caption(self) -> str:
        if lost := np.count_nonzero(TRUE_COEF[self.coef == 0]):
            return f"Too sparse: {lost} of the {len(_AMPLITUDES)} true waves went with the noise."
        if self.kept > SAMPLES // 5:
            return "With so many waves the fit follows the noise. Drag λ to the right."
        return "Most waves are exactly zero, and most of the noise went with them. Drag λ either way."


def build_demonstration_sweep() -> Sweep:
    lambdas = np.append(0.0, np.geomspace(0.1, 20, 90))
    readouts = [
        Readout(f"of {SAMPLES} waves kept", lambda estimate: estimate.kept),
        Readout("off the truth", lambda estimate: estimate.error, "The relative error.", percent=True),
    ]
    jumps = {"Keep everything": 0.0, "Sparse": 2.0, "Too sparse": 12.0}
    return Sweep(lambdas, Estimate.at, jumps["Sparse"], readouts, Estimate.caption, jumps)


def _build_signal_view(height: int) -> View:
    figure = new_figure("Time", "Signal", "A signal under noise", height, hovermode=False)
    figure.update_yaxes(range=1.08 * np.abs(OBSERVED).max() * np.array([-1, 1]))
    figure.update_xaxes(range=[-1, SAMPLES])
    dots = {"color": apply_opacity(NEUTRAL, 0.7), "size": 5}
    figure.add_scatter(x=_PLACES, y=OBSERVED, mode="markers", marker=dots, name="measured")
    truth = {"color": TRUTH, "width": 2.5, "dash": "dot"}
    figure.add_scatter(x=_PLACES, y=WAVES @ TRUE_COEF, mode="lines", line=truth, name="truth")
    figure.add_scatter(x=_PLACES, mode="lines", line={"color": ESTIMATE, "width": 2.5}, name="sparse fit")
    return View("signal", figure, lambda estimate: {(2, "y"): WAVES @ estimate.coef}, span=7)


def _build_waves_view(height: int) -> View:
    figure = new_figure("Wave, slow to fast", "Coefficient", "The waves in the fit", height, hovermode=False)
    figure.update_yaxes(range=[-20, 20])
    figure.update_xaxes(range=[-3, SAMPLES])
    stems = {"color": ESTIMATE, "width": 2.5}
    figure.add_scatter(x=_PLACES.repeat(3), mode="lines", line=stems, name="sparse fit")
    diamond = {"symbol": "diamond", "size": 10, "color": TRUTH}
    figure.add_scatter(
        x=list(_AMPLITUDES), y=list(_AMPLITUDES.values()), mode="markers", marker=diamond, name="truth"
    )

    def frame(estimate: Estimate) -> Frame:
        return {(0, "y"): np.outer(estimate.coef, [0, 1, 0]).ravel()}

    return View("waves", figure, frame, span=5)


def build_demonstration_views(height: int = 310) -> list[View]:
    return [_build_signal_view(height), _build_waves_view(height)]

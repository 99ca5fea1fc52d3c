import base64

import numpy as np
import pytest

from sparse_core.figures.live_tables import build_view_tables
from sparse_core.figures.signals import Signal, build_signal_sweep, build_signal_views
from sparse_core.sensing.denoising import denoise_tv
from sparse_core.sensing.segmentation import draw_step_signal, suggest_lambda


@pytest.mark.parametrize(("unit", "level", "width"), [(1, 0, 4), (1, 1e9, 8), (1e60, 0, 8), (1e-60, 0, 8)])
def test_frames_go_in_single_precision_only_where_no_detail_is_lost(unit, level, width):
    y = level + unit * draw_step_signal(60)[0]
    signal = Signal(y, "y", np.arange(60), "row")
    sweep = build_signal_sweep(signal)
    part = build_view_tables(sweep, build_signal_views(signal))["views"][0]["parts"][0]
    sent = np.frombuffer(base64.b64decode(part["floats"]), f"<f{part['width']}").reshape(-1, 60)
    assert part["width"] == width
    assert np.abs(sent - [denoise_tv(y, lam) for lam in sweep.lambdas]).max() <= 1e-5 * unit
    assert sweep.default == suggest_lambda(y, sweep.lambdas)

"""How long each page, at its slowest settings, can go on working after its visitor has left.

A run can stop wherever it reaches Streamlit's yield point, and a worker wherever it reaches a checkpoint.
This records the longest interval between two such points on any thread, which bounds the delay.
"""

import sys
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

from streamlit.runtime.scriptrunner import ScriptRunner, StopException
from streamlit.testing.v1 import AppTest

from sparse_core.cancellation import WorkerGroup
from sparse_core.warmup import STAGES

_RUN_SECONDS = 15
_REPORTED_SECONDS = 1.5
_WIDE = {"data": "Synthetic", "rows": 1000, "columns": 2000, "sparsity": 200, "correlation": 0.99}
_WIDEST = _WIDE | {"rows": 200, "columns": 10_000}
_SQUARE = _WIDE | {"columns": 1000}
_OWN_GROUPS = {"gd_source": "Your own truth", "gd_tasks": 2000, "gd_estimate": "true"}
_MANY_VARIABLES = _OWN_GROUPS | {"gd_truth": "1-100: 0.1\n101-200: 0.2"}
_DESIGNS = _OWN_GROUPS | {
    "gd_truth": "1-15: 0.1\n16-30: 0.2",
    "gd_design": "Random, one a task",
    "gd_rows": 40,
}
CASES: dict[str, tuple[str, dict[str, Any]]] = {
    **{
        f"{penalty}, 1,000 × 2,000": ("lasso_path", _WIDE | {"lasso_penalty": penalty})
        for penalty in ("LASSO", "Elastic net", "L1/2", "MCP", "OSCAR")
    },
    "Total variation, 1,000 × 1,000": ("lasso_path", _SQUARE | {"lasso_penalty": "Total variation"}),
    "Relaxed adaptive LASSO": ("lasso_path", _WIDE | {"lasso_relaxed": "true", "lasso_adaptive": "true"}),
    "Checks and report": ("lasso_path", _WIDEST | {"lasso_tab": "Export"}),
    "Group lasso": ("group_lasso", _WIDE),
    "Beyond L1": ("penalties", _WIDE),
    "Posterior": ("bayes", _WIDE | {"rows": 300, "columns": 1000, "bayes_tab": "Full posterior"}),
    "Forgetting": ("forgetting", {"fg_inputs": 12, "fg_rows": 400, "fg_hidden": 10}),
    "Recovery": ("recovery", {"rec_n": 300, "rec_m": 290, "rec_k": 280}),
    "Recovery, noisy": ("recovery", {"rec_n": 300, "rec_m": 290, "rec_k": 4, "rec_noise": 1}),
    "Certificate": ("recovery", {"rec_n": 300, "rec_m": 200, "rec_k": 150, "rec_tab": "Certificate"}),
    "Phase diagram": ("phase_diagram", {"ph_n": 400, "ph_cells": 20, "ph_trials": 20}),
    "Images": ("images", {"im_lines": 8}),
    "Phase retrieval": ("phase_retrieval", {"pr_molecules": 5}),
    "Discovery, 200 variables": ("group_discovery", _MANY_VARIABLES | {"gd_tab": "Use the groups"}),
    "Discovery with designs": ("group_discovery", _DESIGNS | {"gd_tab": "Use the groups"}),
    "Discovery, 100 trials": ("group_discovery", {"gd_tab": "Error against tasks", "gd_trials": 100}),
}


class _IntervalRecorder:
    def __init__(self) -> None:
        self.longest, self._deadline = 0.0, time.monotonic() + _RUN_SECONDS
        self._local = threading.local()

    def record(self) -> None:
        now = time.monotonic()
        interval, self._local.previous = now - getattr(self._local, "previous", now), now
        self.longest = max(self.longest, interval)
        if interval > _REPORTED_SECONDS:
            frames = [f"{Path(frame.filename).name}:{frame.lineno}" for frame in traceback.extract_stack()]
            print(f"{interval:.1f} s before {' '.join(frames[-14:])}", file=sys.stderr)

    def wrap(self, method: Callable[..., None], can_stop: bool) -> Callable[..., None]:
        def record_and_call(instance: Any) -> None:
            self.record()
            if can_stop and time.monotonic() > self._deadline:
                self._deadline = float("inf")
                raise StopException
            method(instance)

        return record_and_call


def _join_workers() -> None:
    for thread in threading.enumerate():
        if thread.name.startswith("ThreadPoolExecutor"):
            thread.join()


def measure_longest_interval(page: str, settings: dict[str, Any]) -> float:
    app = AppTest.from_file(str(Path(__file__).parents[1] / "app.py"), default_timeout=600)
    app.switch_page(f"pages/{page}.py")
    app.query_params.update({key: str(value) for key, value in settings.items()})
    recorder, yield_point = _IntervalRecorder(), "_maybe_handle_execution_control_request"
    with (
        patch.object(ScriptRunner, yield_point, recorder.wrap(getattr(ScriptRunner, yield_point), True)),
        patch.object(WorkerGroup, "_follow_parent", recorder.wrap(WorkerGroup._follow_parent, False)),
    ):
        app.run()
        # A cancelled worker records its last interval at the checkpoint that ends it.
        _join_workers()
    if problems := [element.value for element in (*app.exception, *app.error)]:
        raise RuntimeError(f"{page} failed: {problems}")
    return recorder.longest


def main() -> None:
    for stage in STAGES.values():
        stage()
    print("### Longest delay before a job stops\n\n| Job | Page | Seconds |\n|---|---|---|")
    for label, (page, settings) in CASES.items():
        if not sys.argv[1:] or any(word in label for word in sys.argv[1:]):
            print(f"| {label} | `/{page}` | {measure_longest_interval(page, settings):.2f} |", flush=True)


if __name__ == "__main__":
    main()

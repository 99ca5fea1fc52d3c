"""A progress bar for work that turns out to be slow."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from pages._ui.runtime.job_queue import register_job
from sparse_core.cancellation import checkpoint, install_monitor
from sparse_core.parallel import Progress

_QUIET_SECONDS = 0.3
_UPDATE_INTERVAL_SECONDS = 0.1


@contextmanager
def show_progress_bar(label: str) -> Iterator[Progress]:
    """Yield a callback for the library. At checkpoints, draw the bar and wait in the job queue."""
    slot, next_update_time, fraction_done = st.empty(), time.monotonic() + _QUIET_SECONDS, 0.0

    def update_bar() -> None:
        nonlocal next_update_time
        if time.monotonic() >= next_update_time:
            while True:
                # Drawing also raises Streamlit's stop request, if there is one.
                slot.progress(fraction_done, text=label)
                if job.acquire_slot(0.25):
                    break
            next_update_time = time.monotonic() + _UPDATE_INTERVAL_SECONDS

    def record_progress(fraction: float) -> None:
        nonlocal fraction_done
        fraction_done = min(fraction, 1.0)
        checkpoint()

    with register_job() as job, install_monitor(update_bar):
        try:
            yield record_progress
        finally:
            slot.empty()

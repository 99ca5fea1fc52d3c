"""Checkpoints, at which long computations can be observed, paused and cancelled.

Every long loop calls `checkpoint`, which runs the calling thread's monitors. A monitor cancels the
computation by raising an exception, and pauses it by blocking. Kernels get here through `kernels.polling`.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager

type Monitor = Callable[[], object]


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.monitors: tuple[Monitor, ...] = ()
        self.deferred_exception: BaseException | None = None
        # Held while the monitors run, so that a monitor that blocks also pauses this thread's workers.
        self.lock = threading.Lock()


_state = _ThreadState()


def checkpoint() -> None:
    """Raise the deferred exception, if there is one, and run this thread's monitors."""
    if _state.deferred_exception is not None:
        try:
            raise _state.deferred_exception
        finally:
            _state.deferred_exception = None
    if monitors := _state.monitors:
        # A monitor may itself reach a checkpoint.
        _state.monitors = ()
        try:
            with _state.lock:
                for monitor in monitors:
                    monitor()
        finally:
            _state.monitors = monitors


def defer_exception(exception: BaseException) -> None:
    """Keep an exception that native code cannot propagate, for the next checkpoint to raise."""
    _state.deferred_exception = exception


@contextmanager
def install_monitor(monitor: Monitor) -> Iterator[None]:
    """Run `monitor` at each checkpoint that this thread reaches inside the block."""
    outer_monitors = _state.monitors
    _state.monitors = (*outer_monitors, monitor)
    try:
        yield
    finally:
        _state.monitors = outer_monitors


class WorkerGroup:
    """Jobs on other threads, which pause with the thread that created the group and end on `cancel`."""

    def __init__(self) -> None:
        self._parent_lock, self._is_cancelled = _state.lock, False

    def _follow_parent(self) -> None:
        with self._parent_lock:
            if self._is_cancelled:
                raise CancelledError

    def run_job[Job, Result](self, function: Callable[[Job], Result], job: Job) -> Result:
        with install_monitor(self._follow_parent):
            checkpoint()
            return function(job)

    def cancel(self) -> None:
        self._is_cancelled = True

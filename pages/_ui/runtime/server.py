"""What the server does for all visitors: warm up, and collect garbage."""

import gc
import threading
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import streamlit as st
from streamlit import net_util, runtime

from sparse_core.cancellation import install_monitor
from sparse_core.warmup import STAGES

_COLLECTION_SECONDS = 15
_OPENING_STAGES = 2
_pending: list[str] = []  # stages of the warm-up, the current one first


def _drop_expired_sessions() -> None:
    """Streamlit itself drops them only when another visitor comes or goes."""
    session_manager: Any = runtime.get_instance()._session_mgr
    with session_manager._storage_lock:
        session_manager._session_storage._cache.expire()


def _run_maintenance_loop() -> None:
    try:
        for done, stage in enumerate(STAGES.values(), 1):
            stage()
            if done == _OPENING_STAGES:
                # Later collections skip the libraries. No page has run yet, so no one's data is frozen.
                gc.collect()
                gc.freeze()
            _pending.pop(0)
    finally:
        _pending.clear()
    # Python collects by the count of objects, so a few cycles could hold large arrays for long.
    while True:
        time.sleep(_COLLECTION_SECONDS)
        _drop_expired_sessions()
        gc.collect()


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    # To judge a foreign origin, Streamlit would ask a service on the internet for this machine's address.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    _pending[:] = STAGES
    threading.Thread(target=_run_maintenance_loop, name="housekeeping", daemon=True).start()
    yield


def _raise_stop_request() -> None:
    """Streamlit ends an abandoned run only inside its own calls, of which this is the cheapest."""
    st.session_state.get("_checkpoint")


@contextmanager
def visit() -> Iterator[None]:
    """Surround a page's run. During the warm-up, say why it may be slow."""
    notice = st.empty()
    while pending := list(_pending):
        notice.info(
            f"The server has just started and is preparing {pending[0]} "
            f"(step {len(STAGES) - len(pending) + 1} of {len(STAGES)}). The first start after installing "
            "compiles the solvers, which can take a minute or two. This page will appear by itself."
        )
        if len(pending) <= len(STAGES) - _OPENING_STAGES:
            break
        time.sleep(0.2)
    try:
        with install_monitor(_raise_stop_request):
            yield
    finally:
        notice.empty()

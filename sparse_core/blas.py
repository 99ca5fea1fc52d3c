"""Keep BLAS threads from competing with each other, and with ours.

NumPy's and SciPy's wheels each carry an OpenBLAS whose idle threads spin. Code that alternates between the
two, as the solvers do, runs several times slower unless one of them is held to a single thread.
"""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

_LOCK = threading.Lock()
# The limit is one for the whole process, so it is lifted only when the last thread has let go.
_holders: Counter[str] = Counter()
_usual: dict[str, int] = {}


@cache
def _find_libraries(keep_numpy: bool) -> list[Any]:
    from threadpoolctl import ThreadpoolController

    import_module("scipy.linalg")
    found = ThreadpoolController().select(user_api="blas").lib_controllers
    return [
        each
        for each in found
        if not keep_numpy or {"scipy", "scipy.libs"} & set(Path(each.filepath).parts[-3:])
    ]


def _set_thread_count(library: Any, thread_count: int) -> None:
    from threadpoolctl import OpenBLASController

    # threadpoolctl silently ignores every thread but the first that set a limit, until that one is cleared.
    OpenBLASController.clear_controlling_thread(force=True)
    library.set_num_threads(thread_count)
    OpenBLASController.clear_controlling_thread()


@contextmanager
def limit_blas_threads(keep_numpy: bool = False) -> Iterator[None]:
    """Hold every BLAS to one thread, or with `keep_numpy` only SciPy's own, which the kernels call."""
    libraries = _find_libraries(keep_numpy)
    with _LOCK:
        for library in libraries:
            if not _holders[library.filepath]:
                _usual[library.filepath] = library.num_threads
                _set_thread_count(library, 1)
            _holders[library.filepath] += 1
    try:
        yield
    finally:
        with _LOCK:
            for library in libraries:
                _holders[library.filepath] -= 1
                if not _holders[library.filepath]:
                    _set_thread_count(library, _usual[library.filepath])

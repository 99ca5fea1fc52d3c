"""The one way in which kernels are compiled and cached."""

import hashlib
import os
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import platformdirs
from numba.core.caching import FunctionCache

# nogil keeps other visitors running. Reassociation lets sums vectorise; NaN and infinity keep their meaning.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}
_CACHE = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("sparsity-explorer"))
_CONFIG_LOCK = threading.Lock()


@cache
def _hash_kernel_source(module: str) -> str:
    """A digest of a kernel file and those that it imports; numba alone misses a change in the latter."""
    source = (Path(__file__).parent / f"{module}.py").read_text(encoding="utf-8")
    imported = re.findall(r"^from sparse_core\.kernels\.(\w+) import", source, re.MULTILINE)
    return hashlib.sha256("".join([source, *map(_hash_kernel_source, imported)]).encode()).hexdigest()[:16]


class _FaultTolerantCache(FunctionCache):
    """A full, damaged or unwritable cache costs a compilation, and raises nothing."""

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(signature, target_context)
        except Exception:  # Unpickling a damaged file can raise any exception.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        # Saving first reads the index, which may be both damaged and unwritable.
        with suppress(Exception):
            super().save_overload(signature, result)


def _compile_with_cache[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(**_OPTIONS | options)(function)
    directory = str(_CACHE / _hash_kernel_source(function.__module__.rpartition(".")[2]))
    # RuntimeError means that no directory is writable, so every process compiles afresh.
    with _CONFIG_LOCK, suppress(RuntimeError):
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, directory
        try:
            dispatcher._cache = _FaultTolerantCache(function)
        finally:
            numba.config.CACHE_DIR = previous
    return cast(Function, dispatcher)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function of this package on its first call, and keep the result on disk."""
    # Left unsaid, this option would be inherited from a lean caller.
    return _compile_with_cache(function, _nrt=True)


def lean_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that creates and returns no array, and so need not count references at every call and view."""
    return _compile_with_cache(function, _nrt=False)


def inline_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A lean kernel so short that passing it arrays would cost more than its work."""
    return _compile_with_cache(function, _nrt=False, forceinline=True)


def ordered_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A lean kernel that adds in the order written. It is inlined, so that a loop around it vectorises."""
    return _compile_with_cache(function, _nrt=False, fastmath={"contract"}, forceinline=True)

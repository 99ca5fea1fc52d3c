"""Checkpoints for compiled loops.

A loop starts with `tick = read_tick()`, and returns early when `poll(tick)` gives `INTERRUPTED`. Its Python
caller then calls `checkpoint`, which raises the exception. Raising inside a kernel would leak its arrays.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sparse_core import cancellation
from sparse_core.kernels.jit import inline_kernel, lean_kernel

INTERRUPTED = -1
# A poll takes the GIL, so it happens once in a tick.
_TICK_NANOSECONDS = 50_000_000


def _call_c_api(builder: Any, name: str, result_type: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result_type, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


@intrinsic
def _read_nanoseconds(_typing_context: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        nanoseconds = cgutils.alloca_once(builder, ir.IntType(64))
        _call_c_api(builder, "PyTime_MonotonicRaw", ir.IntType(32), nanoseconds)
        return builder.load(nanoseconds)

    return types.int64(), generate


@intrinsic
def _run_checkpoint(_typing_context: Any) -> Any:
    """Return whether `checkpoint` raised. A ctypes callback would lose a pending KeyboardInterrupt."""

    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        python = context.get_python_api(builder)
        gil = python.gil_ensure()
        module_name = context.insert_const_string(builder.module, cancellation.__name__)
        module = _call_c_api(builder, "PyImport_AddModuleRef", python.pyobj, module_name)
        result = python.call_method(module, cancellation.checkpoint.__name__)
        has_raised = cgutils.is_null(builder, result)
        with builder.if_then(has_raised):
            exception = _call_c_api(builder, "PyErr_GetRaisedException", python.pyobj)
            python.decref(python.call_method(module, cancellation.defer_exception.__name__, [exception]))
            python.decref(exception)
        python.decref(result)
        python.decref(module)
        python.gil_release(gil)
        return has_raised

    return types.boolean(), generate


@inline_kernel
def read_tick() -> int:
    return _read_nanoseconds() // _TICK_NANOSECONDS


@lean_kernel
def poll(previous_tick: int) -> int:
    """Run a checkpoint if the tick has changed. Return the current tick, or `INTERRUPTED`."""
    tick = read_tick()
    return INTERRUPTED if tick != previous_tick and _run_checkpoint() else tick

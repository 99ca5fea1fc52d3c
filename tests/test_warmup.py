import subprocess
import sys
from pathlib import Path

# A kernel that only other kernels call is compiled into them, and has no signature when they load from disk.
UNREACHED = """
import pkgutil, sys
from importlib import import_module
from numba.core.dispatcher import Dispatcher
from sparse_core import kernels
from sparse_core.cli import app

app(["compile"], standalone_mode=False)
modules = [import_module(f"sparse_core.kernels.{m.name}") for m in pkgutil.iter_modules(kernels.__path__)]
every = {value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)}
assert every
reached = [kernel for kernel in every if kernel.signatures]
for kernel in reached:
    named = map(kernel.py_func.__globals__.get, kernel.py_func.__code__.co_names)
    reached += {value for value in named if isinstance(value, Dispatcher)} - set(reached)
print("unreached:", sorted(kernel.__name__ for kernel in every - set(reached)))
"""


def test_the_compile_command_reaches_every_kernel():
    done = subprocess.run(
        [sys.executable, "-c", UNREACHED], cwd=Path(__file__).parents[1], capture_output=True, text=True
    )
    assert done.stderr == ""
    assert done.stdout.splitlines()[-2:] == ["Ready.", "unreached: []"]

"""A fresh process: the time to a first result, and the memory that a fit adds. Linux only."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.timing import milliseconds, print_table

_SHAPES = [(200_000, 100), (3000, 3000), (400, 50_000)]
_CALLS = {
    "fit": "sc.fit(X, y, 0.05)",
    "fit_path": "sc.fit_path(X, y)",
    "cross_validate": "sc.cross_validate(X, y)",
}
_FIRST_FIT = "import numpy as np, sparse_core as sc; X = np.eye(40, 10); sc.fit_path(X, X[:, 0])"


def _megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


def added_memory(call: str, rows: int, columns: int) -> float:
    """The peak that a call adds to a warm process, as a multiple of the size of X."""
    import numpy as np

    import sparse_core as sc

    rng = np.random.default_rng(0)
    for shape in (50, 600), (rows, columns):
        X = rng.standard_normal(shape)
        y = X[:, :20].sum(axis=1) / 20**0.5 + rng.standard_normal(len(X)) / 3
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        before = _megabytes("VmRSS")
        eval(call, {"sc": sc, "X": X, "y": y})
    return (_megabytes("VmHWM") - before) / (X.nbytes / 1e6)


def _python(*arguments: str) -> str:
    return subprocess.run([sys.executable, *arguments], check=True, capture_output=True, text=True).stdout


def _memory_rows() -> Iterator[list[object]]:
    for rows, columns in _SHAPES:
        programs = (
            f"from benchmarks.fresh import *; print(added_memory({call!r}, {rows}, {columns}))"
            for call in _CALLS.values()
        )
        yield [f"{rows:,} x {columns:,}", *(round(float(_python("-c", program)), 2) for program in programs)]


def main() -> None:
    from sparse_core.data.examples import example_table

    print_table("Peak memory added, over the size of X", ["X", *_CALLS], _memory_rows())
    with tempfile.TemporaryDirectory() as folder:
        file = str(Path(folder, "diabetes.csv"))
        example_table("diabetes").frame.to_csv(file, index=False)
        commands = {
            "Python: import, then a first path": ["-c", _FIRST_FIT],
            "`sparsity-explorer fit` on diabetes": ["-m", "sparse_core.cli", "fit", file, "--response", "y"],
        }
        rows = ([name, milliseconds(partial(_python, *command), 2)] for name, command in commands.items())
        print_table("A fresh process, with the kernels on disk", ["Command", "ms"], rows)


if __name__ == "__main__":
    main()

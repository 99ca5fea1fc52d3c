"""One analysis through each interface, on files of several kinds and sizes."""

import asyncio
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import numpy as np
import pandas as pd

import sparse_core as sc
from benchmarks.server import warm_server
from benchmarks.timing import milliseconds, print_table
from benchmarks.visitor import Visitor
from sparse_core.analysis import ModelSettings, analyse
from sparse_core.data.dataset import Dataset, default_roles, prepare
from sparse_core.regression.estimators import SparseClassifier, SparseRegressor

# Each page, and the settings that open one of its tabs.
VIEWS = {
    "Data": ("data", {}),
    "Trust": ("lasso_path", {"lasso_tab": "Can I trust it?"}),
    "Groups": ("group_lasso", {}),
    "Export": ("lasso_path", {"lasso_tab": "Export"}),
    "Posterior": ("bayes", {"bayes_tab": "Full posterior"}),
    "Penalties": ("penalties", {}),
}


def _tables() -> Iterator[tuple[str, pd.DataFrame]]:
    rng = np.random.default_rng()

    def table(X: np.ndarray, true: int = 10) -> pd.DataFrame:
        signal = X[:, rng.choice(X.shape[1], true, replace=False)] @ rng.normal(size=true)
        y = signal / signal.std() + rng.normal(size=len(X)) / 3
        return pd.DataFrame(X).add_prefix("x").assign(y=y).round(5)

    for rows in 200, 10_000, 100_000:
        yield "tall", table(rng.normal(size=(rows, 50)))
    for columns in 1000, 10_000:
        yield "wide", table(rng.normal(size=(200, columns)))
    yield "spectra", table(rng.normal(size=(200, 700)).cumsum(axis=1).cumsum(axis=1))
    yield "large support", table(rng.normal(size=(1000, 600)), true=400)
    for rows in 2000, 20_000:
        levels = table(rng.integers(12, size=(rows, 20)).astype(float))
        yield (
            "12-level text",
            levels.apply(lambda column: column if column.name == "y" else "L" + column.astype(str)),
        )
    for rows in 10_000, 100_000:
        classes = table(rng.normal(size=(rows, 50)))
        yield "two classes", classes.assign(y=np.where(classes["y"] + rng.normal(size=rows) > 0, "yes", "no"))


def run_command(*arguments: object) -> None:
    command = [sys.executable, "-m", "sparse_core.cli", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)


def _prepared(path: Path) -> Dataset:
    table = sc.read_table(path)
    return prepare(table, default_roles(table, "y"))


def _offline(path: Path) -> list[float]:
    dataset = _prepared(path)
    estimator = SparseRegressor() if dataset.family == "gaussian" else SparseClassifier()
    calls: list[Callable[[], object]] = [
        lambda: analyse(_prepared(path), ModelSettings()),
        partial(estimator.fit, dataset.X, dataset.y),
        partial(run_command, "fit", path, "--response", "y"),
    ]
    return [milliseconds(call, 0.5) for call in calls]


async def _on_page(port: int, content: bytes) -> tuple[list[float], list[float]]:
    async with Visitor(port) as visitor, asyncio.timeout(600):
        await visitor.open("lasso_path")
        response = await visitor.upload(content)
        first = [response.milliseconds, response.size / 1000]
        views = []
        for page, query in VIEWS.values():
            response = await visitor.open(page, urlencode({"data": "Your own file"} | query))
            views.append(response.milliseconds)
        assert not visitor.exceptions, visitor.exceptions
    return first, views


def main() -> None:
    analyses, views = [], []
    with warm_server() as (port, _), TemporaryDirectory() as folder:
        for kind, table in _tables():
            name, path = f"{kind}, {len(table):,} x {table.shape[1] - 1:,}", Path(folder, "table.csv")
            table.to_csv(path, index=False)
            first, others = asyncio.run(_on_page(port, path.read_bytes()))
            analyses.append([name, *_offline(path), *first])
            views.append([name, *others])
    header = ["File", "Python", "Estimator, without reading", "Command line", "Page", "Sent (kB)"]
    print_table("From a file to a cross-validated path, on two cores", header, analyses)
    print_table("Then each other view of that upload, the first time", ["File", *VIEWS], views)


if __name__ == "__main__":
    main()

"""Sensing, group discovery and denoising through each interface that offers them, at three sizes."""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import numpy as np
import pandas as pd

import sparse_core as sc
from benchmarks.interfaces import run_command
from benchmarks.server import warm_server
from benchmarks.timing import milliseconds, print_table
from benchmarks.visitor import Visitor
from sparse_core.data.equations import read_equations
from sparse_core.data.task_tables import TaskLayout, build_tasks
from sparse_core.discovery.discover import discover
from sparse_core.discovery.simulation import draw_truth, simulate
from sparse_core.sensing.phase_transition import build_uniform_grid


@dataclass(frozen=True)
class Study:
    name: str
    call: Callable[[], object]
    page: str
    settings: dict[str, object]
    command: tuple[object, ...] = ()
    upload: Path | None = None


def _discover(path: Path) -> object:
    return discover(build_tasks(sc.read_table(path), TaskLayout())[0])


def _recover(path: Path) -> object:
    problem, _ = read_equations(sc.read_table(path), "y", 0.0)
    return sc.recover(problem.X, problem.y)


def _denoise(path: Path) -> object:
    return sc.denoise_tv(sc.read_table(path).frame["y"], 10.0)


def _studies(folder: Path) -> Iterator[Study]:
    rng, path = np.random.default_rng(), folder / "table.csv"
    seed = int(rng.integers(10_000))
    for n, cells, trials in (40, 10, 10), (100, 20, 10), (100, 20, 100):
        grid, options = build_uniform_grid(cells), {"n": n, "cells": cells, "trials": trials, "seed": seed}
        yield Study(
            f"Phase diagram, N = {n}, {cells**2 * trials:,} trials",
            partial(sc.phase_diagram, n, grid, grid, trials, seed),
            "phase_diagram",
            {f"ph_{name}": value for name, value in options.items()},
            ("phase-diagram", "-o", folder / "study", *(f"--{k}={v}" for k, v in options.items())),
        )
    for count, width in (100, 10), (1000, 30), (10_000, 30):
        tasks = simulate(draw_truth(0.2, seed, width), count).tasks
        pd.DataFrame(tasks.responses).add_prefix("x").to_csv(path, index=False)
        name, settings = f"Discovery, {count:,} x {width}", {"gd_source": "Your own file"}
        yield Study(name, partial(_discover, path), "group_discovery", {**settings}, ("discover", path), path)
    for rows, columns in (30, 100), (150, 1500), (500, 5000):
        X = rng.normal(size=(rows, columns))
        y = X[:, : rows // 10] @ rng.normal(size=rows // 10)
        pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(path, index=False)
        name = f"Recovery, {rows} x {columns:,}"
        yield Study(name, partial(_recover, path), "recovery", {"rec_own": "true"}, upload=path)
    for points in 1000, 100_000, 1_000_000:
        y = rng.normal(size=20).repeat(points // 20) + rng.normal(size=points) / 2
        pd.DataFrame({"y": y}).to_csv(path, index=False)
        view: dict[str, object] = {"pen_tab": "Signals", "sig_source": "A column of your file"}
        yield Study(f"Denoising, {points:,} points", partial(_denoise, path), "penalties", view, upload=path)


async def _on_page(port: int, study: Study) -> list[float]:
    async with Visitor(port) as visitor, asyncio.timeout(600):
        response = await visitor.open(study.page, urlencode(study.settings))
        if study.upload:
            response = await visitor.upload(study.upload.read_bytes())
        refusals = [
            each.body for kind, each in visitor.elements if kind == "alert" and each.format == each.ERROR
        ]
        assert not visitor.exceptions + refusals, visitor.exceptions + refusals
    return [response.milliseconds, response.size / 1000]


def _row(port: int, study: Study) -> list[object]:
    command = milliseconds(partial(run_command, *study.command), 0.5) if study.command else None
    return [study.name, milliseconds(study.call, 0.5), command, *asyncio.run(_on_page(port, study))]


def main() -> None:
    header = ["Job", "Python", "Command line", "Page", "Sent (kB)"]
    with warm_server() as (port, _), TemporaryDirectory() as folder:
        rows = (_row(port, study) for study in _studies(Path(folder)))
        print_table("Other jobs, from a file or a seed, on two cores", header, rows)


if __name__ == "__main__":
    main()

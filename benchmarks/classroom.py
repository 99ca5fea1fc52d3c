"""A class on one server, which this starts on 127.0.0.1: `python -m benchmarks.classroom`."""

import asyncio
import io
import random
import time
from contextlib import suppress
from typing import Annotated

import numpy as np
import psutil
import typer

from app import TITLES
from benchmarks.server import falls_idle, warm_server
from benchmarks.timing import print_table
from benchmarks.visitor import SECRET, Visitor

PAGES = ["" if name == "home" else name for name in TITLES]
PAUSE_SECONDS = (3, 9)
CHANGES_A_PAGE = 3
LARGE_DIAGRAM = "ph_n=400&ph_cells=20&ph_trials=20"


def large_file(rows: int) -> bytes:
    table = np.random.default_rng(0).standard_normal((rows, 50))
    table[:, -1] += table[:, :5].sum(axis=1)
    names, file = [SECRET, *(f"x{number}" for number in range(48)), "y"], io.BytesIO()
    np.savetxt(file, table, "%.5f", ",", header=",".join(names), comments="")
    return file.getvalue()


async def alone(visitor: Visitor) -> list[float]:
    times, rows, rng = [], [], random.Random(-1)
    async with visitor:
        for page in PAGES:
            first = await visitor.open(page)
            changes = [(await visitor.change(rng)).milliseconds for _ in range(CHANGES_A_PAGE)]
            rows.append((f"/{page}", first.first_figure, first.size / 1000, float(np.median(changes))))
            times += changes
    print_table("A lone visitor", ["Page", "First figure sent (ms)", "Sent (kB)", "A change (ms)"], rows)
    return times


async def student(visitor: Visitor, number: int, end: float) -> list[float]:
    times: list[float] = []
    rng = random.Random(number + 2)
    async with visitor:
        for step in range(1000):
            await asyncio.sleep(min(rng.uniform(*PAUSE_SECONDS), end - time.monotonic()))
            if time.monotonic() >= end:
                break
            visits, change = divmod(step, CHANGES_A_PAGE + 1)
            if change:
                times.append((await visitor.change(rng)).milliseconds)
            else:
                await visitor.open(PAGES[(number + visits) % len(PAGES)])
    return times


async def abandon_diagram(visitor: Visitor, end: float) -> None:
    """Keep a large diagram running, and leave in the middle of one."""
    with suppress(TimeoutError):
        async with asyncio.timeout(end - time.monotonic()):
            for seed in range(1000):
                # Only a new visit takes its settings from the address.
                async with visitor:
                    await visitor.open("phase_diagram", f"{LARGE_DIAGRAM}&ph_seed={seed}")


async def analyse_upload(visitor: Visitor, content: bytes) -> None:
    async with visitor:
        await visitor.open("lasso_path")
        await visitor.upload(content)


async def watch_memory(server: psutil.Process, end: float) -> list[float]:
    megabytes = []
    while time.monotonic() < end:
        megabytes.append(server.memory_info().rss / 1e6)
        await asyncio.sleep(0.5)
    return megabytes


async def lecture(port: int, server: psutil.Process, count: int, seconds: int, rows: int) -> dict[str, bool]:
    content = large_file(rows)
    uploader, lone, simulator, *students = everyone = [Visitor(port) for _ in range(count + 3)]
    async with asyncio.timeout(seconds + 180):
        lone_times = await alone(lone)
        end = time.monotonic() + seconds
        answers, memory, *_ = await asyncio.gather(
            asyncio.gather(*(student(visitor, number, end) for number, visitor in enumerate(students))),
            watch_memory(server, end),
            abandon_diagram(simulator, end),
            analyse_upload(uploader, content),
        )
    times = {"Alone": lone_times, f"{count} at once": [each for answer in answers for each in answer]}
    print_table(
        f"Response to a change, with pauses of {PAUSE_SECONDS[0]} to {PAUSE_SECONDS[1]} s",
        ["Visitors", "Changes", "Median (ms)", "95th percentile (ms)", "Median over a lone visitor's"],
        [
            (name, len(each), *np.percentile(each, [50, 95]), np.median(each) / np.median(lone_times))
            for name, each in times.items()
        ],
    )
    peaks = [float(quarter.max()) for quarter in np.array_split(memory, 4)]
    print_table(f"Peak memory (MB) by quarter, with a {len(content) / 1e6:.0f} MB upload", "1234", [peaks])
    failures = [address for visitor in everyone for address in visitor.exceptions]
    return {
        " ".join(["No page raised", *failures]): not failures,
        "Only the uploader saw the upload": [each for each in everyone if each.saw_secret] == [uploader],
        "Abandoned work stopped within 5 s": await falls_idle(server, 5),
        "The last quarter's memory is within 10% of the earlier peak": peaks[-1] <= 1.1 * max(peaks[:-1]),
        "The server is still running": server.status() != psutil.STATUS_ZOMBIE,
    }


def main(
    visitors: Annotated[int, typer.Option(min=1, max=60)] = 30,
    seconds: Annotated[int, typer.Option(min=20, max=600)] = 180,
    rows: Annotated[int, typer.Option(min=100, max=400_000, help="Of the upload.")] = 100_000,
) -> None:
    with warm_server() as (port, server):
        checks = asyncio.run(lecture(port, server, visitors, seconds, rows))
    print_table("Checks", ["Check", "Holds"], checks.items())
    raise typer.Exit(not all(checks.values()))


if __name__ == "__main__":
    typer.run(main)

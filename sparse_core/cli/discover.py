"""Find groups of variables in a file."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from sparse_core.cli import options
from sparse_core.cli.progress import show_progress


def discover(
    file: Annotated[Path, typer.Argument(help="A table; by default each row is a task.")],
    response: Annotated[
        list[str] | None, typer.Option(help="With --task, the response. Repeated, responses on one design.")
    ] = None,
    task: Annotated[str | None, typer.Option(help="The column that names each row's task.")] = None,
    leave_out: Annotated[list[str] | None, typer.Option(help="A column to ignore; may be repeated.")] = None,
    method: Literal["best", "greedy", "active_set"] = "best",
    noise_sd: Annotated[
        float | None, typer.Option(help="After any standardising. [default: estimated]")
    ] = None,
    standardize: Annotated[bool, typer.Option(help="Keep units from deciding the groups.")] = True,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    encoding: options.Encoding = None,
    keep_sentinels: options.KeepSentinels = False,
) -> None:
    """Discover which variables form groups, from many tasks that share them."""
    from sparse_core.data.task_tables import TaskLayout, build_tasks
    from sparse_core.discovery.discover import discover as search
    from sparse_core.discovery.partitions import describe
    from sparse_core.discovery.summary import describe_discovery
    from sparse_core.io.reading import read_table

    table = read_table(file, encoding=encoding, keep_sentinels=keep_sentinels)
    layout = TaskLayout(tuple(response or ()), task, tuple(leave_out or ()), standardize)
    tasks, left_out = build_tasks(table, layout)
    with show_progress("Searching") as progress:
        found = search(tasks, noise_sd, method, seed, progress)
    notices = [*table.notices, *left_out, *found.notices]
    if as_json:
        result = {
            "groups": [[tasks.names[member] for member in group] for group in found.groups],
            "f": found.f.tolist(),
            "weights": found.weights.tolist(),
            "noise_sd": found.noise_sd,
            "log_evidence": found.log_evidence,
            "expected_misplaced": found.expected_misplaced,
            "cannot_tell": found.cannot_tell,
            "tasks": tasks.count,
            "notices": notices,
        }
        typer.echo(json.dumps(result, indent=2))
        return
    typer.echo(f"{tasks.count:,} tasks, {tasks.width} variables, noise {found.noise_sd:.3g}")
    for group, f in zip(found.groups, found.f, strict=True):
        typer.echo(f"f = {f:<9.3g} {describe(group, tasks.names)}")
    if method == "best":
        typer.echo(describe_discovery(found))
    for notice in notices:
        typer.echo(f"Note: {notice}", err=True)

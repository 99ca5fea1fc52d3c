"""Run a phase-diagram study and write it to files."""

from pathlib import Path
from typing import Annotated

import typer

from sparse_core.cli.output_files import check_outputs, write_output
from sparse_core.cli.progress import show_progress
from sparse_core.errors import InputError

# Bytes that occur in each kind of file that this command writes, in every release.
_SIGNATURES = {
    ".csv": b"delta,rho,measurements,nonzeros,trials,successes,solver_failures,",
    ".html": b'"name":"Donoho-Tanner',
}
_MAX_OUTPUT_BYTES = 50_000_000


def _is_earlier_output(path: Path) -> bool:
    with path.open("rb") as stream:
        return _SIGNATURES[path.suffix] in stream.read(_MAX_OUTPUT_BYTES)


def _resolve_outputs(output: Path) -> tuple[Path, Path]:
    """The CSV and HTML paths. One that the user did not name may replace only this command's output."""
    if output.is_dir():
        raise InputError(f"--output {output} is a directory. Name a file in a directory that exists.")
    stem = output.with_suffix("") if output.suffix in _SIGNATURES else output
    paths = Path(f"{stem}.csv"), Path(f"{stem}.html")
    for path in paths:
        check_outputs([other for other in paths if other != path], {"--output": path})
        if path != output and path.is_file() and not _is_earlier_output(path):
            raise InputError(
                f"--output {output} also writes {path}, which exists and is not a phase diagram. "
                "Choose another name."
            )
    return paths


def phase_diagram(
    n: Annotated[int, typer.Option("--n", "-n", help="Unknowns, N.")] = 100,
    cells: Annotated[int, typer.Option(min=1, max=200, help="Cells along each axis.")] = 20,
    trials: Annotated[int, typer.Option(help="Trials in each cell.")] = 20,
    seed: int = 0,
    matrix: Annotated[str, typer.Option(help="gaussian, bernoulli, dct or coherent.")] = "gaussian",
    signal: Annotated[str, typer.Option(help="signed, signs, nonnegative or compressible.")] = "signed",
    method: Annotated[str, typer.Option(help="basis_pursuit or omp.")] = "basis_pursuit",
    workers: Annotated[int | None, typer.Option(min=1, help="Threads.  [default: one a core]")] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="Writes PATH.csv and PATH.html.")] = Path(
        "phase_diagram"
    ),
) -> None:
    """Measure how often sparse signals are recovered, and write CSV and HTML."""
    from sparse_core.figures.phase_diagram import build_phase_figure
    from sparse_core.figures.theme import PLOTLY_CONFIG
    from sparse_core.sensing import phase_transition

    csv_path, html_path = _resolve_outputs(output)
    grid = phase_transition.build_uniform_grid(cells)
    with show_progress(f"{cells**2 * trials:,} trials") as progress:
        diagram = phase_transition.phase_diagram(
            n, grid, grid, trials, seed, matrix, signal, method, workers, progress=progress
        )
    write_output("--output", csv_path, diagram.table().to_csv(index=False).encode())
    figure = build_phase_figure(diagram).update_layout(width=760, height=680)
    write_output("--output", html_path, figure.to_html(PLOTLY_CONFIG).encode())
    typer.echo(f"Wrote {csv_path} and {html_path}. Solver failures: {diagram.solver_failures.sum()}.")

"""Compile the kernels ahead of time."""

import typer


def compile() -> None:
    """Compile every kernel now, so that no visitor waits for it."""
    from sparse_core.warmup import STAGES

    for name, stage in STAGES.items():
        typer.echo(f"Preparing {name}…")
        stage()
    typer.echo("Ready.")

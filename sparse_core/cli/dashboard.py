"""Start the dashboard."""

import os
from pathlib import Path
from typing import Annotated

import typer

from sparse_core.parallel import SCHEDULER_VARIABLE

UPLOAD_BUDGET_VARIABLE = "SPARSITY_EXPLORER_UPLOAD_BUDGET"
DEFAULT_UPLOAD_BUDGET_MB = 2000
LOOPBACK_NAMES = ("127.0.0.1", "localhost")


def _find_app_file() -> Path:
    """app.py, which a wheel carries inside the package and a checkout keeps beside it."""
    package = Path(__file__).parents[1]
    packaged = package / "_app" / "app.py"
    return packaged if packaged.exists() else package.parent / "app.py"


def dashboard(
    context: typer.Context,
    host: Annotated[str, typer.Option(help="Address to listen on; 0.0.0.0 serves a class.")] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="[default: first free from 8501]")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(help="Dask scheduler for simulation studies.")] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="The host name of a reverse proxy. Repeat it.")
    ] = None,
    upload_budget: Annotated[
        int, typer.Option(min=1, metavar="MB", help="Memory for all visitors' uploads together.")
    ] = DEFAULT_UPLOAD_BUDGET_MB,
) -> None:
    """Explore sparse models. With no command, open the dashboard."""
    if scheduler:
        os.environ[SCHEDULER_VARIABLE] = scheduler
    if context.invoked_subcommand:
        return
    # Visitors and jobs have a thread each, and BLAS threads on top of those only compete with them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from streamlit.web import cli

    flags = [f"--server.address={host}"]
    if port:
        flags.append(f"--server.port={port}")
    os.environ[UPLOAD_BUDGET_VARIABLE] = str(upload_budget)
    if host in LOOPBACK_NAMES or allow_host:
        # Otherwise a web page could reach the dashboard by pointing its own name at this machine.
        flags += [f"--server.allowedHosts={name}" for name in (*LOOPBACK_NAMES, *(allow_host or ()))]
    cli.main(["run", str(_find_app_file()), *flags], prog_name="sparsity-explorer")

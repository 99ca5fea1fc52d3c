"""The `sparsity-explorer` command."""

import sys

import typer

from sparse_core.cli import compile, dashboard, discover, fit, phase_diagram
from sparse_core.console import escape_unencodable_output
from sparse_core.errors import InputError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.callback(invoke_without_command=True)(dashboard.dashboard)
for command in (fit.fit, phase_diagram.phase_diagram, discover.discover, compile.compile):
    app.command()(command)


def main() -> None:
    escape_unencodable_output()
    try:
        app(prog_name="sparsity-explorer")
    except (InputError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)

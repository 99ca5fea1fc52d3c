"""A progress bar on a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from sparse_core.parallel import Progress


@contextmanager
def show_progress(label: str) -> Iterator[Progress]:
    """Yield a callback for the library. The bar goes to standard error, if that is a terminal."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    with progress.Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda fraction: bar.update(task, completed=fraction, total=1)

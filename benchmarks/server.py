"""A dashboard on 127.0.0.1 to measure, and its process."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from tests.browser.harness import serve


async def falls_idle(server: psutil.Process, seconds: int) -> bool:
    for _ in range(seconds):
        if await asyncio.to_thread(server.cpu_percent, 1) < 10:
            return True
    return False


@contextmanager
def warm_server() -> Iterator[tuple[int, psutil.Process]]:
    """The port and process of a server that has finished compiling."""
    with serve() as address:
        (server,) = psutil.Process().children()
        if not asyncio.run(falls_idle(server, 300)):
            raise TimeoutError("The server did not finish warming up.")
        yield int(address.rpartition(":")[2]), server

"""What every benchmark shares: the clock and the table."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _warm(timer: Callable[[], float]) -> float:
    """A short call is repeated, since the other's turn has emptied the processor's caches."""
    times = [timer()]
    while sum(times) < 0.2 and len(times) < 20:
        times.append(timer())
    return statistics.median(times[1:] or times)


def in_turn(*timers: Callable[[], float], budget: float = 2.0) -> list[float]:
    """The median milliseconds of warm calls that report their seconds. Taking turns, all share any drift."""
    rounds: list[list[float]] = []
    while sum(map(sum, rounds)) < budget and len(rounds) < 9:
        rounds.append([_warm(timer) for timer in timers])
    return [1000 * statistics.median(times) for times in zip(*rounds, strict=True)]


def milliseconds(work: Callable[[], object], budget: float = 1.0) -> float:
    """The median time of warm calls, repeated for about `budget` seconds. A very slow call runs once."""
    first = seconds(work)
    return 1000 * first if first > 5 * budget else in_turn(partial(seconds, work), budget=budget)[0]


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return "" if value is None else str(value)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print(f"### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)
    print()

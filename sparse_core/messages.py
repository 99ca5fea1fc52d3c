"""Phrases that the notices share."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from sparse_core.arrays import Indices

LISTED = 30


class PriorityNotice(str):
    """A notice that can change the meaning of a result, and so is shown above it."""

    __slots__ = ()


def quote_name(text: object) -> str:
    text = str(text)
    return f"'{text if len(text) <= 60 else text[:59] + '…'}'"


def format_count(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def format_list(items: Iterable[Any], show: Callable[[Any], str] = str, limit: int = 8) -> str:
    """A list in words, such as "a, b and 3 more"."""
    items = list(items)
    words = [show(item) for item in items[:limit]]
    if len(items) > limit:
        words.append(f"{len(items) - limit:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def on_lines(lines: Indices | list[int]) -> str:
    """Places in a file, such as "lines 3 and 7–9"."""
    numbers = np.unique(lines)
    breaks = np.flatnonzero(np.diff(numbers) > 1)
    runs = zip(numbers[np.r_[0, breaks + 1]], numbers[np.r_[breaks, -1]], strict=True)
    places = format_list(runs, lambda run: str(run[0]) if run[0] == run[1] else f"{run[0]}–{run[1]}")
    return f"{'line' if len(numbers) == 1 else 'lines'} {places}"


class Findings:
    """Notices in the making. Those of one kind share a sentence, so a wide table gives no more of them."""

    def __init__(self) -> None:
        self._places: dict[str, list[str]] = {}

    def add(self, sentence: str, place: str) -> None:
        """`place` joins the list that takes the place of {} in the sentence."""
        self._places.setdefault(sentence, []).append(place)

    def notices(self) -> list[str]:
        return [
            sentence.format(format_list(places, limit=LISTED)) for sentence, places in self._places.items()
        ]

"""`read_table` beside `pandas.read_csv`, on clean files of about 50 MB."""

from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.timing import in_turn, print_table, seconds
from sparse_core.io.reading import read_table


def _as_csv(frame: pd.DataFrame) -> bytes:
    return frame.to_csv(index=False).encode()


def clean_files(scale: float) -> Iterator[tuple[str, bytes]]:
    rng = np.random.default_rng()

    def numbers(rows: int, columns: int, digits: int = 6) -> pd.DataFrame:
        values = rng.standard_normal((max(int(rows * scale), 20), columns)).round(digits)
        return pd.DataFrame(values).add_prefix("x")

    yield "tall", _as_csv(numbers(106_000, 50))
    yield "narrow", _as_csv(numbers(1_060_000, 5))
    mixed = numbers(300_000, 15)
    rows = len(mixed)
    mixed = mixed.mask(rng.random(mixed.shape) < 0.02).assign(
        id=[f"P{number}" for number in range(rows)],
        city=rng.choice(["Oslo", "Lima", "Washington, DC"], rows),
        seen=np.datetime64("2024-01-01") + rng.integers(700, size=rows),
    )
    yield "text, dates and gaps", _as_csv(mixed)
    survey = numbers(520_000, 8, digits=3)
    answers = {f"q{j}": rng.choice(["yes", "no", "other", "teacher"], len(survey)) for j in range(7)}
    survey = survey.assign(**answers, city=rng.choice(["東京", "Zürich", "Lima"], len(survey)))
    yield "categories, not all ASCII", _as_csv(survey)
    yield "wide", _as_csv(numbers(265, 20_000))
    genotypes = rng.choice(["AA", "AB", "BB"], (max(int(1700 * scale), 20), 10_000))
    yield "wide, of categories", _as_csv(pd.DataFrame(genotypes).add_prefix("x"))


def _compare(ours: Callable[[], object], peer: Callable[[], object]) -> str:
    mine, theirs = in_turn(partial(seconds, ours), partial(seconds, peer), budget=8)
    return f"{mine:,.0f} / {theirs:,.0f} = {mine / theirs:.1f}"


def _measure(name: str, data: bytes, path: Path) -> list[object]:
    path.write_bytes(data)
    return [
        "{}, {:,} x {:,}".format(name, *read_table(path).frame.shape),
        _compare(partial(read_table, path), partial(pd.read_csv, path)),
        _compare(partial(read_table, data), lambda: pd.read_csv(BytesIO(data))),
    ]


def main(scale: float = 1.0) -> None:
    with TemporaryDirectory() as folder:
        print_table(
            "Reading a clean 50 MB file: ours / `pandas.read_csv`",
            ["File", "From disk", "An upload's bytes"],
            (_measure(name, data, Path(folder, "clean.csv")) for name, data in clean_files(scale)),
        )


if __name__ == "__main__":
    main()

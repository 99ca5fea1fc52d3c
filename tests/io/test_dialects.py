"""A table written in any dialect is read back, and no text at all can crash the reader."""

import csv
import io
from contextlib import suppress

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from sparse_core import InputError, read_table
from sparse_core.data.dataset import default_roles, prepare

NAMES = {
    "utf-8": ["größe", "温度", "a, b", "y"],
    "utf-8-sig": ["x 1", "x;2", 'say "3"', "y"],
    "utf-16": ["größe", "温度", "c", "y"],
    "cp932": ["温度", "湿度", "場所", "収量"],
    "cp1252": ["Größe", "Stärke", "Höhe", "Maß"],
}


def random_table(rng, names):
    rows = rng.integers(4, 30)
    values = [
        rng.normal(0, 5000, rows).round(2),
        rng.integers(-3000, 3000, rows).astype(float),
        rng.choice(["None", "New York", "a, b", "c;d", 'the "best"'], rows),
        rng.normal(0, 3, rows).round(3),
    ]
    frame = pd.DataFrame(dict(zip(names, values, strict=True)))
    for column in (1, 2):
        frame.iloc[rng.integers(rows), column] = np.nan
    return frame.iloc[:, rng.permutation(4)]


@settings(max_examples=120)
@given(
    seed=st.integers(0, 10**6),
    encoding=st.sampled_from(list(NAMES)),
    separator=st.sampled_from(",;\t"),
    marks=st.sampled_from([(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", " ")]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    gap=st.sampled_from(["", "NA", "n/a", "#N/A", "NULL", "?"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    extras=st.sets(
        st.sampled_from(["sep", "title", "units", "empty row", "empty column", "spaces", "minus", "note"])
    ),
)
def test_a_table_survives_any_dialect(seed, encoding, separator, marks, newline, gap, quoting, extras):
    rng = np.random.default_rng(seed)
    frame = random_table(rng, NAMES[encoding])
    minus = "−" if "minus" in extras and encoding.startswith("utf") else "-"

    def spell(value):
        if isinstance(value, str):
            return value
        text = f"{value:,}".removesuffix(".0").translate({46: marks[0], 44: marks[1], 45: minus})
        return gap if np.isnan(value) else text

    rows = [list(frame), *([spell(value) for value in row] for row in frame.itertuples(index=False))]
    if "empty row" in extras:
        rows.insert(rng.integers(1, len(rows)), [""] * rng.choice([0, 4]))
    if "units" in extras:
        rows.insert(1, ["kg", "cm", "", "s"])
    if "spaces" in extras:
        rows = [[f" {cell} " for cell in row] for row in rows]
    if "empty column" in extras:
        place = rng.integers(5)
        rows = [[*row[:place], "", *row[place:]] for row in rows]
    if "title" in extras:
        rows = [["Results, spring 2024"], [], *rows]
    if "note" in extras:
        rows += [[], ["Source: our own survey"]]
    text = io.StringIO(f"sep={separator}{newline}" if "sep" in extras else "", newline="")
    text.seek(0, io.SEEK_END)
    csv.writer(text, delimiter=separator, lineterminator=newline, quoting=quoting).writerows(rows)

    table = read_table(text.getvalue().encode(encoding))
    pd.testing.assert_frame_equal(table.frame, frame, check_dtype=False, rtol=1e-14)


PIECES = [
    *',,,,;\t\n\n\n\r" ',
    *"0123",
    "1.5",
    "1,234",
    "-",
    "a",
    "y",
    "id",
    "NA",
    "Total",
    "mean",
    "True",
    "é",
]
PIECES += [
    "1e999",
    "1e308",
    "2024-01-31",
    "31/13/24",
    "jan 99",
    "\0",
    "%",
    "sep=",
    "9" * 25,
    "\x0c",
    "\u00a0",
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), min_size=5, max_size=60))
def test_any_text_gives_finite_numbers_or_an_input_error(pieces):
    with suppress(InputError):
        table = read_table("".join(pieces).encode())
        dataset = prepare(table, default_roles(table))
        assert np.isfinite(dataset.X).all()
        assert np.array_equal(dataset.encode(table)[0][dataset.rows], dataset.X)

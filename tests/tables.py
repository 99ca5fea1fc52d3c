"""A small table with numbers, text, gaps and a response for each family."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sparse_core.data.dataset import Roles, default_roles, prepare
from sparse_core.io.reading import read_table
from sparse_core.io.table import Table

RESPONSES = {"gaussian": "level", "binomial": "sick", "multinomial": "grade", "poisson": "visits"}
PREDICTORS = ("dose", "age", "noise", "site")


def clinic(rows=60, seed=0):
    rng = np.random.default_rng(seed)
    dose, age, noise = rng.normal(size=(3, rows)).round(3)
    signal = 2 * dose + rng.normal(size=rows)
    return pd.DataFrame(
        {
            "id": np.arange(rows) + 1,
            "dose": dose,
            "age": np.where(np.arange(rows) % 9 == 4, np.nan, age),
            "noise": noise,
            "site": rng.choice(["east", "north", "west"], rows),
            "level": signal.round(3),
            "sick": np.where(signal > 0, "yes", "no"),
            "grade": np.array(["low", "mid", "top"])[np.digitize(signal, [-1, 1])],
            "visits": rng.poisson(np.exp(1 + 0.7 * dose)),
        }
    )


def as_table(frame):
    return read_table(frame.to_csv(index=False).encode())


def clinic_dataset(family="gaussian", **roles):
    return prepare(as_table(clinic()), Roles(RESPONSES[family], PREDICTORS, family, **roles), "clinic.csv")


def prepare_frame(frame, **roles):
    """A data set with the default roles for the response y, but for `roles`."""
    table = Table.from_frame(frame)
    return prepare(table, replace(default_roles(table, "y"), **roles))


def build_frame(X, y, **other_columns):
    return pd.DataFrame(X).add_prefix("x").assign(**other_columns, y=y)


def prepare_arrays(X, y, **roles):
    return prepare_frame(build_frame(X, y), **roles)

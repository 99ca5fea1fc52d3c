"""The real data sets that ship with the project (see CREDITS.md), and a synthetic one."""

from dataclasses import dataclass, replace
from functools import cache
from gzip import decompress
from importlib.resources import files

import pandas as pd

from sparse_core.data.dataset import Dataset, Roles, default_roles, prepare
from sparse_core.errors import InputError
from sparse_core.io.reading import read_table
from sparse_core.io.table import Table, check_size
from sparse_core.model.synthetic import SyntheticRegression, draw_synthetic_regression


@dataclass(frozen=True)
class Example:
    label: str
    response: str
    family: str
    description: str
    credit: str


EXAMPLES = {
    "diabetes": Example(
        "Diabetes",
        "y",
        "gaussian",
        "How far diabetes progressed in a year, from ten measurements of 442 patients.",
        "Efron, Hastie, Johnstone and Tibshirani (2004)",
    ),
    "penguins": Example(
        "Penguins",
        "body_mass_g",
        "gaussian",
        "The body mass of Antarctic penguins, with text columns and a few gaps.",
        "Gorman, Williams and Fraser (2014); Horst, Hill and Gorman (2020)",
    ),
    "breast_cancer": Example(
        "Breast cancer",
        "diagnosis",
        "binomial",
        "Whether a tumour is malignant, from 30 strongly correlated measures of its cell nuclei.",
        "Wolberg, Street and Mangasarian (1995)",
    ),
    "pd_speech": Example(
        "Parkinson speech",
        "class",
        "binomial",
        "Whether a speaker has Parkinson's disease, from more voice features than speakers.",
        "Sakar et al. (2019)",
    ),
    "wine": Example(
        "Wine",
        "cultivar",
        "multinomial",
        "Which of three cultivars made a wine, from its chemistry.",
        "Forina et al., through the UCI repository",
    ),
    "iris": Example(
        "Iris",
        "species",
        "multinomial",
        "The species of an iris, from its petals and sepals.",
        "Fisher (1936)",
    ),
    "doctor_visits": Example(
        "Doctor visits",
        "visits",
        "poisson",
        "A person's visits to a doctor in a year, from their insurance plan and their health.",
        "RAND Health Insurance Experiment",
    ),
}


@cache
def example_table(name: str) -> Table:
    """The file of an entry of `EXAMPLES`, or "nile". Callers share it, so never write to its frame."""
    plain, packed = files(__name__) / f"{name}.csv", files(__name__) / f"{name}.csv.gz"
    return read_table(plain.read_bytes() if plain.is_file() else decompress(packed.read_bytes()))


def get_example_roles(name: str) -> Roles:
    if name not in EXAMPLES:
        raise InputError(f"There is no example named '{name}'. Choose one of {', '.join(EXAMPLES)}.")
    example = EXAMPLES[name]
    return replace(default_roles(example_table(name), example.response), family=example.family)


def prepare_example(name: str, roles: Roles) -> Dataset:
    return replace(prepare(example_table(name), roles, EXAMPLES[name].label, uploaded=False), example=name)


@cache
def load_example(name: str) -> Dataset:
    return prepare_example(name, get_example_roles(name))


def synthetic_dataset(
    rows: int = 100,
    columns: int = 50,
    sparsity: int = 5,
    noise: float = 1.0,
    correlation: float = 0.0,
    seed: int = 0,
) -> Dataset:
    """A linear problem whose `truth` is known. Columns i and j correlate as `correlation` ** |i − j|."""
    settings = dict(locals())
    check_size(rows, columns)
    return replace(
        build_dataset_with_truth(draw_synthetic_regression(**settings), "Synthetic"), synthetic=settings
    )


def build_dataset_with_truth(problem: SyntheticRegression, name: str) -> Dataset:
    names = tuple(f"x{number}" for number in range(1, len(problem.coef) + 1))
    table = Table.from_frame(pd.DataFrame(problem.X, columns=names).assign(y=problem.y))
    dataset = prepare(table, Roles("y", names, family="gaussian"), name, uploaded=False)
    return replace(dataset, truth=problem.coef)

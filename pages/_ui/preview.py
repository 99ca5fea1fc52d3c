"""What the Data page says about a data set, and shows of its table."""

import streamlit as st

from sparse_core.data.dataset import Dataset
from sparse_core.data.examples import EXAMPLES
from sparse_core.io.table import Table
from sparse_core.messages import format_count
from sparse_core.model.families import FAMILIES
from sparse_core.text import format_code_span

_ROWS, _COLUMNS = 500, 60


def describe_dataset(dataset: Dataset) -> str:
    rows, predictors = dataset.X.shape
    sentence = (
        f"**{format_count(rows, 'row')}** and **{format_count(predictors, 'predictor')}** "
        f"for {format_code_span(dataset.response)}. Family: {FAMILIES[dataset.family].label}."
    )
    if dataset.uploaded:
        return f"{format_code_span(dataset.name)} gives {sentence}"
    if dataset.truth is not None:
        return f"{sentence} The truth is known: {(dataset.truth != 0).sum()} of the predictors matter."
    if dataset.example and dataset.response == (example := EXAMPLES[dataset.example]).response:
        return f"{sentence} {example.description}"
    return sentence


def show_preview(table: Table, height: int) -> None:
    """The first rows beside their lines in the file. A wide table shows its first columns and its last."""
    width = len(table.kinds)
    preview = table.frame.iloc[:_ROWS, sorted({*range(min(width, _COLUMNS)), width - 1})]
    st.dataframe(preview.set_axis(table.lines[:_ROWS]), height=height, placeholder="—")

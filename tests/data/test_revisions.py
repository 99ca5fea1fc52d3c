from dataclasses import replace
from io import BytesIO

import numpy as np
import pandas as pd
import pytest

from pages._ui.upload import Upload
from sparse_core.data.dataset import default_roles, prepare
from sparse_core.data.revisions import RoleSnapshot, carry_over_roles
from sparse_core.io.table import Table

FRAME = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (30, 5)), columns=["a", "b", "c", "w", "last"])


def revise(frame, revised, response="b", **changes):
    table = Table.from_frame(frame)
    snapshot = RoleSnapshot.from_table(table, replace(default_roles(table, response), **changes))
    return carry_over_roles(snapshot, Table.from_frame(revised))


def test_a_column_that_becomes_numeric_changes_no_role():
    choices = {"predictors": ("a", "last"), "forced": ("a",), "weights": "w"}
    roles, notices = revise(FRAME.assign(last=["1", "2", "3+"] * 10), FRAME, **choices)
    assert (roles, notices) == (replace(default_roles(Table.from_frame(FRAME), "b"), **choices), [])


def test_lost_columns_new_predictors_and_lost_rows_are_reported():
    revised = FRAME.rename(columns={"w": "weight"}).head(20)
    roles, notices = revise(FRAME, revised, predictors=("a", "c"), weights="w")
    assert (roles.predictors, roles.weights) == (("a", "c", "weight"), None)
    assert notices == [
        "Used before, but not in this file: 'w'.",
        "New predictors in this file: 'weight'.",
        "This file has 20 rows, and the previous one had 30.",
    ]


@pytest.mark.parametrize("dropped", list(FRAME))
def test_the_roles_are_usable_whichever_column_is_lost(dropped):
    revised = FRAME.drop(columns=dropped)
    choices = {"predictors": ("a", "last"), "forced": ("last",), "weights": "w", "time": "c"}
    roles, notices = revise(FRAME, revised, validation="forward", **choices)
    assert prepare(Table.from_frame(revised), roles).rows_used == 30
    assert repr(dropped) in notices[0]


def test_a_corrected_workbook_stays_on_its_sheet():
    upload = Upload()
    for other_row_count in (5, 30):
        with pd.ExcelWriter(buffer := BytesIO()) as workbook:
            FRAME.head(10).to_excel(workbook, sheet_name="Study", index=False)
            FRAME.head(other_row_count).to_excel(workbook, sheet_name="Pilot", index=False)
        upload.data = buffer.getvalue()
        upload.read_new_file()
        assert upload.table.dialect.sheet == "Study"

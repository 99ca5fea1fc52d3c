import numpy as np
import pandas as pd
import pytest

from sparse_core import GroupLasso, InputError, read_table
from sparse_core.data import grouping
from sparse_core.data.dataset import default_roles, prepare
from sparse_core.io.table import Table
from sparse_core.regression.weighting import exclude_from_penalty


@pytest.fixture(scope="module")
def dataset():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 5)), columns=["gene_a", "age1", "gene_b", "age2", "y"])
    frame["age2"] = -frame["gene_a"] + 0.05 * frame["age2"]
    frame["site"] = np.resize(["north", "south", "west"], 60)
    table = Table.from_frame(frame)
    return prepare(table, default_roles(table, "y"))


def named(found):
    return dict(zip(found.labels, found.groups, strict=True))


def from_csv(dataset, text):
    return grouping.parse_group_table(dataset, read_table(text.encode()).frame)


def test_prefixes_join_columns_that_are_not_neighbours(dataset):
    assert named(grouping.group_by_prefix(dataset)) == {"gene": (0, 2), "age": (1, 3), "site": (4, 5)}


def test_the_levels_of_a_category_are_one_group_of_weight_root_size(dataset):
    found = grouping.group_by_category(dataset)
    assert found.groups == ((0,), (1,), (2,), (3,), (4, 5))
    assert found.weights == (1, 1, 1, 1, 2**0.5)


def test_blocks_never_split_a_category(dataset):
    assert grouping.group_in_blocks(dataset, 2).groups == ((0, 1), (2, 3), (4, 5))


def test_correlation_joins_a_column_and_its_negative(dataset):
    assert (0, 3) in grouping.group_by_correlation(dataset, 5).groups


@pytest.mark.parametrize(
    "text",
    [
        "variable,group\ngene_a,1\nsite,1\ngene_a,2\nage1,2\n",
        "Group,Variable\n1,gene_a\n1,site\n2,gene_a\n2,age1\n",
        "gene_a,1\nsite,1\ngene_a,2\nage1,2\n",
    ],
)
def test_a_file_gives_overlapping_groups_and_leaves_the_rest_alone(dataset, text):
    assert named(from_csv(dataset, text)) == {"1": (0, 4, 5), "2": (0, 1), "gene_b": (2,), "age2": (3,)}


def test_the_table_of_a_grouping_reads_back(dataset):
    found = grouping.resolve_named_groups(
        dataset, {"A": ["gene_a", "site"], "B": ["gene_a", "age1"]}, {"B": 0.25}
    )
    assert grouping.parse_group_table(dataset, grouping.build_grouping_table(dataset, found)) == found


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("variable,group\nage1,A\nheight,A\n", '"A" names "height"'),
        ("variable,group\nage1,A\n,B\n", '"B" is empty'),
        ("variable,group,weight\nage1,A,-1\nage2,B,1\n", 'weight of group "A"'),
        ("variable,group,weight\nage1,A,heavy\nage2,B,light\n", 'weight of group "A"'),
        ("variable,group,weight\nage1,A,1\nage2,A,2\n", '"A" has two weights'),
    ],
)
def test_a_bad_table_is_refused_by_name(dataset, text, message):
    with pytest.raises(InputError, match=message):
        from_csv(dataset, text)


def test_labels_follow_the_fitted_groups_when_columns_are_forced_in(dataset):
    found = grouping.group_by_prefix(dataset)
    penalty = exclude_from_penalty(GroupLasso(found.groups, found.weights), (0, 1, 2), 6)
    assert named(found.as_fitted((0, 1, 2), penalty)) == {"age": (3,), "site": (4, 5), "forced in": (0, 1, 2)}

import pytest

import sparse_core as sc
from sparse_core.data.equations import read_equations


def test_columns_become_unknowns_unchanged_even_when_constant_or_counting():
    problem, names = read_equations(sc.read_table(b"a,y,b\n1,5,1\n1,6,2\n1,8,3\n"), "y", 0.0)
    assert names == ("a", "b")
    assert problem.X.tolist() == [[1, 1], [1, 2], [1, 3]]
    assert problem.y.tolist() == [5, 6, 8]


@pytest.mark.parametrize("content", [b"a,b,y\n1,,2\n3,4,5\n", b"a,b,y\n1,red,2\n3,blue,5\n"])
def test_a_column_with_gaps_or_text_is_named(content):
    with pytest.raises(sc.InputError, match="Column b"):
        read_equations(sc.read_table(content), "y", 0.0)

"""Files on which other tools go wrong. All hold y = 10 + 3a + b on orthogonal a and b."""

import pytest

import sparse_core as sc
from sparse_core.data.dataset import default_roles, prepare

ROWS = b"1,1,14\n1,-1,12\n-1,1,8\n-1,-1,6\n"
FILES = {
    "plain": (b"a,b,y\n" + ROWS, ("a", "b"), None),
    "identifier": (b"id,a,b,y\n1,1,1,14\n2,1,-1,12\n3,-1,1,8\n4,-1,-1,6\n", ("a", "b"), "'id'"),
    "markup": (b"![x](/a.png),=1+1,<b>y</b>\n" + ROWS, ("![x](/a.png)", "=1+1"), None),
    "missing response": (b"a,b,y\n1,1,14\n1,-1,12\n1,1,\n-1,1,8\n-1,-1,6\n", ("a", "b"), "line 4"),
    "decimal comma": (
        b"a;b;y\r\n1,0;1,0;14,0\r\n1,0;-1,0;12,0\r\n-1,0;1,0;8,0\r\n-1,0;-1,0;6,0\r\n",
        ("a", "b"),
        None,
    ),
    "Shift-JIS": (
        "温度,湿度,収量\r\n".encode("cp932") + ROWS.replace(b"\n", b"\r\n"),
        ("温度", "湿度"),
        "Shift-JIS",
    ),
    "title": (b"Trial results,,\n,,\na,b,y\n1,1,14\n1,-1,12\n,,\n-1,1,8\n-1,-1,6\n", ("a", "b"), "line 1"),
}


def dataset_of(data):
    table = sc.read_table(data)
    return prepare(table, default_roles(table))


@pytest.mark.parametrize(("data", "names", "said"), FILES.values(), ids=FILES)
def test_the_file_gives_the_soft_thresholded_coefficients(data, names, said):
    dataset = dataset_of(data)
    fit = sc.fit(dataset.X, dataset.y, 0.5)
    assert (dataset.names, dataset.rows_used) == (names, 4)
    assert [fit.intercept, *fit.coef] == pytest.approx([10, 2.5, 0.5])
    assert said in dataset.notices[0] if said else dataset.notices == ()


def test_none_is_a_level_and_not_a_gap():
    dataset = dataset_of(b"pain,y\nNone,1\nMild,3\nNone,2\nSevere,7\n")
    assert dataset.design.levels == {"pain": ("None", "Mild", "Severe")}
    assert sc.fit(dataset.X, dataset.y, 0.0).predict(dataset.X) == pytest.approx([1.5, 3, 1.5, 7])

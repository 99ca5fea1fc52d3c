import pytest

import sparse_core as sc
from sparse_core.data.examples import example_table
from sparse_core.sensing.segmentation import change_points


@pytest.fixture(scope="module")
def nile():
    return example_table("nile").frame


@pytest.mark.parametrize("lam", [917.01, 2000, 4995.1])
def test_the_nile_falls_once_after_1898(nile, lam):
    jumps = change_points(sc.denoise_tv(nile["volume"], lam))
    assert nile["year"].iloc[jumps.index].tolist() == [1899]
    assert jumps.before == pytest.approx([1097.75 - lam / 28], abs=1e-9)
    assert jumps.after == pytest.approx([849.97 + lam / 72], abs=0.005)


@pytest.mark.parametrize(("lam", "count"), [(916.99, 2), (917, 1), (4995.2, 0), (4995.3, 0)])
def test_the_single_jump_lasts_from_917_to_4995(nile, lam, count):
    assert len(change_points(sc.denoise_tv(nile["volume"], lam)).index) == count

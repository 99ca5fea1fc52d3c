import numpy as np
import pytest

import sparse_core as sc
from sparse_core.regression.clusters import cluster_table, tied_clusters

ORTHOGONAL = np.array([[1.0, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])


def test_clusters_share_a_standardised_magnitude_whatever_the_units_and_signs():
    fit = sc.fit(ORTHOGONAL * [1, 0.3, 70], ORTHOGONAL @ [3, 9, -3.2], 0.5, penalty=sc.Oscar(1.0))
    assert tied_clusters(fit) == ((1,), (0, 2))
    table = cluster_table(fit, "abc")
    assert list(table["variables"]) == ["b", "a, c (−)"]
    assert list(table["shared magnitude"]) == pytest.approx([9 - 1.5, 3.1 - 0.75])


def test_zeros_form_no_cluster():
    y = ORTHOGONAL @ [3, 0.1, 0.1]
    assert tied_clusters(sc.fit(ORTHOGONAL, y, 0.5, penalty=sc.Oscar(1.0))) == ((0,),)
    assert cluster_table(sc.fit(ORTHOGONAL, y, 50, penalty=sc.Oscar(1.0)), "abc").empty

import numpy as np
import pytest

import sparse_core as sc
from sparse_core.model.geometry import compute_thresholding_rule, compute_unit_ball

PENALTIES = [sc.L1(), sc.ElasticNet(), sc.LHalf(), sc.MCP(), sc.SCAD(), sc.Oscar(0.7), sc.TotalVariation(0.3)]


@pytest.mark.parametrize("lam", [0.2, 2.0])
@pytest.mark.parametrize("penalty", PENALTIES, ids=repr)
def test_every_point_of_a_ball_costs_the_same(penalty, lam):
    costs = [penalty.value(point, lam) for point in compute_unit_ball(penalty, lam, 1.5)]
    assert costs == pytest.approx([penalty.value([1.5, 0], lam)] * len(costs), rel=0.01)


def test_oscars_rule_ties_estimates_near_the_neighbour_and_shrinks_the_larger_more():
    rule = compute_thresholding_rule(sc.Oscar(1.0), 0.5, np.array([1.0, 2.8, 5.0]), neighbour=3.0)
    assert rule == pytest.approx([0.5, (2.8 + 3 - 1.5) / 2, 4.0])

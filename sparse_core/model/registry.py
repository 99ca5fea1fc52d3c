"""The penalties that the pages and the command line offer, by label."""

from sparse_core.model.group_penalties import GroupLasso, LatentGroupLasso
from sparse_core.model.penalties import L1, MCP, SCAD, ElasticNet, LHalf, Oscar, Penalty, TotalVariation

PENALTIES: dict[str, type[Penalty]] = {
    penalty.label: penalty
    for penalty in (L1, ElasticNet, LHalf, MCP, SCAD, Oscar, TotalVariation, GroupLasso, LatentGroupLasso)
}

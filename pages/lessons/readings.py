"""The numbers that explanations quote, read from the results that the page has just drawn."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pages._ui.phase_retrieval import Settings
from sparse_core.discovery.partitions import count_misplaced
from sparse_core.regression.clusters import tied_clusters


class Readings:
    """Fills a template's fields. A name is one of `_DERIVED`, or else a slot that the page remembers."""

    def __init__(self, state: Any) -> None:
        self.state = state

    def __getitem__(self, name: str) -> Any:
        return _DERIVED[name](self) if name in _DERIVED else self.state["_remembered"][name][1]

    def readouts(self, control: str) -> dict[str, Any]:
        """The large numbers beside a live control, by their labels."""
        sweep, state = self[f"{control}_sweep"][0], self[f"{control}_state"]
        return {each.label: each.value(state) for each in sweep.readouts if not each.follows}

    def misplaced(self, search: str) -> int:
        return count_misplaced(self[f"gd_{search}"].groups, self["gd_tasks"].truth.groups)


def _cell(page: Readings) -> dict[str, float]:
    diagram = page["phase_basis_pursuit"]
    row, column = diagram.study.nearest_cell(page.state["ph_delta"], page.state["ph_rho"])
    edges = {"edge": diagram.transition[column], "theory": diagram.theory[column]}
    return {"success": diagram.success[row, column], **edges}


def _retrieval(page: Readings) -> Any:
    names = ("photons", "mask", "strength", "atoms", "seed", "molecules")
    settings = Settings(*(page.state[f"pr_{name}"] for name in names))
    return settings.trial(settings.photons)


_DERIVED: dict[str, Callable[[Readings], Any]] = {
    "data": lambda page: page.state["_dataset"],
    "true_in_ranking": lambda page: len(page["first look"].data[0].x),
    "cell": _cell,
    "retrieval": _retrieval,
    "fifth_step_gain": lambda page: page["gd_greedy"].steps[4].gains[-1],
    "lasso": lambda page: page.readouts("lasso"),
    "bayes": lambda page: page.readouts("bayes"),
    "signal": lambda page: page.readouts("sig"),
    "group": lambda page: page.readouts("group"),
    "overlap": lambda page: page.readouts("overlap"),
    "board": lambda page: page["pen_board"].set_index("penalty").to_dict("index"),
    "oscar": lambda page: {
        "variables": len(page["pen_state"].fits[-1].support),
        "magnitudes": len(tied_clusters(page["pen_state"].fits[-1])),
    },
    "posterior": lambda page: {
        "mean_zeros": np.count_nonzero(page["bayes_sample"].posterior.mean == 0),
        "mode_zeros": np.count_nonzero(page["bayes_state"].coef == 0),
    },
    "misplaced": lambda page: {search: page.misplaced(search) for search in ("greedy", "best")},
}

"""The paper's Algorithm 1, and a check of its assumption against a known truth."""

from dataclasses import dataclass

import numpy as np

from sparse_core.arrays import Vector
from sparse_core.discovery.evidence import Evidence
from sparse_core.discovery.partitions import Group, Groups, build_singletons, convert_groups_to_labels
from sparse_core.parallel import Progress


@dataclass(frozen=True)
class Step:
    """One variable's turn. `scores` is the paper's l[]: for staying alone, then for joining each group."""

    variable: int
    groups: Groups
    scores: Vector

    @property
    def choice(self) -> int:
        return int(self.scores.argmax())

    @property
    def gains(self) -> Vector:
        """What joining each group adds to the log evidence."""
        return self.scores[1:] - self.scores[0]

    @property
    def outcome(self) -> Groups:
        if self.choice == 0:
            return (*self.groups, (self.variable,))
        joined = self.groups[self.choice - 1]
        return tuple((*group, self.variable) if group == joined else group for group in self.groups)

    def _fellows(self, truth: Groups) -> set[int]:
        return set(truth[convert_groups_to_labels(truth)[self.variable]])

    def broken_merges(self, truth: Groups) -> list[Group]:
        """Parts of the variable's true group that it gains nothing by joining; the paper assumes none."""
        fellows = self._fellows(truth)
        pairs = zip(self.groups, self.gains, strict=True)
        return [group for group, gain in pairs if gain <= 0 and fellows.issuperset(group)]

    def joins_strangers(self, truth: Groups) -> bool:
        return self.choice > 0 and self._fellows(truth).isdisjoint(self.groups[self.choice - 1])


def run_algorithm_one(evidence: Evidence, progress: Progress) -> tuple[Step, ...]:
    """Each variable in turn joins the group that raises the evidence most, or founds a new one."""
    width = evidence.tasks.width
    score = evidence.total(build_singletons(width))
    groups: Groups = ()
    known: dict[Group, float] = {}
    steps = []
    for variable in range(width):
        for group in ((), *groups):
            known[*group, variable] = evidence.fit((*group, variable)).log_evidence
        gains = [known[*group, variable] - known[group] - known[variable,] for group in groups]
        steps.append(Step(variable, groups, score + np.array([0.0, *gains])))
        groups, score = steps[-1].outcome, steps[-1].scores.max()
        progress((variable + 1) / width)
    return tuple(steps)

"""Penalties on groups of columns: equations (1) and (2) of Miyazawa, Kawahara and Washio."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sparse_core.arrays import Array, Indices, Matrix, Vector, as_floats, as_vector
from sparse_core.errors import InputError
from sparse_core.kernels.composite import Operator
from sparse_core.model.forms import Blocks, Form
from sparse_core.model.groups import Groups, as_groups, find_ungrouped_columns, flatten_groups
from sparse_core.model.penalties import Penalty, Substitution, build_composite_form


@dataclass(frozen=True)
class Grouped(Penalty):
    """A penalty on groups of columns, whose weights default to the square roots of their sizes."""

    needs_groups = True
    groups: Any
    weights: Any = None

    def _check(self) -> None:
        object.__setattr__(self, "groups", as_groups(self.groups))
        if self.weights is not None and len(self.weights) != len(self.groups):
            raise InputError(
                f"There are {len(self.weights)} weights for {len(self.groups)} groups. Give one each."
            )
        if self.weights is not None and np.inf in self.weights:
            raise InputError("A group's weight is infinite. Leave its columns out instead.")

    def _completed(self, columns: int) -> tuple[Groups, Vector]:
        alone = find_ungrouped_columns(self.groups, columns)
        weights = self.weights or [len(group) ** 0.5 for group in self.groups]
        return (*self.groups, *((column,) for column in alone)), np.array([*weights, *[1.0] * len(alone)])

    def complete(self, columns: int) -> Self:
        """The same penalty with its weights filled in, and a group for each column that was in none."""
        groups, weights = self._completed(columns)
        return replace(self, groups=groups, weights=weights)


@dataclass(frozen=True)
class GroupLasso(Grouped):
    """Σ w_g‖β_g‖. Where groups overlap, a dropped group takes all its members with it."""

    label = "Group lasso"

    def form(self, design: Matrix, outputs: int) -> Form:
        columns = design.shape[1]
        groups, weights = self._completed(columns)
        penalised = tuple(group for group, weight in zip(groups, weights, strict=True) if weight)
        members, starts = flatten_groups(penalised, columns, outputs)
        counts = np.bincount(members, minlength=columns)
        free = np.flatnonzero(counts[:columns] == 0)
        if counts.max() <= 1:
            return Blocks(members, free, starts, weights[weights > 0])
        coordinates, plus = np.unique(members, return_inverse=True)
        operator = Operator(plus, np.full(len(plus), -1), starts, weights[weights > 0])
        return build_composite_form(coordinates, free, operator, "The group lasso with overlaps")


def _sum_copies(order: Indices, firsts: Indices, parts: Array) -> Array:
    return np.add.reduceat(parts[..., order], firsts, axis=-1)


@dataclass(frozen=True)
class LatentGroupLasso(Grouped):
    """The least Σ w_g‖v_g‖ with β = Σ v_g and each v_g inside its group: the support is a union of groups."""

    label = "Latent group lasso"

    def substitute(self, design: Matrix) -> Substitution:
        """This is the group lasso on a copy of each column for each of its groups."""
        columns = design.shape[1]
        groups, weights = self._completed(columns)
        members, starts = flatten_groups(groups, columns, 1)
        order = members.argsort(kind="stable")
        firsts = np.searchsorted(members[order], np.arange(columns))
        inner = GroupLasso(map(range, starts[:-1], starts[1:], strict=True), weights)
        return Substitution(
            design.take(members, axis=1),
            inner,
            partial(_sum_copies, order, firsts),
        )

    def form(self, design: Matrix, outputs: int) -> Form:
        copies = self.substitute(design)
        return copies.penalty.form(copies.design, outputs)

    def value(self, coef: ArrayLike, lam: float) -> float:
        """By alternating between the split of β and the groups' sizes, to about six digits."""
        squares = (np.atleast_2d(as_floats(coef, "coef").T) ** 2).sum(axis=0)
        groups, weights = self._completed(len(squares))
        members, starts = flatten_groups(groups, len(squares), 1)
        reach, total = np.ones(len(groups)), np.inf
        for _ in range(5000):
            spread = np.repeat(reach, np.diff(starts))
            shares = spread / np.bincount(members, spread)[members]
            norms = np.sqrt(np.add.reduceat(shares**2 * squares[members], starts[:-1]))
            reach = np.maximum(norms, 1e-100) / np.maximum(weights, 1e-100)
            previous, total = total, float(weights @ norms)
            if previous - total <= 1e-10 * total:
                break
        return float(lam * total)

    def prox(self, z: ArrayLike, lam: float) -> Vector:
        """Each latent part in turn shrinks what the others leave of z."""
        left = as_vector(z, "z").copy()
        groups, weights = self._completed(len(left))
        parts, size = [np.zeros(len(group)) for group in groups], np.abs(left).max()
        for _ in range(10_000):
            moved = 0.0
            for position, group in enumerate(map(list, groups)):
                available = left[group] + parts[position]
                part = available * max(
                    1 - lam * weights[position] / max(np.sqrt(available @ available), 1e-300), 0
                )
                moved = max(moved, np.abs(part - parts[position]).max())
                parts[position], left[group] = part, available - part
            if moved <= 1e-13 * size:
                break
        return np.bincount(np.concatenate(groups), np.concatenate(parts)).astype(float)

"""A working set's columns, each copied once while it stays in the set."""

import numpy as np

from sparse_core.arrays import Indices, Matrix
from sparse_core.kernels.gather import gather_transposed


class ColumnStore:
    """`rows` holds the columns of `basis`, and then columns of `design` in no particular order."""

    def __init__(self, design: Matrix, basis: Matrix) -> None:
        self._design, self._rank, self._held = design, basis.shape[1], np.empty(0, np.int64)
        self.rows = self._room = np.ascontiguousarray(basis.T)

    def hold(self, columns: Indices) -> Indices:
        """Each column's slot in `rows`. New ones take the slots of those that left, and then further ones."""
        design, rank, held = self._design, self._rank, self._held
        wanted = np.zeros(design.shape[1], bool)
        wanted[columns] = True
        vacant = np.flatnonzero(~wanted[held])
        wanted[held] = False
        new = np.flatnonzero(wanted)
        size = len(held) + max(len(new) - len(vacant), 0)
        if rank + size > len(self._room):
            self._room = np.empty((rank + min(design.shape[1], max(2 * size, 128)), len(design)))
            self._room[: len(self.rows)] = self.rows
        slots = np.concatenate([vacant, np.arange(len(held), size)])[: len(new)]
        gather_transposed(design, new, self._room[rank:], slots)
        self.rows, self._held = self._room[: rank + size], np.resize(held, size)
        self._held[slots] = new
        position = np.empty(design.shape[1], np.int64)
        position[self._held] = np.arange(rank, rank + size)
        return position[columns]

"""Turn columns of numbers and text into a matrix, in the same way for every file."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sparse_core.arrays import Indices, Matrix, Vector
from sparse_core.io.table import check_size
from sparse_core.messages import quote_name

MISSING_LEVEL = "(missing)"


def as_levels(column: pd.Series) -> tuple[Indices, list[str]]:
    """Each row's place in a list of levels, in which a gap is a level of its own and 1.0 is written 1."""
    codes, values = column.array.factorize(use_na_sentinel=False)
    suffix = ".0" if column.dtype.kind == "f" else ""
    return codes, [str(value).removesuffix(suffix) if value == value else MISSING_LEVEL for value in values]


def learn_levels(column: pd.Series) -> tuple[str, ...]:
    """The levels, baseline first. The penalty pulls the others towards it, so it is the commonest.

    With two levels the choice changes only a sign, and "no" before "yes" reads best.
    """
    codes, found = as_levels(column)
    counts = dict(zip(found, np.bincount(codes), strict=True))
    levels = sorted(counts, key=lambda level: (level == MISSING_LEVEL, level))
    baseline = levels[0] if len(levels) == 2 else max(levels, key=counts.__getitem__)
    return (baseline, *(level for level in levels if level != baseline))


def as_numbers(frame: pd.DataFrame) -> Matrix:
    """Number columns as they are, and dates as days since 1970."""
    dates = [name for name, dtype in frame.dtypes.items() if dtype.kind == "M"]
    days = {
        name: (frame[name].dt.tz_localize(None) - pd.Timestamp(0)) / pd.Timedelta(days=1) for name in dates
    }
    return frame.assign(**days).to_numpy(float)


def compute_medians(values: Matrix) -> Vector:
    """The median of what each column holds, or 0 where it holds nothing."""
    return pd.DataFrame(values).median().fillna(0.0).to_numpy()


@dataclass(frozen=True)
class Design:
    """The source columns in order, and the levels of those that are categories."""

    sources: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]

    @cached_property
    def groups(self) -> dict[str, tuple[int, ...]]:
        groups, start = {}, 0
        for source in self.sources:
            width = len(self.levels[source]) - 1 if source in self.levels else 1
            groups[source] = tuple(range(start, start + width))
            start += width
        return groups

    @cached_property
    def names(self) -> tuple[str, ...]:
        names, taken = [], set(self.sources)
        for source in self.sources:
            if source not in self.levels:
                names.append(source)
            for level in self.levels.get(source, ())[1:]:
                name = f"{source}={level}"
                while name in taken:
                    name += "′"
                taken.add(name)
                names.append(name)
        return tuple(names)

    @cached_property
    def contrasts(self) -> dict[int, tuple[str, str]]:
        """For each indicator column, its level and the baseline with which that is compared."""
        return {
            column: (level, levels[0])
            for source, levels in self.levels.items()
            for column, level in zip(self.groups[source], levels[1:], strict=True)
        }

    def matrix(self, frame: pd.DataFrame) -> Matrix:
        """Gaps in numbers stay NaN, and a level that was never seen counts as the baseline."""
        widest = max(self.levels, key=lambda source: len(self.levels[source]), default=None)
        remedy = f"Leave out text columns with many levels, such as {quote_name(widest)}."
        check_size(len(frame), len(self.names), remedy if widest else "Use fewer rows or columns.")
        if not self.levels:
            return np.array(as_numbers(frame[list(self.sources)]), order="C")
        X = np.zeros((len(frame), len(self.names)))
        numeric = [source for source in self.sources if source not in self.levels]
        X[:, [self.groups[source][0] for source in numeric]] = as_numbers(frame[numeric])
        for source, levels in self.levels.items():
            codes, found = as_levels(frame[source])
            places = {level: place for place, level in enumerate(levels[1:])}
            codes = np.array([places.get(level, -1) for level in found])[codes]
            rows = np.flatnonzero(codes >= 0)
            X[rows, self.groups[source][0] + codes[rows]] = 1.0
        return X

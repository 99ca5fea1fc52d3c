"""Predictors that stay in the model but deserve a second look."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparse_core.arrays import Mask, Matrix
from sparse_core.data.roles import find_varying_columns
from sparse_core.messages import Findings, PriorityNotice, format_list, quote_name

_NEAR_COPY = 0.98
# With fewer rows than this on either side, a perfect split is too often chance.
_SPLIT_ROWS = 10
_BLOCK_CELLS = 2**20


def _normalise_columns(values: Matrix) -> Matrix:
    """Centred columns of length 1. A constant column becomes 0."""
    centred = values / np.maximum(np.abs(values).max(axis=0), 1e-300)
    centred -= centred.mean(axis=0)
    return centred / np.where(find_varying_columns(values), np.linalg.norm(centred, axis=0), np.inf)


def _encode_targets(y: NDArray[Any], classifies: bool) -> Matrix:
    return _normalise_columns((y[:, None] == np.unique(y) if classifies else y[:, None]).astype(float))


def _iterate_column_blocks(X: Matrix) -> Iterator[tuple[int, Matrix]]:
    """A few columns at a time, so that no second copy of X is made."""
    step = max(1, _BLOCK_CELLS // len(X))
    return ((start, np.asfortranarray(X[:, start : start + step])) for start in range(0, X.shape[1], step))


def compute_response_correlations(X: Matrix, y: NDArray[Any], classifies: bool) -> Matrix:
    """The correlation of each column with the response, or with the indicator of each class in turn."""
    targets = _encode_targets(y, classifies)
    return np.vstack([_normalise_columns(block).T @ targets for _, block in _iterate_column_blocks(X)])


def _find_separating_columns(values: Matrix, side: Mask) -> Mask:
    """Whether a threshold on each column of `values` divides the rows just as `side` does."""
    low, high = np.where(side, values, np.nan), np.where(side, np.nan, values)
    apart = (np.fmax.reduce(low) < np.fmin.reduce(high)) | (np.fmax.reduce(high) < np.fmin.reduce(low))
    return apart & (np.minimum(side.sum(axis=0), (~side).sum(axis=0)) >= _SPLIT_ROWS)


def _is_thresholded_response(block: Matrix, targets: Matrix, classifies: bool) -> Mask:
    """Whether a column is the response cut in two, or the response is that column cut in two."""
    if classifies:
        return _find_separating_columns(block, targets[:, :1] > 0) & (targets.shape[1] == 2)
    is_high = block == block.max(axis=0)
    mirrors = (is_high | (block == block.min(axis=0))).all(axis=0)
    mirrors[mirrors] = _find_separating_columns(targets, is_high[:, mirrors])
    return mirrors


def _find_proportional_columns(signatures: Matrix) -> list[list[int]]:
    """Columns that are equal up to scale and shift have equal random projections, up to sign."""
    sizes = np.abs(signatures)
    order = np.argsort(sizes[:, 0], kind="stable")
    order = order[sizes[order, 0] > 0]
    breaks = np.flatnonzero(np.abs(np.diff(sizes[order], axis=0)).max(axis=1) > 1e-9) + 1
    return sorted(sorted(run) for run in np.split(order, breaks) if len(run) > 1)


def check_data_quality(X: Matrix, names: tuple[str, ...], y: NDArray[Any], classifies: bool) -> list[str]:
    findings, leaks = Findings(), Findings()
    targets = _encode_targets(y, classifies)
    probes = np.random.default_rng(0).standard_normal((len(X), 2))
    signatures = []
    for start, block in _iterate_column_blocks(X):
        labels, unit = names[start:], _normalise_columns(block)
        signatures.append(unit.T @ probes)
        correlation = np.abs(unit.T @ targets).max(axis=1)
        for j in np.flatnonzero(
            (correlation > _NEAR_COPY) | _is_thresholded_response(block, targets, classifies)
        ):
            how = (
                f"correlation {correlation[j]:.3f}" if correlation[j] > _NEAR_COPY else "one splits the other"
            )
            sentence = (
                "Nearly copies the response: {}. Leave out whatever is known only once the response is."
            )
            leaks.add(sentence, f"{quote_name(labels[j])} ({how})")
        for j in np.flatnonzero(~find_varying_columns(block)):
            findings.add("Constant in the rows used, so the coefficient is 0: {}.", quote_name(labels[j]))
        for j in np.flatnonzero(np.isin(block[0], (0, 1)) & (block[-1] - block[0] == max(len(X) - 1, 3))):
            if (np.diff(block[:, j]) == 1).all():
                sentence = (
                    "Counts the rows, and was kept as a predictor: {}. Leave it out if it only labels them."
                )
                findings.add(sentence, quote_name(labels[j]))
    for group in _find_proportional_columns(np.vstack(signatures)):
        sentence = (
            "Duplicate columns (up to scale), between which the split of a coefficient is arbitrary: {}."
        )
        findings.add(sentence, f"({format_list([names[j] for j in group], quote_name)})")
    return [*map(PriorityNotice, leaks.notices()), *findings.notices()]

"""Ridge regression: the dense comparator of a sparse model, and the first stage of the adaptive lasso."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sparse_core.model.penalties import ElasticNet
from sparse_core.regression.fitting import Specification
from sparse_core.regression.linear_model import Fit
from sparse_core.selection.cross_validation import run_cross_validation
from sparse_core.selection.splitters import Split

# Multiples of the λ that `fit_ridge` takes without splits.
_SEARCH_GRID = np.geomspace(1e3, 1e-4, 29)


def fit_ridge(spec: Specification, splits: Sequence[Split] | None = None) -> Fit:
    """Fit ridge in place of the penalty of `spec`, at the λ that cross-validates best on `splits`.

    Without splits, λ is p/n on standardised columns: the Gaussian prior under which the predictors explain
    half of the variance. It falls as 1/n, so the estimate is √n-consistent, as the adaptive lasso needs.
    """
    spec, X = replace(spec, penalty=ElasticNet(0.0)), spec.data.X
    total_variance = X.shape[1] if spec.standardize else float(X.var(axis=0).sum()) or 1.0
    lam = total_variance / len(X)
    if splits is not None:
        lam = run_cross_validation(spec, splits, lam * _SEARCH_GRID)[0].lambda_min
    return spec.fit(lam)

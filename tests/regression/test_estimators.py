import numpy as np
import pytest
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import Lasso
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import sparse_core as sc
from sparse_core.model.synthetic import draw_synthetic_regression
from sparse_core.regression.estimators import SparseClassifier, SparsePoissonRegressor, SparseRegressor

PROBLEM = draw_synthetic_regression(60, 12, 3, noise=0.5)


@pytest.mark.parametrize(
    "estimator", [SparseRegressor(cv=3), SparseClassifier(0.01), SparsePoissonRegressor(0.01)], ids=repr
)
def test_estimators_pass_the_checks_of_scikit_learn(estimator):
    statuses = [result["status"] for result in check_estimator(estimator, on_skip=None)]
    assert statuses.count("passed") > 40


def test_a_pipeline_agrees_with_the_lasso_of_scikit_learn():
    ours = make_pipeline(StandardScaler(), SparseRegressor(0.1)).fit(PROBLEM.X, PROBLEM.y)
    theirs = make_pipeline(StandardScaler(), Lasso(0.1, tol=1e-12)).fit(PROBLEM.X, PROBLEM.y)
    assert ours.predict(PROBLEM.X) == pytest.approx(theirs.predict(PROBLEM.X))


def test_a_splitter_gives_the_folds():
    model = SparseRegressor("1se", cv=KFold(3)).fit(PROBLEM.X, PROBLEM.y)
    assert model.lambda_ == pytest.approx(
        sc.cross_validate(PROBLEM.X, PROBLEM.y, np.arange(60) // 20).lambda_1se
    )


@pytest.mark.parametrize(
    "splitter",
    [TimeSeriesSplit(3, gap=4), ShuffleSplit(4, test_size=10, train_size=25, random_state=0), GroupKFold(3)],
)
@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_a_splitter_s_training_indices_are_honoured(splitter):
    groups = np.arange(60) % 6
    model = SparseRegressor(cv=splitter, standardize=False).fit(PROBLEM.X, PROBLEM.y, groups=groups)
    for step in (10, 50):
        lasso = Lasso(model.cv_.lambdas[step], tol=1e-12, max_iter=100_000)
        scores = cross_val_score(
            lasso, PROBLEM.X, PROBLEM.y, groups=groups, cv=splitter, scoring="neg_mean_squared_error"
        )
        assert model.cv_.mean[step] == pytest.approx(-scores.mean())


def test_groups_keep_copied_rows_in_one_of_the_counted_folds():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(20), 5)
    X, y = rng.normal(size=(20, 40))[groups], rng.normal(size=20)[groups]
    assert SparseRegressor(cv=5).fit(X, y).cv_.mean.min() < 0.1 * y.var()
    grouped = SparseRegressor(cv=5).fit(X, y, groups=groups).cv_
    assert grouped.mean[:100] == pytest.approx(
        sc.cross_validate(X[::5], y[::5], 5, lambdas=grouped.lambdas[:100]).mean
    )


def test_a_split_that_trains_on_its_test_rows_is_refused():
    with pytest.raises(sc.InputError, match="in both"):
        SparseRegressor(cv=[(np.arange(40), np.arange(30, 60))] * 2).fit(PROBLEM.X, PROBLEM.y)


def test_it_selects_features_and_takes_part_in_a_search():
    selector = SelectFromModel(SparseRegressor("1se", relaxed=True, cv=3), threshold=1e-12)
    assert np.array_equal(selector.fit(PROBLEM.X, PROBLEM.y).get_support(), PROBLEM.coef != 0)
    labels = np.where(PROBLEM.y > 0, "up", "down")
    search = GridSearchCV(
        SparseClassifier(penalty=sc.ElasticNet(0.5)), {"lam": [10.0, "min"], "cv": [3]}, cv=2
    )
    assert search.fit(PROBLEM.X, labels).best_params_["lam"] == "min"

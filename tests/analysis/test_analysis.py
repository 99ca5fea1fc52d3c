import numpy as np
import pytest

import sparse_core as sc
from sparse_core.analysis import ModelSettings, analyse, fit_at, predict_table
from sparse_core.analysis.settings import list_usable_penalties, make_penalty
from sparse_core.data.dataset import default_roles, prepare
from sparse_core.data.examples import load_example, synthetic_dataset
from sparse_core.model.registry import PENALTIES
from sparse_core.regression.weighting import has_weights
from sparse_core.selection.stability import compute_selection_frequencies
from tests.tables import RESPONSES, as_table, clinic, clinic_dataset

PAIRS = [
    (family, label) for family in RESPONSES for label, kind in PENALTIES.items() if kind.supports(family)
]


def from_text(text):
    table = sc.read_table(text.encode())
    return prepare(table, default_roles(table, "y"))


def test_a_plain_analysis_is_the_exact_path_and_the_library_s_cross_validation():
    dataset = load_example("diabetes")
    analysis, cv = analyse(dataset, ModelSettings()), sc.cross_validate(dataset.X, dataset.y)
    assert analysis.path.is_exact
    assert (analysis.default_lambda, analysis.choices["One SE"]) == (cv.lambda_min, cv.lambda_1se)
    assert list(analysis.choices) == ["CV minimum", "One SE", "AIC", "BIC", "Cp"]


@pytest.mark.parametrize(("family", "label"), PAIRS)
def test_every_family_and_penalty_finds_the_signal_when_relaxed_adapted_and_resampled(family, label):
    dataset = clinic_dataset(family)
    penalty = make_penalty(PENALTIES[label], dataset)
    analysis = analyse(dataset, ModelSettings(penalty, folds=2, adaptive=has_weights(penalty), relaxed=True))
    assert analysis.coefficients(analysis.at(analysis.default_lambda))["Variable"].unique()[1] == "dose"
    assert analysis.cv.mean.min() < 0.9 * analysis.cv.mean[0]
    assert compute_selection_frequencies(analysis.pipeline, q=1, pairs=2).frequency[0] == 1


@pytest.mark.parametrize("family", RESPONSES)
def test_every_family_beats_its_null_model_on_unseen_rows(family):
    sparse, _, dense, null = analyse(clinic_dataset(family), ModelSettings(folds=2)).held_out_error().scores
    assert max(sparse.loss, dense.loss) < 0.8 * null.loss
    assert (sparse.accuracy or 1) > (null.accuracy or 0)


def test_gaps_are_filled_from_the_training_rows_of_each_fold():
    dataset, frame = clinic_dataset(), clinic()
    cv = analyse(dataset, ModelSettings(folds=3)).cv
    train, X = cv.folds != 1, dataset.X.copy()
    X[:, 1] = frame["age"].fillna(frame["age"][train].median())
    assert not np.array_equal(X[~train], dataset.X[~train])
    expected = sc.fit(X[train], dataset.y[train], cv.lambdas[-1]).predict(X[~train])
    assert cv.held_out[~train, -1] == pytest.approx(expected)


def test_a_forced_predictor_stays_in_under_every_penalty_on_offer():
    dataset = clinic_dataset(forced=("noise",))
    labels = list_usable_penalties(dataset)
    assert set(PENALTIES) - set(labels) == {"OSCAR", "Total variation"}
    for label in labels:
        settings = ModelSettings(make_penalty(PENALTIES[label], dataset), adaptive=True)
        assert fit_at(dataset, settings, 1e3).support.tolist() == [2]


def test_a_class_of_one_row_gives_a_path_and_a_notice():
    analysis = analyse(from_text("x,y\n1,a\n2,a\n4,b\n5,a\n"), ModelSettings())
    assert analysis.cv is None and "only one row" in analysis.notices[0]
    assert len(analysis.at(analysis.default_lambda).support) == 1


def test_the_table_holds_the_refit_and_the_missed_truth():
    dataset = synthetic_dataset(50, 8, 3, seed=2)
    analysis = analyse(dataset, ModelSettings(folds=2))
    fit = analysis.at(0.99 * analysis.path.lambdas[0])
    table = analysis.coefficients(fit)
    assert sorted(table["Truth"][1:]) == sorted(dataset.truth[dataset.truth != 0])
    assert table["Refit"][:2].tolist() == pytest.approx(
        np.polyfit(dataset.X[:, fit.support[0]], dataset.y, 1)[::-1]
    )
    assert len(analysis.coefficients(fit, zeros=True)) == 9


@pytest.mark.parametrize("family", RESPONSES)
def test_predictions_match_columns_by_name(family):
    dataset = clinic_dataset(family)
    fit = fit_at(dataset, ModelSettings(), 0.01)
    frame = predict_table(dataset, fit, as_table(clinic().iloc[:, ::-1])).frame
    predicted = frame[f"Predicted {dataset.response}"].tolist()
    if fit.classes:
        assert predicted == fit.classify(dataset.X).tolist()
        assert frame.filter(like="Probability").sum(axis=1).tolist() == pytest.approx([1] * 60)
    else:
        assert predicted == pytest.approx(fit.predict(dataset.X))
    assert frame["id"].tolist() == list(range(1, 61))


def test_an_unseen_level_or_a_gap_still_gets_a_prediction_and_a_notice():
    dataset = clinic_dataset()
    new = sc.read_table(b"site,dose,age,noise\nsouth,1,0,0\neast,,0,0\nwest,1,0,0\n")
    predictions = predict_table(dataset, fit_at(dataset, ModelSettings(), 0.01), new)
    assert predictions.frame["Line"].tolist() == [2, 3, 4]
    assert np.isfinite(predictions.frame["Predicted level"]).all()
    assert "south" in " ".join(predictions.notices)


def test_new_rows_need_only_the_columns_that_the_model_uses():
    dataset = clinic_dataset(forced=("age", "site"))
    fit = fit_at(dataset, ModelSettings(), 1e3)
    frame = predict_table(dataset, fit, as_table(clinic()[["site", "age"]])).frame
    assert frame["Predicted level"].tolist() == pytest.approx(fit.predict(dataset.X))
    with pytest.raises(sc.InputError, match="no column named 'site'"):
        predict_table(dataset, fit, as_table(clinic()[["dose", "age"]]))

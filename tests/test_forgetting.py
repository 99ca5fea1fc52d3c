from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from sparse_core.data.examples import load_example
from sparse_core.errors import InputError
from sparse_core.forgetting import forgetting_study
from sparse_core.model.boolean_rules import truth_table
from sparse_core.solvers.network import Architecture, descend


def rule_study(rule="(a or b) and (c or d)", seed=0, **options):
    table = truth_table(rule, seed=seed)
    return table, forgetting_study(table.X, table.y, held_out=table.held_out, seed=seed, **options)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("rule", ["(a or b) and (c or d)", "a xor b", "if a then b else c"])
def test_forgetting_drops_exactly_the_irrelevant_inputs_and_weight_decay_none(rule, seed):
    table, study = rule_study(rule, seed, lambdas=[0.003])
    pair = study.at(0.003)
    assert pair.forgetting.inputs.tolist() == list(range(table.relevant))
    assert not pair.forgetting.input_weights[:, table.relevant :].any()
    assert pair.forgetting.score == 1
    assert np.array_equal(pair.forgetting.predict(table.X), table.y)
    assert len(pair.decay.inputs) == 10


@pytest.mark.parametrize(("outputs", "classifies"), [(1, True), (3, True), (1, False)])
def test_the_gradient_matches_finite_differences(outputs, classifies):
    rng = np.random.default_rng(0)
    shape = Architecture(4, 3, outputs, classifies)
    data = rng.standard_normal((4, 20)), np.eye(3)[:outputs, rng.integers(0, 3, 20)]
    point = shape.random_start(0).astype(float)
    numeric = approx_fprime(point, lambda w: shape.loss_and_gradient(w, *data)[0], 1e-7)
    assert shape.loss_and_gradient(point, *data)[1] == pytest.approx(numeric, abs=1e-5)


def test_training_ends_where_the_optimality_conditions_of_each_penalty_hold():
    rng = np.random.default_rng(1)
    shape, lam = Architecture(5, 3, 1, True), 0.02
    columns = rng.standard_normal((5, 100))
    targets = (columns[:1] + columns[1] ** 2 > 1).astype(float)
    steps = descend(shape, shape.random_start(0).astype(float), columns, targets, [lam, 0], [0, lam])
    both = next(islice(steps, 3000, None))
    gradient = shape.loss_and_gradient(both, columns, targets)[1]
    (sparse, dense), (sparse_slope, dense_slope) = both[:, :18], gradient[:, :18]
    assert 0 < np.count_nonzero(sparse) < 18
    assert sparse_slope[sparse != 0] == pytest.approx(-lam * np.sign(sparse[sparse != 0]), abs=1e-3)
    assert np.abs(sparse_slope[sparse == 0]).max() <= lam
    assert dense_slope == pytest.approx(-lam * dense, abs=1e-3)
    assert np.abs(gradient[:, 18:]).max() < 1e-3


def test_a_setting_between_grid_points_is_trained_afresh():
    coarse = rule_study(lambdas=[0.001, 0.1], epochs=64)[1]
    direct = rule_study(lambdas=[0.02], epochs=37)[1]
    assert coarse.at(0.02, 37).forgetting.parameters == pytest.approx(direct.at(0.02).forgetting.parameters)


def test_iris_is_told_by_its_petals():
    iris = load_example("iris")
    network = forgetting_study(iris.X, iris.y).chosen.forgetting
    assert network.score > 0.9
    assert "petal" in iris.names[network.influence.argmax()]
    assert len(network.inputs) < 4


def test_a_numeric_response_is_predicted_in_its_own_units_and_a_constant_input_is_never_used():
    X = np.random.default_rng(2).standard_normal((300, 5))
    X[:, 4] = 0.3
    y = 1000 + 50 * np.tanh(3 * X[:, 0])
    pair = forgetting_study(1e6 + X, y, classify=False, lambdas=[0.01]).at(0.01)
    assert pair.forgetting.inputs.tolist() == [0]
    assert np.std(pair.forgetting.predict(1e6 + X) - y) < 0.2 * y.std()
    assert 4 not in pair.decay.inputs


def test_held_out_rows_have_no_effect_on_training():
    table, study = rule_study(lambdas=[0.01], epochs=20)
    X, y = np.where(table.held_out[:, None], 9, table.X), np.where(table.held_out, 0, table.y)
    other = forgetting_study(X, y, held_out=table.held_out, lambdas=[0.01], epochs=20)
    assert np.array_equal(other.at(0.01).forgetting.parameters, study.at(0.01).forgetting.parameters)


def test_visitors_who_share_a_study_each_get_the_pair_that_they_asked_for():
    class ClearedByAnother(dict):
        def update(self, pairs):
            pass

    _, study = rule_study(lambdas=[0.01], epochs=20)
    expected = study.at(0.02).forgetting.parameters
    crowded = replace(study, _recent=ClearedByAnother())
    assert np.array_equal(crowded.at(0.02).forgetting.parameters, expected)


def test_a_long_table_is_sampled_with_a_notice():
    X = np.random.default_rng(3).standard_normal((4500, 2))
    task = forgetting_study(X, X[:, 0] > 0, lambdas=[0.01], epochs=1).task
    assert task.columns.shape == (2, 2000)
    assert "a random 2,000" in task.notices[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"y": np.zeros(30)}, "2 to 20 classes"),
        ({"y": np.arange(30)}, "2 to 20 classes"),
        ({"y": np.zeros(30), "classify": False}, "constant"),
        ({"y": [np.nan] + [0, 1] * 14 + [0]}, "no label"),
        ({"y": [0, 1]}, "one label for each row"),
        ({"X": np.zeros((30, 1001))}, "1,000 inputs"),
        ({"held_out": np.zeros(30)}, "hold out"),
        ({"lambdas": [-1]}, "values of λ"),
        ({"epochs": 0}, "epochs"),
        ({"hidden": 0}, "hidden units"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        forgetting_study(**{"X": np.eye(30), "y": np.arange(30) % 2} | arguments)

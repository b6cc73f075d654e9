import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
import torch
from sklearn import metrics
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_diabetes, load_wine
from sklearn.ensemble import StackingClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import sprat

pytestmark = pytest.mark.filterwarnings("ignore:.*learned next to nothing")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [sprat.Classifier, sprat.Regressor])
@pytest.mark.parametrize("plain", [False, True])
def test_scikit_learn_s_own_checks(kind, plain):
    reason = "a repeated row lands in other batches than a weighted one"
    excused = {"check_sample_weight_equivalence_on_dense_data": reason}
    results = check_estimator(kind(plain=plain), expected_failed_checks=excused)
    assert sum(result["status"] == "passed" for result in results) >= 50


@pytest.mark.filterwarnings("ignore:.*had none in training")
def test_it_learns_from_a_frame_as_it_comes(people):
    X, targets = people
    assert cross_val_score(sprat.Classifier(), X, targets["binary"], cv=2).mean() > 0.75
    assert cross_val_score(sprat.Regressor(), X, targets["regression"], cv=2).mean() > 0.7


def test_a_grid_search_over_a_pipeline_in_processes():
    X, y = load_wine(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), sprat.Classifier(plain=True, epochs=20))
    grid = {"classifier__lr": np.array([1e-7, 1e-2]), "classifier__hidden": [(8,), (8, 8)]}
    search = GridSearchCV(pipeline, grid, cv=3, n_jobs=2, scoring="roc_auc_ovr").fit(X, y)
    assert search.best_params_["classifier__lr"] == 1e-2
    assert pickle.loads(pickle.dumps(search)).score(X, y) == search.score(X, y) > 0.99


def test_other_meta_estimators_take_it():
    X, y = load_wine(return_X_y=True)
    base = sprat.Classifier(members=2)
    for meta in (CalibratedClassifierCV(base, cv=2), StackingClassifier([("s", base)], cv=2)):
        assert meta.fit(X, y).score(X, y) > 0.9


def test_weights_are_routed_to_it(brief):
    X, y = load_diabetes(return_X_y=True)
    weights = (y > 200) + 0.01
    expected = sprat.Regressor(**brief).fit(X, y, weights).predict(X)
    with sklearn.config_context(enable_metadata_routing=True):
        with pytest.raises(ValueError, match="set_fit_request"):
            make_pipeline(sprat.Regressor()).fit(X, y, sample_weight=weights)
        asking = sprat.Regressor(**brief).set_fit_request(sample_weight=True)
        pipeline = clone(make_pipeline(asking)).fit(X, y, sample_weight=weights)
        np.testing.assert_array_equal(pipeline.predict(X), expected)


@pytest.mark.filterwarnings("ignore:.*gives the target away")
@pytest.mark.parametrize(
    "labels",
    [
        np.array([-3, 7, 10], np.int8),
        np.array([2**63 + 1, 2**63 + 2, 5], np.uint64),
        np.array([0.0, 1.0, 2.0], np.float32),
        np.array([True, False, True]),
        np.array(["2", "10", "9"]),
        np.array(["NA", "", " "], object),
        np.array(["1", "1.0", "True"], object),
        np.array([b"a", b"\xff", b"\xfe"]),
        np.array(["2024-01-01", "2023-01-01", "2025-01-01"], "M8[D]"),
    ],
    ids=lambda labels: f"{labels.dtype} {labels[0]!r}",
)
def test_labels_come_back_as_they_were_given(labels):
    groups = np.arange(90) % 3
    X = np.eye(3)[groups]
    predicted = sprat.Classifier(plain=True, lr=0.05, epochs=20).fit(X, labels[groups]).predict(X)
    assert predicted.dtype == labels.dtype
    np.testing.assert_array_equal(predicted, labels[groups])


@pytest.mark.parametrize(
    "hold", [list, pd.Series, pd.Categorical, pl.Series, pa.array, torch.tensor]
)
def test_y_and_weights_may_come_from_any_library(hold, people, brief):
    y, weights = np.array(people[1]["classes"]), np.arange(400) % 3 + 1
    expected = sprat.Classifier(**brief).fit(people[0], y, weights)
    actual = sprat.Classifier(**brief).fit(people[0], hold(y), hold(weights))
    assert actual.classes_.tolist() == [0, 5, 10, 15]
    np.testing.assert_array_equal(
        actual.predict_proba(people[0]), expected.predict_proba(people[0])
    )


def test_weights_decide_between_rows_that_disagree():
    X = np.tile([[0.0], [1.0]], (100, 1))
    y = np.repeat(["a", "b"], 100)
    heavy_b = sprat.Classifier().fit(X, y, np.where(y == "b", 9, 1)).predict_proba(X)
    heavy_a = sprat.Classifier(class_weights={"a": 9}).fit(X, y).predict_proba(X)
    np.testing.assert_allclose([heavy_b[:, 1], heavy_a[:, 0]], 0.9, atol=0.03)


def test_a_row_of_no_weight_leaves_no_trace():
    X, y = load_diabetes(return_X_y=True)
    X[:5], y[:5] = 1e6, 1e9
    weighted = sprat.Regressor(members=2).fit(X, y, y < 1e9)
    without = sprat.Regressor(members=2).fit(X[5:], y[5:])
    np.testing.assert_array_equal(weighted.predict(X), without.predict(X))


def test_scores_are_scikit_learn_s(people, brief):
    X, targets = people
    weights = np.arange(400) % 4
    for estimator, y, metric in (
        (sprat.Classifier(**brief), targets["binary"], metrics.accuracy_score),
        (sprat.Regressor(**brief), targets["regression"], metrics.r2_score),
    ):
        expected = metric(y, estimator.fit(X, y).predict(X), sample_weight=weights)
        assert estimator.score(X, y, weights) == pytest.approx(expected)


def test_the_seed_alone_decides_the_model(people, brief):
    def predict(**options):
        fitted = sprat.Regressor(**brief, **options).fit(people[0], people[1]["regression"])
        return fitted.predict(people[0]).tolist()

    assert predict(n_jobs=1) == predict(n_jobs=3) == predict(n_jobs=-1) != predict(random_state=1)
    assert predict(random_state=None) != predict(random_state=None)
    first, second = (predict(random_state=np.random.default_rng(5)) for _ in range(2))
    assert first == second


def test_named_columns_are_matched_by_name(people, brief):
    X, y = people[0], people[1]["binary"]
    classifier = sprat.Classifier(**brief).fit(X, y)
    assert classifier.feature_names_in_.tolist() == list(X.columns)
    expected = classifier.predict_proba(X)
    shuffled = X[X.columns[::-1]].assign(extra=1)
    np.testing.assert_array_equal(classifier.predict_proba(shuffled), expected)
    with pytest.raises(ValueError, match='needs column "age"'):
        classifier.predict(X.drop(columns="age"))
    with pytest.warns(sprat.SpratWarning, match="matched by position"):
        np.testing.assert_array_equal(classifier.predict_proba(X.to_numpy()), expected)
    with pytest.raises(ValueError, match="X has 7 features, but Classifier is expecting 6"):
        classifier.predict(shuffled.to_numpy())
    assert not hasattr(classifier.fit(X.to_numpy(), y), "feature_names_in_")


@pytest.mark.filterwarnings("ignore:.*gives the target away")
def test_a_counting_column_is_a_feature_of_an_array_and_an_identifier_in_a_frame():
    X = np.column_stack([np.arange(200), np.arange(200) % 2])
    y = np.sin(X[:, 0] / 30)
    assert sprat.Regressor().fit(X, y).score(X, y) > 0.95
    with pytest.warns(sprat.SpratWarning, match="left out 'row' .identifier"):
        sprat.Regressor().fit(pd.DataFrame(X, columns=["row", "odd"]), y)


@pytest.mark.filterwarnings("ignore:.*gives the target away")
def test_only_a_column_that_varies_and_was_not_named_is_reported_as_left_out():
    rows = np.arange(60)
    X = pd.DataFrame({"id": rows, "x": rows % 7, "same": 1, "none": np.nan, "named": rows % 3})
    with pytest.warns(sprat.SpratWarning, match=r"^left out 'id' \([^()]*\)\. Name") as caught:
        sprat.Regressor(ignore="named", epochs=1, members=1).fit(X, rows % 5)
    assert "columns_left_out" in [each.message.code for each in caught]


def test_the_command_predicts_with_an_estimator_s_model(sprat, people, brief):
    from sprat import Classifier

    X, y = people[0], people[1]["binary"].rename("city")
    classifier = Classifier(**brief).fit(X, y, np.arange(400))
    classifier.model_.save(sprat.folder / "m.sprat")
    X.to_csv(sprat.folder / "x.csv", index=False)
    result = sprat.json("predict", "m.sprat", "x.csv")
    assert result["predictions"] == classifier.predict(X).tolist()
    np.testing.assert_allclose(result["probabilities"], classifier.predict_proba(X), rtol=1e-6)


@pytest.mark.parametrize(
    ("y", "weights", "message"),
    [
        (["a", None] * 5, None, r"NaN, first in row 1"),
        (["a", 1] * 5, None, "cannot be sorted"),
        ([0.5, 1] * 5, None, "use Regressor"),
        (np.array([0.5, 1] * 5, object), None, "use Regressor"),
        ([0] * 10, None, "one class"),
        ([0, 1] * 4, None, "X has 10 rows and y has 8"),
        ([0, 1] * 5, [1] * 9, "10 rows, but was given 9 weights"),
        ([0, 1] * 5, [1] * 9 + [-1], r"row 9 \(from 0\): the weight given for it is -1"),
        ([0, 1] * 5, [np.nan] * 10, "given for it is missing"),
        ([0, 1] * 5, [0, 1] * 5, 'only one class, "1", has any weight'),
    ],
)
def test_a_bad_target_or_weight_is_named(y, weights, message):
    with pytest.raises(sprat.Error, match=message):
        sprat.Classifier().fit(np.arange(20).reshape(10, 2), y, weights)


@pytest.mark.parametrize(
    ("options", "X", "y", "message"),
    [
        ({"categorical": [6]}, np.eye(6), range(6), "no column 6 for `categorical`.*from 0 to 5"),
        ({"ignore": "2"}, {"a": range(6)}, range(6), "no column '2' for `ignore`"),
        ({"ignore": "y"}, {"a": range(6)}, range(6), "no column 'y' for `ignore`"),
        ({"ignore": [True, False]}, np.eye(6), range(6), "no column True"),
        ({}, np.ones((6, 2)), range(6), r'Column "x0" is left out \(constant'),
        ({}, np.eye(6), [3] * 6, r"is always 3, so there is nothing to learn\.$"),
    ],
)
def test_errors_speak_of_what_an_estimator_takes(options, X, y, message):
    with pytest.raises(sprat.Error, match=message):
        sprat.Regressor(**options).fit(X, y)


@pytest.mark.parametrize(
    ("names", "ignore", "features"),
    [
        (None, [0, -1], ["x1"]),
        (None, "x1", ["x0", "x2"]),
        (["a", "b", "c"], np.array([1]), ["a", "c"]),
        (["2", "1", "0"], 0, ["1", "0"]),
        ([2021, 2020, 0], [2020, 0], ["2021"]),
    ],
)
def test_an_integer_is_a_pandas_label_or_else_an_index_from_0(names, ignore, features, brief):
    X = np.random.default_rng(0).normal(size=(20, 3))
    X = X if names is None else pd.DataFrame(X, columns=names)
    assert sprat.Regressor(ignore=ignore, **brief).fit(X, range(20)).model_.features == features


def test_parameters():
    classifier = sprat.Classifier(hidden=(4,)).set_params(lr=0.1)
    assert repr(clone(classifier)) == "Classifier(hidden=(4,), lr=0.1)"
    with pytest.raises(ValueError, match="Did you mean 'random_state'"):
        classifier.set_params(seed=1)
    with pytest.raises(TypeError, match=r"Regressor.__init__.. got an unexpected .* 'positive'"):
        sprat.Regressor(positive=1)
    defaults = {name: value for name, value in classifier.get_params().items() if value is not None}
    usual = {"plain": False, "shuffle": True, "device": "auto", "random_state": 0}
    assert defaults == usual | {"keep_totals": False, "hidden": (4,), "lr": 0.1}
    del classifier.report  # As if the pickle were older than that parameter.
    assert pickle.loads(pickle.dumps(classifier)).get_params()["report"] is None


class Narrow(sprat.Regressor):
    def __init__(self, *, epochs=1):
        super().__init__(epochs=epochs, hidden=2, members=1)


def test_a_subclass_pickled_before_a_parameter_existed_still_fits():
    earlier = Narrow()
    del earlier.knots, earlier.group_column
    X = np.arange(40.0)[:, None]
    fitted = pickle.loads(pickle.dumps(earlier)).fit(X, X[:, 0])
    assert fitted.model_.summary()["widths"][1:] == [2, 1]

"""Metrics, thresholds, validation rows and predictions out of fold."""

import pickle

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from sklearn import metrics

import sprat


def rare(rows, seed=0):
    """One row in twenty is "fraud", which sorts before "ok"."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "noise"])
    chance = 1 / (1 + np.exp(4 - 1.3 * frame["a"] - 0.8 * frame["b"]))
    return frame.assign(y=np.where(random.random(rows) < chance, "fraud", "ok"))


TRAIN, TEST = rare(6000), rare(6000, seed=1)


@pytest.fixture(scope="module")
def for_f1():
    return sprat.train(TRAIN, "y", positive="fraud", metric="f1")


def test_the_scores_of_two_labels_are_scikit_learns(for_f1):
    test = TEST.round(0)  # With ties.
    truth, chance = test["y"] == "fraud", for_f1.predict_proba(test)[:, 0]
    for threshold in (None, 0.03, 1):
        scores = for_f1.evaluate(test, threshold=threshold)
        called = for_f1.predict(test, threshold=threshold) == "fraud"
        assert (called == (chance >= (threshold or for_f1.threshold))).all()
        assert scores["precision"] == pytest.approx(
            metrics.precision_score(truth, called, zero_division=0)
        )
        assert scores["recall"] == pytest.approx(metrics.recall_score(truth, called))
        assert scores["f1"] == pytest.approx(metrics.f1_score(truth, called))
        assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(truth, called))
    assert scores["auc"] == pytest.approx(metrics.roc_auc_score(truth, chance))
    assert scores["average_precision"] == pytest.approx(
        metrics.average_precision_score(truth, chance)
    )
    share = truth.mean()
    constant = {"accuracy": 1 - share, "auc": 0.5, "average_precision": share, "f1": 0, "recall": 0}
    assert {name: scores[f"baseline_{name}"] for name in constant} == pytest.approx(constant)
    assert scores["baseline"] == pytest.approx(metrics.log_loss(truth, np.full(len(truth), share)))


def test_the_scores_of_more_labels_are_means(people, brief):
    frame = people[0].assign(y=people[1]["classes"])
    model = sprat.train(frame, "y", metric="f1", **brief)
    scores, predicted = model.evaluate(frame), model.predict(frame)
    expected = metrics.precision_recall_fscore_support(
        frame["y"], predicted, average="macro", zero_division=0
    )
    assert [scores["precision"], scores["recall"], scores["f1"]] == pytest.approx(expected[:3])
    assert scores["average_precision"] == pytest.approx(
        metrics.average_precision_score(pd.get_dummies(frame["y"]), model.predict_proba(frame))
    )
    assert model.threshold is None
    with pytest.raises(sprat.Error, match="needs two labels, and the target has 4"):
        model.predict(frame, threshold=0.5)


def best_f1(model):
    truth, chance = TEST["y"] == "fraud", model.predict_proba(TEST)[:, 0]
    precision, recall, _ = metrics.precision_recall_curve(truth, chance)
    return (2 * precision * recall / (precision + recall + 1e-12)).max()


def test_a_metric_finds_a_rare_label(for_f1):
    usual = sprat.train(TRAIN, "y", positive="fraud")
    assert usual.threshold is None
    assert any("--metric" in note or "metric=" in note for note in usual.report["notes"])
    assert for_f1.evaluate(TEST)["f1"] > max(
        1.5 * usual.evaluate(TEST)["f1"], best_f1(for_f1) - 0.03
    )
    assert for_f1.report["threshold"] == for_f1.threshold < 0.3
    assert for_f1.report["aim"] == {
        "metric": "f1",
        "value": pytest.approx(best_f1(for_f1), abs=0.1),
    }


@pytest.mark.parametrize(
    "learn",
    [
        lambda **given: sprat.train(TRAIN, "y", class_weights="balanced", **given),
        lambda **given: sprat.train(TRAIN, "y", validation=rare(4000, seed=2), **given),
        lambda **given: sprat.train(pd.concat([TRAIN, rare(90000, 3)]), "y", memory="6M", **given),
        lambda **given: sprat.tune(TRAIN, "y", trials=3, **given),
        lambda **given: sprat.tune(
            TRAIN, "y", trials=3, members=2, validation=rare(6000, 2), **given
        ),
    ],
    ids=["weighted", "validation", "streamed", "tune", "tune-validation"],
)
def test_the_threshold_suits_the_metric_however_it_is_trained(learn):
    model = learn(positive="fraud", metric="f1")
    assert model.evaluate(TEST)["f1"] > best_f1(model) - 0.05


def test_f1_is_of_the_rare_label_unless_another_is_named(for_f1):
    assert sprat.train(TRAIN, "y", metric="f1").threshold == for_f1.threshold
    assert sprat.train(TRAIN, "y", metric="f1", positive="ok").summary()["positive"] == "ok"


def test_a_search_is_ranked_by_its_metric():
    report = sprat.tune(TRAIN, "y", trials=6, members=2, metric="auc").report
    last = [
        each["aim"]
        for each in report["leaderboard"]
        if each["round"] == report["leaderboard"][0]["round"]
    ]
    assert len(last) > 1
    assert last == sorted(last, reverse=True)
    assert 0.75 < report["aim"]["value"] < 0.95


def test_a_metric_changes_where_training_stops():
    def probabilities(**given):
        return sprat.train(TRAIN[:1500], "y", **given).predict_proba(TEST)

    assert (probabilities(metric="log_loss") == probabilities()).all()
    assert (probabilities(metric="accuracy") != probabilities()).any()


def test_the_threshold_goes_with_the_model(for_f1, tmp_path):
    expected = for_f1.predict(TEST)
    assert (pickle.loads(pickle.dumps(for_f1)).predict(TEST) == expected).all()
    assert [for_f1.predict(row)[0] for row in TEST[:200].to_dict("records")] == list(expected[:200])
    for_f1.export_onnx(tmp_path / "m.onnx")
    exported, _ = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(
        None, for_f1.onnx_inputs(TEST)
    )
    assert (exported != expected).sum() <= 1


def test_an_estimator_decides_by_its_threshold():
    X, y = TRAIN.drop(columns="y"), np.where(TRAIN["y"] == "fraud", "10", "2")
    classifier = sprat.Classifier(threshold=0.1, epochs=3).fit(X, y)
    assert list(classifier.classes_) == ["10", "2"]
    assert ((classifier.predict(X) == "10") == (classifier.predict_proba(X)[:, 0] >= 0.1)).all()


@pytest.mark.parametrize("metric", ["mae", "rmsle"])
def test_a_metric_chooses_the_loss_of_a_regression(metric):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.random(4000)})
    frame["y"] = np.exp(2 + 2 * frame["x"] + random.normal(size=4000))
    measure = {"mae": metrics.mean_absolute_error, "rmsle": metrics.root_mean_squared_log_error}[
        metric
    ]
    aimed, usual = (sprat.train(frame[:2000], "y", metric=each) for each in (metric, None))
    new = frame[2000:]
    assert aimed.evaluate(new)[metric] == pytest.approx(
        measure(new["y"], aimed.predict(new)), rel=1e-5
    )
    assert aimed.evaluate(new)[metric] < 0.97 * measure(new["y"], usual.predict(new))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "a", "metric": "auc"}, "is for labels"),
        ({"target": "y", "metric": "mae", "task": "classification"}, "is for a regression"),
        ({"target": "a", "metric": "rmsle"}, "needs values of 0 or more"),
        ({"target": "a", "threshold": 0.5}, "needs two labels"),
        ({"target": "y", "threshold": 2}, "at most 1"),
        ({"target": "y", "metric": "f1", "plain": True}, "keeps its last weights"),
        ({"target": "y", "validation": TEST.drop(columns="y")}, "is not in the table"),
        ({"target": "y", "validation": TRAIN[:50]}, "all its rows are among those to train on"),
        ({"target": "y", "validation": TEST.assign(y="ok"), "metric": "f1"}, 'every row is "ok"'),
        ({"target": "y", "validation": TEST.assign(y="new")}, '"new"'),
    ],
)
def test_what_cannot_be_aimed_at_is_refused(options, message):
    with pytest.raises(sprat.Error, match=message):
        sprat.train(TRAIN, **options)


@pytest.mark.parametrize(("rows", "memory"), [(2000, None), (60000, "4M")])
def test_the_validation_rows_score_and_do_not_train(rows, memory):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=rows + 500), "z": random.normal(size=rows + 500)})
    frame["y"] = 3 * frame["x"] + 0.1 * random.normal(size=len(frame))
    # Were they learnt from, their shift would show. It changes sign, since early stopping alone
    # would favour the weights that happen to lean towards a constant one.
    side = np.sign(frame["z"][rows:])
    given = frame[rows:].assign(y=lambda own: own["y"] + 0.5 * side)
    model = sprat.train(frame[:rows], "y", validation=given, memory=memory)
    assert model.report["rows"] == rows
    assert model.report["validation"]["model"] == pytest.approx(model.evaluate(given)["rmse"])
    assert np.mean((given["y"] - model.predict(given)) * side) == pytest.approx(0.5, abs=0.06)
    assert model.summary()["interval_rows"] == 500


def test_copies_of_training_rows_do_not_validate():
    with pytest.warns(sprat.SpratWarning, match="left out 500 rows that the training table has"):
        model = sprat.train(TRAIN[:2000], "y", validation=TRAIN[1500:3000])
    assert model.report["validation"]["model"] == pytest.approx(
        model.evaluate(TRAIN[2000:3000])["log_loss"]
    )
    # Here equal rows are no copies.
    coarse = TRAIN.round(0)
    assert sprat.train(coarse[:2000], "y", validation=coarse[2000:]).report["warnings"] == []


def test_an_estimator_takes_a_pair_to_validate_on():
    X, y = TRAIN.drop(columns="y").to_numpy(), TRAIN["y"].to_numpy()
    classifier = sprat.Classifier().fit(X[:2000], y[:2000], validation=(X[2000:], y[2000:]))
    assert classifier.model_.report["validation"]["model"] == pytest.approx(
        metrics.log_loss(y[2000:], classifier.predict_proba(X[2000:]))
    )


def test_no_row_is_predicted_out_of_fold_by_a_model_that_saw_it(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(400, 20))).add_prefix("x")
    frame["y"] = random.choice(["a", "b"], 400)
    frame.loc[3, "y"] = None
    overfit = {"plain": True, "epochs": 60}
    with pytest.warns(sprat.SpratWarning, match="no target|without|missing|left out"):
        model = sprat.train(frame, "y", out_of_fold=tmp_path / "oof.csv", **overfit)
    table, known = pd.DataFrame(model.out_of_fold), frame["y"].notna()
    assert (model.predict(frame) == frame["y"]).mean() > 0.95
    assert (table["prediction"] == frame["y"]).mean() < 0.6
    assert list(table.index[table.isna().all(axis=1)]) == [3]
    assert (table["prediction"] == frame["y"])[known].mean() == pytest.approx(
        model.report["cv"]["scores"]["accuracy"]["mean"], abs=0.002
    )
    written = pd.read_csv(tmp_path / "oof.csv")
    assert list(written) == list(table) == ["prediction", "probability_a", "probability_b"]
    np.testing.assert_allclose(written["probability_b"], table["probability_b"], rtol=1e-6)


def test_predictions_out_of_fold_leave_the_model_as_it_was(people, brief):
    frame, y = people[0].drop(columns="joined"), people[1]["regression"]
    with_them = sprat.Regressor(out_of_fold=True, cv=3, **brief).fit(frame, y)
    assert (with_them.predict(frame) == sprat.Regressor(**brief).fit(frame, y).predict(frame)).all()
    assert np.isfinite(with_them.model_.out_of_fold["prediction"]).all()
    assert len(with_them.model_.report["cv"]["folds"]) == 3

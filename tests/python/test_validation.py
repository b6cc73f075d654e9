"""Folds, their scores, importance and the page's figures, against scikit-learn's."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import calibration, inspection, metrics, model_selection

import sprat

pytestmark = pytest.mark.filterwarnings("ignore::sprat.SpratWarning")


def folds_of(frame, count, **options):
    model = sprat.train(frame, "y", plain=True, hidden=(), epochs=1, cv=count, **options)
    return np.array(model.report["cv"]["fold_of_row"])


def noise(rows, **columns):
    random = np.random.default_rng(0)
    return pd.DataFrame({"x": random.normal(size=rows), "y": random.normal(size=rows), **columns})


@pytest.mark.parametrize(("rows", "count"), [(60, 2), (101, 5), (47, 9)])
def test_time_folds_are_those_of_time_series_split(rows, count):
    order = np.random.default_rng(1).permutation(rows)
    frame = noise(rows, day=np.datetime64("2024-01-01") + order.astype("m8[D]"))
    expected = np.full(rows, -1)
    for fold, (_, test) in enumerate(model_selection.TimeSeriesSplit(count).split(frame)):
        expected[test] = fold
    np.testing.assert_array_equal(folds_of(frame, count, time_column="day"), expected[order])


@pytest.mark.parametrize("count", [2, 5])
def test_group_folds_are_those_of_group_k_fold(count):
    # With no two groups of one size, nothing is left to chance.
    groups = np.random.default_rng(1).permutation(np.repeat(np.arange(17), np.arange(17) + 3))
    frame = noise(len(groups), shop=groups)
    ours = folds_of(frame, count, group_column="shop")
    for fold, (_, test) in enumerate(model_selection.GroupKFold(count).split(frame, None, groups)):
        np.testing.assert_array_equal(np.flatnonzero(ours == fold), test)


def test_classes_are_shared_as_by_stratified_k_fold():
    labels = np.repeat(["a", "b", "c"], [71, 23, 7])
    ours = folds_of(noise(101, y=labels), 4)
    tests = [test for _, test in model_selection.StratifiedKFold(4).split(labels, labels)]
    theirs = [sorted(labels[test]) for test in tests]
    assert [sorted(labels[ours == fold]) for fold in range(4)] == theirs


SCORERS = {
    "binary": {"log_loss": "neg_log_loss", "accuracy": "accuracy", "auc": "roc_auc"},
    "classes": {"log_loss": "neg_log_loss", "accuracy": "accuracy", "auc": "roc_auc_ovr"},
    "regression": {
        "rmse": "neg_root_mean_squared_error",
        "mae": "neg_mean_absolute_error",
        "r2": "r2",
    },
}
SETTINGS = {"epochs": 8, "hidden": 8, "members": 2}


def estimator_for(kind):
    return (sprat.Regressor if kind == "regression" else sprat.Classifier)(**SETTINGS)


@pytest.mark.parametrize("kind", SCORERS)
def test_scores_are_those_of_cross_validate_on_the_same_folds(people, kind):
    x, y = people[0][["age", "income", "latitude"]], people[1][kind]
    cv = sprat.train(x.assign(y=y), cv=3, **SETTINGS).report["cv"]
    split = model_selection.PredefinedSplit(cv["fold_of_row"])
    theirs = model_selection.cross_validate(
        estimator_for(kind), x, y, cv=split, scoring=SCORERS[kind], error_score="raise"
    )
    for name, scorer in SCORERS[kind].items():
        scores = theirs[f"test_{name}"] * (-1 if scorer.startswith("neg") else 1)
        assert [fold[name] for fold in cv["folds"]] == pytest.approx(scores, rel=1e-5)
        assert cv["scores"][name] == pytest.approx(
            {"mean": scores.mean(), "spread": scores.std(ddof=1)}, abs=1e-4
        )


@pytest.mark.parametrize("kind", ["binary", "regression"])
def test_importance_agrees_with_permutation_importance(people, kind):
    x, y = people
    estimator = estimator_for(kind).fit(x, y[kind])
    model = sprat.train(x.assign(y=y[kind]), **SETTINGS)
    repeats = 30
    ours = model.evaluate(x.assign(y=y[kind]), importance=True, repeats=repeats)["importance"]
    theirs = inspection.permutation_importance(
        estimator, x, y[kind], scoring=SCORERS[kind], n_repeats=repeats, random_state=0
    )
    assert (ours["rows"], ours["repeats"]) == (len(x), repeats)
    assert sorted(column["name"] for column in ours["columns"]) == sorted(x)
    for column in ours["columns"]:
        assert column["mean"] == column["scores"][ours["metric"]]["mean"]
        for name in SCORERS[kind]:
            score = column["scores"][name]
            draws = theirs[name].importances[list(x).index(column["name"])]
            # The shuffles differ, so the means agree to within their standard error.
            assert abs(score["mean"] - draws.mean()) <= 4 * draws.std() * np.sqrt(2 / repeats)
            assert 0.5 * draws.std() <= score["spread"] <= 2 * draws.std()


def cells_below(heading, page):
    table = page[page.index(heading) :].split("</table>")[0]
    rows = [re.findall(r"<td[^>]*>(.*?)</td>", row) for row in table.split("<tr>")]
    return [[html.unescape(cell) for cell in row] for row in rows if row]


def numbers_below(heading, page, first=0):
    rows = cells_below(heading, page)
    return np.array([[float(cell.rstrip("%")) for cell in row[first:]] for row in rows])


@pytest.mark.parametrize("kind", ["binary", "classes"])
def test_the_page_has_scikit_learns_confusion_and_calibration(people, kind, tmp_path):
    y = people[1][kind]
    frame = people[0].assign(y=y)
    model = sprat.train(frame, **SETTINGS)
    assert model.evaluate(frame, report=tmp_path / "page.html") == model.evaluate(frame)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")

    predicted, chances = model.predict(frame), model.predict_proba(frame)
    np.testing.assert_array_equal(
        numbers_below("<h2>Confusion", page), metrics.confusion_matrix(y, predicted)
    )
    precision, recall, *_ = metrics.precision_recall_fscore_support(y, predicted)
    np.testing.assert_allclose(
        numbers_below("<h3>By label", page, 3), 100 * np.c_[recall, precision], atol=0.051
    )
    judged = (y == "yes", chances[:, 1]) if kind == "binary" else (y == predicted, chances.max(1))
    observed, expected = calibration.calibration_curve(*judged, n_bins=10)
    np.testing.assert_allclose(
        numbers_below("<h2>Calibration", page)[:, :2], 100 * np.c_[expected, observed], atol=0.051
    )


def test_options_that_need_importance_say_so(people, brief):
    frame = people[0].assign(y=people[1]["binary"])
    model = sprat.train(frame, **brief)
    with pytest.raises(sprat.Error, match="importance"):
        model.evaluate(frame, repeats=3)
    with pytest.raises(sprat.Error, match="must be from 1 to"):
        model.evaluate(frame, importance=True, repeats=0)


@pytest.mark.parametrize("kind", ["binary", "regression"])
def test_an_estimator_splits_as_train_does(people, kind):
    x, y = people[0].assign(shop=np.arange(400) % 23, day=np.arange(400) // 7), people[1][kind]
    splits = {"cv": 3, "group_column": "shop", "time_column": "day"}
    model = sprat.train(x.assign(y=y), **splits, **SETTINGS)
    estimator = estimator_for(kind).set_params(**splits | {"group_column": 6}).fit(x, y)
    assert estimator.model_.report["cv"]["folds"] == model.report["cv"]["folds"]
    np.testing.assert_array_equal(estimator.predict(x), model.predict(x))
    with pytest.raises(TypeError, match="`group_column` names a column of X"):
        estimator.set_params(group_column=x["shop"]).fit(x, y)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_page_that_cannot_be_written_does_not_cost_the_scores(people, brief):
    frame = people[0].assign(y=people[1]["binary"])
    model = sprat.train(frame, **brief)
    with pytest.warns(sprat.SpratWarning, match="/dev/full") as caught:
        assert model.evaluate(frame, report="/dev/full") == model.evaluate(frame)
    assert caught[0].message.code == "not_written"

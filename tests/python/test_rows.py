"""Which rows and columns of a frame are used, and what a model says of new ones."""

import numpy as np
import pandas as pd
import pytest

import sprat

BRIEF = {"epochs": 1, "members": 1, "hidden": (4,)}

pytestmark = pytest.mark.filterwarnings("ignore:.*(learned next to nothing|gives the target away)")


@pytest.fixture
def shops():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "area": np.repeat(["north", "south", "west"], 20),
            "open": random.random(60) < 0.5,
            "staff": random.integers(1, 40, 60),
            "sales": random.uniform(100, 900, 60).round(2),
        }
    )


def test_the_totals_of_a_frame_are_no_examples(shops):
    parts = []
    for area, part in shops.groupby("area"):
        sums = {name: [part[name].sum()] for name in ("staff", "sales")}
        parts += [part, pd.DataFrame({"area": [f"{area} total"], "open": [False], **sums})]
    report = pd.concat(parts, ignore_index=True)
    with pytest.warns(sprat.SpratWarning, match=r"row 20 \(from 0\) and 2 later rows"):
        model = sprat.train(report, **BRIEF)
    assert model.predict(shops).tolist() == sprat.train(shops, **BRIEF).predict(shops).tolist()
    with pytest.warns(sprat.SpratWarning):
        assert len(model.predict(report)) == 63
    report.loc[50, "sales"] = np.nan
    with pytest.warns(sprat.SpratWarning) as caught:
        model.evaluate(report)
    assert any("row 50 (from 0): left out" in str(each.message) for each in caught)


def test_an_estimator_predicts_y_whatever_the_columns_of_x_are_called(shops):
    X = shops[["staff"]].rename(columns={"staff": "label"})
    assert sprat.Regressor(**BRIEF).fit(X, shops["sales"]).model_.target == "sales"


def test_a_class_without_weight_is_none_of_an_estimator(shops):
    weights = (shops["area"] != "south").to_numpy(float)
    fitted = sprat.Classifier(**BRIEF).fit(shops[["sales"]], shops["area"], weights)
    assert fitted.classes_.tolist() == ["north", "west"]
    assert fitted.predict_proba(shops[["sales"]]).shape == (60, 2)


def test_drift_is_a_warning(shops):
    model = sprat.train(shops, **BRIEF)
    with pytest.warns(sprat.SpratWarning, match='"staff"') as caught:
        model.predict(shops.assign(staff=shops["staff"] * 1000).rename(columns=str.upper))
    assert [each.message.code for each in caught] == ["input_drift"]


def test_times_keep_their_own_offsets_around_totals(shops):
    """Summer time starts in the second area."""
    shops["at"] = pd.date_range("2024-03-01 09:00", periods=60, freq="D", tz="Europe/Rome")
    shops = shops[["area", "at", "staff", "sales"]]
    parts = []
    for area, part in shops.groupby("area"):
        sums = {name: part[name].sum() for name in ("staff", "sales")}
        parts += [part, part.tail(1).assign(area=f"{area} total", **sums)]
    with pytest.warns(sprat.SpratWarning, match="skipped as totals"):
        model = sprat.train(pd.concat(parts, ignore_index=True), **BRIEF)
    np.testing.assert_array_equal(model.predict(shops), sprat.train(shops, **BRIEF).predict(shops))

import numpy as np
import pandas as pd
import pytest

import sprat

pytestmark = pytest.mark.filterwarnings("ignore::sprat.SpratWarning")


def contributions(model, data):
    """They are checked to add up."""
    table = pd.DataFrame(model.predict_table(data, explain=True))
    own = table.filter(like="contribution_").rename(columns=lambda name: name.partition("_")[2])
    assert list(own) == model.features
    if model.task == "regression":
        explained = table["prediction"]
    elif len(model.labels) == 2:
        explained = table[f"probability_{model.summary()['positive']}"]
    else:
        explained = table.filter(like="probability_").max(axis=1)
    np.testing.assert_allclose(table["base"] + own.sum(axis=1), explained, rtol=1e-9, atol=1e-9)
    return table["base"], own


def test_a_sum_is_taken_apart_into_its_terms():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.uniform(-2, 2, (6000, 3)), columns=["line", "bowl", "noise"])
    frame["shop"] = random.choice(["a", "b", "c"], len(frame), p=[0.7, 0.2, 0.1])
    frame["note"] = [" ".join(random.choice(["late", *"pqrstuvw"], 4)) for _ in range(len(frame))]
    terms = pd.DataFrame(
        {
            "line": 3 * frame["line"],
            "bowl": frame["bowl"] ** 2,
            "shop": 4.0 * (frame["shop"] == "c"),
        }
    ).assign(note=2.0 * frame["note"].str.contains("late"))
    frame["y"] = 1e6 + terms.sum(axis=1) + 0.1 * random.normal(size=len(frame))
    base, own = contributions(sprat.train(frame, "y", text=["note"]), frame)
    assert base.to_numpy() == pytest.approx(frame["y"].mean(), abs=0.3)
    for name, term in terms.items():
        assert (own[name] - (term - term.mean())).abs().mean() < 0.15 * term.std()
    assert own["noise"].abs().mean() < 0.01 * own["line"].abs().mean()


def test_a_product_is_shared_equally():
    random = np.random.default_rng(0)
    X = random.uniform(-1, 1, (5000, 2))
    regressor = sprat.Regressor().fit(X, X[:, 0] * X[:, 1])
    _, own = regressor.explain(X)
    assert np.abs(own - X.prod(axis=1)[:, None] / 2).mean() < 0.03


@pytest.mark.parametrize("activation", ["relu", "silu", "sigmoid"])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("hidden", [(), (70,), (24, 130)])
def test_they_are_the_gradients_along_the_path(hidden, classes, activation):
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 3)).astype(np.float32)
    y = np.digitize(X[:, 0] + X[:, 1] * X[:, 2], [0, 1][: classes - 1])
    classifier = sprat.Classifier(plain=True, hidden=hidden, activation=activation, epochs=30).fit(
        X, y
    )
    base, own = classifier.explain(X[:5])
    start = X.mean(axis=0)
    for row, row_base, found in zip(X[:5], base, own, strict=True):
        label = 1 if classes == 2 else classifier.predict(row[None])[0]
        path = start + np.linspace(0.005, 0.995, 100)[:, None] * (row - start)

        def chance(points, label=label):
            return classifier.predict_proba(points)[:, label]

        slopes = [
            (chance(path + step) - chance(path - step)).mean() / 0.02 for step in np.eye(3) / 100
        ]
        assert row_base == pytest.approx(chance(start[None])[0], abs=1e-5)
        assert found == pytest.approx(slopes * (row - start), abs=0.03)


@pytest.mark.parametrize("target", ["regression", "binary", "classes"])
@pytest.mark.parametrize(
    "learn", [sprat.train, lambda *given, **more: sprat.tune(*given, trials=3, **more)]
)
def test_they_add_up_for_any_row(people, strangers, target, learn):
    model = learn(people[0].assign(y=people[1][target]), "y", epochs=5, members=3)
    _, together = contributions(model, strangers)
    _, alone = contributions(model, strangers[20:21])
    assert (alone.to_numpy() == together[20:21].to_numpy()).all()


def test_a_trend_and_an_exposure_get_their_parts():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.uniform(0, 10, 3000), "other": random.normal(size=3000)})
    model = sprat.train(frame.assign(y=5 * frame["x"] + frame["other"]), "y")
    _, own = contributions(model, {"x": [5, 20], "other": [0, 0]})
    assert own["x"].tolist() == pytest.approx([0, 75], abs=5)
    assert own["other"].abs().max() < 0.5

    frame["years"] = random.uniform(1, 9, 3000)
    model = sprat.train(frame.assign(y=random.poisson(3 * frame["years"])), "y", exposure="years")
    base, own = contributions(model, frame)
    assert own["years"].to_numpy() == pytest.approx(base * (frame["years"] - 1), abs=1e-4)


@pytest.mark.parametrize(
    "name", ["v1-binary", "v1-plain", "v2-classes", "v2-regression", "v3-regression"]
)
def test_a_stored_model_is_explained_from_a_typical_row(root, name):
    model = sprat.load(root / f"tests/data/models/{name}.sprat")
    _, own = contributions(model, root / "tests/data/models/rows.csv")
    assert (own.std() > 0).all()


def test_an_estimator_has_a_column_for_each_of_its_own(people, brief):
    frame, targets = people
    base, own = (
        sprat.Regressor(ignore=["income"], **brief).fit(frame, targets["regression"]).explain(frame)
    )
    assert (base.shape, own.shape) == ((400,), frame.shape)
    assert list(frame.columns[~own.any(axis=0)]) == ["income"]


def test_the_effects_and_the_page_show_what_each_value_adds(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"x": random.normal(size=3000), "<b>": random.choice(["<i>", "plain"], 3000)}
    )
    frame["y"] = 2 * frame["x"] + (frame["<b>"] == "<i>") + random.logistic(size=3000) > 2
    scores = sprat.train(frame, "y").evaluate(frame, explain=True, report=tmp_path / "page.html")
    number, category = scores["effects"]
    assert (number["column"], category["column"]) == ("x", "<b>")
    assert number["points"][0]["contribution"] < 0 < number["points"][-1]["contribution"]
    by_level = {point["value"]: point["contribution"] for point in category["points"]}
    assert by_level["plain"] < 0 < by_level["<i>"]
    page = (tmp_path / "page.html").read_text()
    assert "Precision and recall" in page
    assert "What &quot;&lt;b&gt;&quot; adds" in page
    assert "<i>" not in page

import numpy as np
import pandas as pd
import pytest

import sprat

ROWS = 5000


def inside(model, frame, share=0.9):
    table = model.predict_table(frame, interval=share)
    assert ((table["lower"] <= table["prediction"]) & (table["prediction"] <= table["upper"])).all()
    return (table["lower"] <= frame["y"]) & (frame["y"] <= table["upper"])


def noisy(noise, rows=2 * ROWS, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 4)), columns=list("abcd"))
    frame["shop"] = random.choice(list("pqrst"), rows)
    frame["code"] = random.integers(0, 50, rows)
    scale = noise(frame)
    frame["code"] = "k" + frame["code"].astype(str)
    return frame.assign(
        y=2 * frame["a"] + np.sin(2 * frame["b"]) + scale * random.normal(size=rows)
    ), scale


@pytest.mark.parametrize(
    "noise",
    [
        lambda frame: 0.1 + frame["c"].abs(),
        lambda frame: np.exp(0.5 * frame["a"] + 0.5 * frame["d"]),
        lambda frame: 0.5 + 2.5 * (frame["shop"] == "r"),
        lambda frame: 0.3 + 2.7 * (frame["code"] % 5 == 0),
    ],
    ids=["one input", "two inputs", "a category", "many levels"],
)
def test_intervals_are_wider_where_the_noise_is(noise):
    frame, scale = noisy(noise)
    model = sprat.train(frame[:ROWS], "y")
    new, scale = frame[ROWS:], scale[ROWS:]
    covered = inside(model, new)
    assert 0.87 < covered.mean() < 0.93
    assert covered[scale >= scale.quantile(0.85)].mean() > 0.82
    assert covered[scale <= scale.quantile(0.2)].mean() < 0.98
    assert model.evaluate(new, interval=0.9)["coverage"] == pytest.approx(covered.mean())
    for share in (0.5, 0.99):
        assert inside(model, new, share).mean() == pytest.approx(share, abs=(1 - share) ** 0.5 / 12)


@pytest.mark.parametrize("learn", [sprat.train, sprat.tune])
@pytest.mark.parametrize(("rows", "memory"), [(ROWS, None), (90000, "6M")])
def test_intervals_hold_for_a_search_and_for_a_stream(learn, rows, memory):
    frame, _ = noisy(lambda frame: 0.1 + frame["c"].abs(), rows + ROWS)
    search = {"trials": 2, "members": 2, "epochs": 3, "hidden": 16} if learn is sprat.tune else {}
    assert (
        0.87 < inside(learn(frame[:rows], "y", memory=memory, **search), frame[rows:]).mean() < 0.93
    )


@pytest.mark.parametrize(("rows", "memory"), [(ROWS, None), (90000, "4M")])
def test_intervals_grow_with_the_exposure(rows, memory):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"x": random.normal(size=rows + ROWS), "years": np.exp(random.uniform(2, 7, rows + ROWS))}
    )
    frame["y"] = random.poisson(frame["years"] * np.exp(0.3 * frame["x"]))
    model = sprat.train(frame[:rows], "y", exposure="years", memory=memory)
    covered, short = inside(model, frame[rows:]), frame["years"][rows:] < 50
    assert 0.85 < covered[short].mean() < 0.95
    assert 0.85 < covered[~short].mean() < 0.95


@pytest.mark.parametrize("loss", ["auto", "log", "quantile:0.98"])
def test_intervals_follow_a_skewed_target(loss):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=2 * ROWS)})
    frame["y"] = np.exp(frame["x"] + 0.7 * random.normal(size=2 * ROWS))
    model = sprat.train(frame[:ROWS], "y", loss=loss)
    assert inside(model, frame[ROWS:]).mean() == pytest.approx(
        0.9, abs=0.06 if ":" in loss else 0.03
    )
    assert model.predict(frame, interval=0.99)["lower"].min() >= 0


def test_an_estimator_gives_both_ends():
    frame, _ = noisy(lambda _: 1, 500)
    X = frame.drop(columns="y")
    regressor = sprat.Regressor().fit(X, frame["y"])
    table = regressor.model_.predict_table(X, interval=0.8)
    assert (regressor.predict_interval(X, 0.8) == np.c_[table["lower"], table["upper"]]).all()


def test_a_model_that_cannot_give_an_interval_says_what_to_do(root, people, brief):
    frame, targets = people
    few = sprat.train(frame.assign(y=targets["regression"]), "y", **brief)
    with pytest.raises(sprat.Error, match=r"errors of 199 held-out rows, and the model has 80"):
        few.predict(frame, interval=0.99)
    with pytest.raises(sprat.Error, match="below 1"):
        few.predict(frame, interval=90)
    with pytest.raises(sprat.Error, match="probabilities say how sure"):
        sprat.train(frame.assign(y=targets["binary"]), "y", **brief).predict(frame, interval=0.9)
    for name in ("v1-regression", "v2-regression"):
        with pytest.raises(sprat.Error, match="Train it again") as caught:
            sprat.load(root / f"tests/data/models/{name}.sprat").predict(frame, interval=0.9)
        assert caught.value.code == "no_intervals"

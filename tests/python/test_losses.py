"""What each loss estimates, which one is chosen, and exposures."""

import numpy as np
import pandas as pd
import pytest

import sprat as package

pytestmark = pytest.mark.filterwarnings("ignore::sprat.SpratWarning")

ROWS = 4000
GROUPS = pd.DataFrame({"group": ["a", "b"]})


def table(draw, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=ROWS)
    return pd.DataFrame({"x": x, "y": draw(random, x)})


def chosen(model):
    return next(
        (note.split()[1].rstrip(":") for note in model.report["notes"] if note.startswith("loss")),
        None,
    )


@pytest.mark.parametrize(
    ("loss", "statistic"),
    [
        ("squared", np.mean),
        ("poisson", np.mean),
        ("gamma", np.mean),
        ("tweedie", np.mean),
        ("tweedie:1.2", np.mean),
        ("absolute", np.median),
        ("quantile:0.9", lambda y: np.quantile(y, 0.9)),
        ("log", lambda y: np.exp(np.log(y).mean())),
    ],
)
def test_each_loss_estimates_its_own_statistic(loss, statistic):
    random = np.random.default_rng(0)
    group = random.choice(["a", "b"], ROWS)
    frame = pd.DataFrame(
        {"group": group, "y": random.exponential(np.where(group == "a", 300, 900))}
    )
    expected = frame.groupby("group")["y"].agg(lambda y: statistic(y.to_numpy()))
    # One seed's estimate of a high quantile can be a tenth off.
    found = [package.train(frame, loss=loss, seed=seed).predict(GROUPS) for seed in range(5)]
    np.testing.assert_allclose(np.median(found, axis=0), expected, rtol=0.07)


@pytest.mark.parametrize("loss", ["absolute", "huber"])
def test_wild_targets_do_not_move_a_robust_loss(loss):
    frame = table(lambda random, x: 3 * x + 1e7 * (random.random(ROWS) < 0.02))
    rows = np.linspace(-1.5, 1.5, 7)
    np.testing.assert_allclose(
        package.train(frame, loss=loss).predict({"x": rows}), 3 * rows, atol=0.2
    )


@pytest.mark.parametrize(
    ("loss", "draw"),
    [
        ("gamma", lambda random, x: np.exp(6 + 2 * x + random.normal(0, 0.2, ROWS))),
        ("poisson", lambda random, x: random.poisson(np.exp(x))),
        (
            "tweedie",
            lambda random, x: (random.random(ROWS) < 0.3) * random.gamma(2, 300 * np.exp(x / 2)),
        ),
    ],
)
def test_auto_says_what_it_chose_and_its_totals_add_up(loss, draw):
    frame = table(draw)
    model = package.train(frame)
    assert chosen(model) == loss
    assert model.predict(frame).sum() == pytest.approx(frame["y"].sum(), rel=0.06)
    assert model.predict({"x": [-1e9, -30, -6, 6, 1e9]}).min() >= 0


@pytest.mark.parametrize(
    "draw",
    [lambda random, x: x + random.normal(size=ROWS), lambda random, x: np.round(5 + x).clip(0, 10)],
)
def test_auto_keeps_squared_error_for_an_ordinary_target(draw, brief):
    assert chosen(package.train(table(draw), task="regression", **brief)) is None


def policies(seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"group": random.choice(["a", "b"], ROWS), "years": random.uniform(0, 3, ROWS)}
    )
    frame.loc[:9, "years"] = 0
    frame["claims"] = random.poisson(frame["years"] * np.where(frame["group"] == "a", 0.3, 0.9))
    return frame


@pytest.mark.parametrize(
    "options", [{}, {"loss": "tweedie"}, {"plain": True, "epochs": 10}, {"cv": 2}], ids=str
)
def test_a_prediction_is_in_proportion_to_the_exposure(options):
    model = package.train(policies(), exposure="years", **options)
    one = model.predict(GROUPS.assign(years=1))
    np.testing.assert_allclose(one, [0.3, 0.9], rtol=0.15)
    for years in (0, 0.25, 1000):
        np.testing.assert_allclose(model.predict(GROUPS.assign(years=years)), years * one)


@pytest.mark.parametrize("years", [-1, np.nan])
def test_an_exposure_that_is_negative_or_missing_is_refused(years, brief):
    frame = policies()
    model = package.train(frame, exposure="years", **brief)
    frame.loc[20, "years"] = years
    for use in (model.predict, lambda rows: package.train(rows, exposure="years")):
        with pytest.raises(package.Error, match=r"row 20 .*the exposure in column"):
            use(frame)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"claims": -1}, {"loss": "poisson"}, r"row 0 .*is -1, but the poisson loss"),
        ({"claims": -1}, {"loss": "log"}, r"row 0 .*is -1, but the log loss"),
        ({}, {"loss": "gamma"}, "allows zeros"),
        ({"claims": 2}, {"exposure": "years"}, "is 0, but the target is 2"),
        ({}, {"loss": "quantile:1"}, "is no loss"),
        ({}, {"loss": "softmax"}, "is no loss"),
        ({}, {"loss": "absolute", "exposure": "years"}, "poisson or tweedie"),
        ({}, {"loss": "poisson", "task": "classification"}, "is for regression"),
    ],
)
def test_what_a_loss_cannot_take(change, options, message):
    frame = policies()
    for column, value in change.items():
        frame.loc[0, column] = value
    with pytest.raises(package.Error, match=message):
        package.train(frame, **options)

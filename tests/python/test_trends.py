"""What a regression predicts past its training rows."""

import numpy as np
import pytest

import sprat as package

pytestmark = pytest.mark.filterwarnings("ignore::sprat.SpratWarning")


def fitted(curve, seed, noise=1.0, **options):
    random = np.random.default_rng(seed)
    x, other = random.uniform(0, 100, (2, 800))
    y = curve(x) + np.sin(other / 10) + random.normal(0, noise, 800)
    model = package.train({"x": x, "other": other, "y": y}, **options)
    return lambda *at: model.predict({"x": np.array(at, float), "other": np.zeros(len(at))})


@pytest.mark.parametrize("seed", range(3))
def test_a_line_goes_on_at_both_ends(seed):
    np.testing.assert_allclose(fitted(lambda x: 2 * x - 80, seed)(-40, 150), [-160, 220], rtol=0.04)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "curve",
    [
        lambda x: 40 * np.tanh(x / 15),
        lambda x: np.minimum(x, 60),
        lambda x: 30.0 * (x > 50),
        np.zeros_like,
    ],
    ids=["saturating", "capped", "step", "flat"],
)
def test_a_curve_that_has_levelled_off_stays_level(curve, seed):
    np.testing.assert_allclose(fitted(curve, seed)(130, 300), curve(np.full(2, 100.0)), atol=1.5)


def test_a_line_goes_on_with_its_last_slope():
    assert fitted(lambda x: np.abs(x - 50), 0)(130)[0] == pytest.approx(80, rel=0.06)


def test_a_trend_stops_at_zero_and_at_a_distance():
    below, far, wild = fitted(lambda x: 10 + x, 0)(-100, 400, 1e12)
    assert below == 0
    assert wild == pytest.approx(far, rel=0.01)


@pytest.mark.parametrize("days", [200, 550, 1500])
@pytest.mark.parametrize("options", [{}, {"time_column": "day"}], ids=str)
def test_a_date_goes_on_with_its_weekdays(days, options):
    def sales(day):
        return 100 + 300 * day / days + 20 * (day % 7 == 2)

    def rows(day):
        return {"day": np.datetime64("2020-01-01") + day}

    past, future = np.arange(days), np.arange(days, days * 13 // 10)
    noise = np.random.default_rng(0).normal(0, 3, days)
    model = package.train(rows(past) | {"y": sales(past) + noise}, **options)
    # To stay level would be wrong by 45 on average.
    assert np.abs(model.predict(rows(future)) - sales(future)).mean() < 15


def test_a_season_is_no_trend():
    day = np.arange(3 * 365 + 40)
    y = 100 + 30 * np.sin(2 * np.pi * day / 365.25) + np.random.default_rng(0).normal(size=len(day))
    dates = np.datetime64("2020-01-01") + day
    model = package.train({"day": dates, "y": y})
    assert np.abs(model.predict({"day": dates + 4 * 365 + 1}) - y).mean() < 6


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("spread", ["even", "long-tailed"])
def test_a_logarithm_does_not_make_a_line_explode(spread, seed):
    random = np.random.default_rng(seed)
    x = random.uniform(1, 30, 2000) if spread == "even" else random.lognormal(0, 1.5, 2000)
    model = package.train({"x": x, "y": 100 * x * random.gamma(10, 0.1, 2000)}, loss="gamma")
    share = model.predict({"x": [2 * x.max()]})[0] / (200 * x.max())
    assert (0.8 if spread == "even" else 0.05) < share < 1.4


@pytest.mark.parametrize("options", [{}, {"time_column": "date"}], ids=str)
def test_columns_that_say_the_same_share_one_trend(options):
    def rows(day):
        return {
            "date": np.datetime64("2015-01-01") + day,
            "year": 2015 + day // 365,
            "day": day / 2,
        }

    past = np.arange(2200)
    y = 100 + past / 10 + np.random.default_rng(0).normal(0, 3, 2200)
    model = package.train(rows(past) | {"y": y}, **options)
    assert model.predict(rows(np.array([3400])))[0] == pytest.approx(440, rel=0.05)
    assert any(note.startswith("trends") for note in model.report["notes"])

"""`sprat.tune`, and Ctrl-C in Python."""

import contextlib
import io
import pickle

import numpy as np
import pytest

import sprat as package

pytestmark = pytest.mark.filterwarnings("ignore::sprat.SpratWarning")


def without_times(leaderboard):
    return [trial | {"seconds": 0} for trial in leaderboard]


def test_keywords_tune_what_the_flags_do(sprat, hires):
    report = sprat.json("tune", hires, "--trials", 5, "--epochs", 1, "--knots", 8, "--members", 6)
    model = package.tune(hires, trials=5, epochs=1, knots=8, members=6, threads=1)
    model.save(sprat.folder / "python.sprat")
    saved = (sprat.folder / name for name in ("python.sprat", "model.sprat"))
    assert next(saved).read_bytes() == next(saved).read_bytes()
    assert set(model.report) == set(report) - {"model"} | {"notes"}
    for key in ("trials", "best", "validation_loss"):
        assert model.report[key] == report[key]
    assert without_times(model.report["leaderboard"]) == without_times(report["leaderboard"])


def test_a_frame_is_tuned_and_its_best_options_are_accepted(people, strangers, tmp_path):
    X, y = people[0], people[1]["regression"]
    page = tmp_path / "r.html"
    model = package.tune(X.assign(y=y), "y", trials=4, epochs=20, knots=8, members=4, report=page)
    assert model.report["validation_loss"] < model.report["constant_loss"]
    assert "Leaderboard" in page.read_text()
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copy.predict(strangers), model.predict(strangers))

    best = model.report["best"]
    alone = package.train(X.assign(y=y), members=1, **best)
    assert alone.summary()["widths"][1:-1] == best["hidden"]
    estimator = package.Regressor(members=1, **best).fit(X, y)
    np.testing.assert_array_equal(estimator.predict(strangers), alone.predict(strangers))


@pytest.mark.parametrize(
    ("keywords", "kind", "message"),
    [
        ({"trials": 0}, package.Error, "`trials` must be from 1"),
        ({"trials": 2.5}, TypeError, "`trials` takes a whole number"),
        ({"plain": True}, TypeError, r"tune\(\) got an unexpected keyword argument 'plain'"),
        ({"ray": "auto"}, TypeError, "unexpected keyword argument 'ray'"),
        ({"ray_address": "local"}, package.Error, "`ray_address` takes the address of a cluster"),
    ],
)
def test_bad_options(keywords, kind, message, numbers):
    with pytest.raises(kind, match=message):
        package.tune(numbers, **keywords)


def test_train_takes_no_option_of_a_search(numbers):
    with pytest.raises(TypeError, match="unexpected keyword argument 'trials'"):
        package.train(numbers, trials=3)


def interrupted_at(word, function, *arguments, **keywords):
    """The exception, when a user presses Ctrl-C on seeing `word` in the terminal."""

    class Screen(io.StringIO):
        def isatty(self):
            return True

        def write(self, text):
            if word in text:
                raise KeyboardInterrupt

    with contextlib.redirect_stderr(Screen()), pytest.raises(KeyboardInterrupt) as caught:
        function(*arguments, verbose=True, **keywords)
    return caught.value


def test_ctrl_c_carries_the_best_model_so_far(hires, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    tuned = interrupted_at("  best ", package.tune, hires, epochs=3, time_limit=3600).model
    trained = interrupted_at(" rows/s ", package.train, hires, plain=True, epochs=10**9).model
    for model in (tuned, trained):
        assert model.report["interrupted"]
        assert np.isfinite(model.predict_proba(hires)).all()
    assert tuned.evaluate(hires)["log_loss"] < tuned.report["constant_loss"]


@pytest.mark.parametrize("function", [package.train, package.tune])
def test_an_early_ctrl_c_carries_none(function, hires):
    assert interrupted_at("inputs ", function, hires).model is None

    class Slow(io.StringIO):
        def read(self):
            raise KeyboardInterrupt

    assert interrupted_at("inputs ", function, Slow()).model is None


@pytest.mark.parametrize("kind", [package.Classifier, package.Regressor])
def test_an_estimator_that_is_interrupted_while_it_takes_its_table_carries_none(kind):
    class Slow:
        def __array__(self, *_, **__):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        kind().fit(Slow(), [0, 1])
    assert caught.value.model is None


def test_an_estimator_resumes_to_the_model_of_an_unbroken_fit(people, tmp_path):
    X, y = people[0][["age", "city"]], people[1]["binary"]
    path = tmp_path / "run.ckpt"
    estimator = package.Classifier(epochs=3, hidden=8, members=2)
    expected = estimator.fit(X, y).predict_proba(X)
    estimator.set_params(checkpoint=path, checkpoint_every=0, resume=path).fit(X, y)
    estimator.fit(X, y)
    assert any(note.startswith("resume") for note in estimator.model_.report["notes"])
    np.testing.assert_array_equal(estimator.predict_proba(X), expected)
    with pytest.raises(package.Error, match="another run: `lr`"):
        estimator.set_params(lr=0.5).fit(X, y)

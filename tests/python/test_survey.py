"""Crosses and screening: what they gain, and that they flatter no score."""

import numpy as np
import pandas as pd
import pytest

import sprat as package

pytestmark = pytest.mark.filterwarnings("ignore::sprat.SpratWarning")


def has_note(model, topic):
    return any(note.startswith(topic) for note in model.report["notes"])


def error(model, frame):
    return np.sqrt(np.mean((model.predict(frame) - frame["y"]) ** 2))


def test_a_number_that_is_really_a_code_gets_fine_bins():
    random = np.random.default_rng(0)
    code = random.integers(0, 500, 9000)
    frame = pd.DataFrame(
        {"area": code, "y": random.normal(size=500)[code] + random.normal(0, 0.3, 9000)}
    )
    assert error(package.train(frame[:8000]), frame[8000:]) < 0.4


def test_a_pair_of_categories_gets_a_vector():
    random = np.random.default_rng(0)
    shop, item = random.integers(0, 40, (2, 16000))
    y = random.normal(size=(40, 40))[shop, item] + random.normal(0, 0.3, 16000)
    frame = pd.DataFrame({"shop": shop, "item": item, "y": y})
    model = package.train(frame[:15000], categorical=["shop", "item"])
    assert has_note(model, "crosses")
    assert error(model, frame[15000:]) < 0.42


def test_a_smooth_table_gets_no_crosses(brief):
    x = np.random.default_rng(0).normal(size=(5000, 4))
    frame = {"a": x[:, 0], "b": x[:, 1], "c": x[:, 2], "y": x[:, 0] - x[:, 1] + x[:, 3]}
    assert not has_note(package.train(frame, **brief), "crosses")


def test_a_groups_own_rows_do_not_vouch_for_a_cross(brief):
    random = np.random.default_rng(0)
    patient = random.integers(0, 400, 6000)
    frame = pd.DataFrame({"patient": patient, "height": random.random(400)[patient]})
    frame["y"] = random.normal(size=400)[patient] + random.normal(0, 0.3, 6000)
    assert has_note(package.train(frame, ignore="patient", **brief), "crosses")
    model = package.train(frame, group_column="patient", **brief)
    assert not has_note(model, "crosses")


def test_no_cross_is_made_of_the_time_column(brief):
    random = np.random.default_rng(0)
    day = np.sort(random.integers(0, 400, 6000))
    frame = {"day": day, "y": random.normal(size=400)[day] + random.normal(0, 0.3, 6000)}
    assert has_note(package.train(frame, **brief), "crosses")
    assert not has_note(package.train(frame, time_column="day", **brief), "crosses")


def genes(rows, seed):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 3000))).add_prefix("g")


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_two_columns_among_thousands(task):
    def labelled(frame):
        y = frame["g7"] + frame["g2900"]
        return frame.assign(y=y if task == "regression" else y > 0)

    model = package.train(labelled(genes(200, 0)))
    scores = model.evaluate(labelled(genes(300, 1)))
    assert has_note(model, "screened")
    assert scores["rmse" if task == "regression" else "log_loss"] < 0.24


@pytest.mark.parametrize("seed", range(3))
def test_screening_does_not_flatter_noise(seed):
    report = package.train(genes(120, seed).assign(y=np.arange(120) % 2), cv=3).report
    assert report["validation"]["model"] > 0.64
    assert report["cv"]["scores"]["log_loss"]["mean"] > 0.66


def test_more_effort_is_more_work(people):
    frame = people[0].assign(y=people[1]["regression"])
    reports = [
        package.train(frame, effort=effort).report for effort in ("quick", "normal", "thorough")
    ]
    quick, normal, thorough = (report["steps"] * report["members"] for report in reports)
    assert 2 * quick < normal < thorough / 2


def test_screening_does_not_flatter_groups():
    scores = []
    for seed in range(3):
        patient = np.arange(200) // 5
        frame = genes(40, seed).iloc[patient].reset_index(drop=True) + genes(200, 9) / 10
        model = package.train(frame.assign(patient=patient, y=patient % 2), group_column="patient")
        scores.append(model.report["validation"]["model"])
    assert np.mean(scores) > 0.62


def test_screening_finds_a_category_that_marks_any_class_and_heeds_keep():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.choice(["AA", "AB"], (150, 400))).add_prefix("s")
    frame["y"] = np.where(frame["s7"] == "AB", "b", random.choice(["a", "c"], 150))
    frame["age"] = random.random(150)
    model = package.train(frame, target="y", keep="age")
    assert model.report["validation"]["model"] < 0.5
    young, old = (model.predict_proba(frame.assign(age=age)) for age in (0.0, 1.0))
    assert not np.array_equal(young, old)

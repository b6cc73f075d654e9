"""train, load, Model, read_csv and devices."""

import inspect
import io
import os
import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import sprat as package
from sprat._devices import Device
from sprat._errors import in_python
from sprat._options import TrainOptions, TuneOptions

pytestmark = pytest.mark.filterwarnings("ignore:.*learned next to nothing", "ignore:left out")


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("--members 2 --epochs 2 --seed 3", {"members": 2, "epochs": 2, "seed": np.int64(3)}),
        (
            "--plain --hidden 6,4 --activation tanh --optimizer sgd --lr 1e-7 --momentum 0.5 "
            "--weight-decay 0.1 --dropout 0.2 --schedule cosine --batch-size 9 --epochs 2 "
            "--no-shuffle --class-weights 0=2 --positive 0 --ignore 1,2 --categorical 6",
            {"plain": True, "hidden": [6, 4], "activation": "tanh", "optimizer": "sgd", "lr": 1e-7}
            | {"momentum": 0.5, "weight_decay": 0.1, "dropout": 0.2, "schedule": "cosine"}
            | {"batch_size": 9, "epochs": 2, "shuffle": False, "class_weights": {0: 2}}
            | {"positive": 0, "ignore": (1, 2), "categorical": 6},
        ),
        (
            "--target 2 --task regression --weight-column 6 --skip-lines 3 --missing x --epochs 1",
            {"target": 2, "task": "regression", "weight_column": 6, "skip_lines": 3}
            | {"missing": "x", "epochs": 1, "memory": "1G", "time_limit": 3600, "device": "cpu"},
        ),
    ],
)
def test_keywords_train_what_the_flags_do(flags, keywords, sprat, numbers):
    report = sprat.json("train", numbers, *flags.split())
    model = package.train(numbers, **keywords)
    model.save(sprat.folder / "python.sprat")
    saved = (sprat.folder / name for name in ("python.sprat", "model.sprat"))
    assert next(saved).read_bytes() == next(saved).read_bytes()
    for key in ("rows", "steps", "final_loss", "validation"):
        assert model.report[key] == report[key]


def test_each_flag_has_a_keyword(sprat):
    def keywords_of(command):
        flags = re.findall(r"^  (?:-\w,)?--(?:no-)?([a-z-]+)", sprat(command, "-h").stdout, re.M)
        own = set(flags) - {"help", "output", "json", "quiet", "with"}
        return {"ray_address" if flag == "ray" else flag.replace("-", "_") for flag in own}

    keywords = keywords_of("train")
    assert keywords == set(TrainOptions.__annotations__)
    assert keywords_of("tune") == set(TuneOptions.__annotations__)
    given_otherwise = {"target", "task", "weight_column", "seed", "threads", "validation"}
    for_files = {"header", "delimiter", "encoding", "skip_lines", "comment", "sheet"}
    parameters = inspect.signature(package.Classifier).parameters
    assert keywords - set(parameters) == given_otherwise | for_files | {"loss", "exposure"}
    assert {"loss", "exposure"} < set(inspect.signature(package.Regressor).parameters)


def test_predictions_and_scores_are_the_command_s(sprat, hires, brief):
    package.train(hires, **brief).save(sprat.folder / "m.sprat")
    model = package.load(sprat.folder / "m.sprat")
    table = pd.read_csv(io.StringIO(sprat("predict", "m.sprat", hires).stdout))
    assert model.predict(hires).tolist() == table.pop("prediction").tolist()
    np.testing.assert_allclose(model.predict_proba(hires), table, rtol=1e-6)
    scores = sprat.json("evaluate", "m.sprat", hires)
    assert model.evaluate(hires) | {"warnings": []} == scores
    assert model.summary() | {"warnings": []} == sprat.json("inspect", "m.sprat")
    assert model.report is None


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([10, 9], [9, 10]),
        ([True, False], [False, True]),
        ([0.5, 2.0], [0.5, 2.0]),
        (["02", "1"], ["1", "02"]),
        (["b", "a"], ["a", "b"]),
    ],
)
def test_labels_are_typed_as_they_are_spelled(labels, expected):
    data = {"x": [0.0, 1.0] * 20, "y": labels * 20}
    with pytest.warns(package.SpratWarning, match="gives the target away"):
        model = package.train(data, plain=True, lr=0.1)
    assert repr(model.labels.tolist()) == repr(expected)
    assert model.predict(data).tolist() == data["y"]
    assert model.evaluate(data)["accuracy"] == 1


def test_a_model_is_pickled_and_shared_between_threads(people, brief):
    model = package.train(people[0].assign(y=people[1]["regression"]), **brief)
    pickled = pickle.dumps(model)
    assert b"sprat._" not in pickled  # The private modules are free to move.
    assert pickle.loads(pickled).report == model.report
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(pickle.loads(pickled).predict, [people[0]] * 8))
    np.testing.assert_array_equal(results, [model.predict(people[0])] * 8)
    assert repr(model).startswith("<sprat.Model: regression of 'y', 2 × 10-8-1 silu")
    assert model.features == list(people[0].columns)
    with pytest.raises(package.Error, match="no probabilities"):
        model.predict_proba(people[0])


def test_a_finished_run_is_resumed_from_its_checkpoint(numbers, brief, tmp_path):
    path = tmp_path / "run"
    model = package.train(numbers, checkpoint=path, checkpoint_every=0, resume=path, **brief)
    again = package.train(numbers, resume=path, **brief)
    np.testing.assert_array_equal(again.predict_proba(numbers), model.predict_proba(numbers))
    with pytest.raises(package.Error, match="seed"):
        package.train(numbers, resume=path, seed=1, **brief)
    with pytest.raises(package.Error, match="would overwrite"):
        package.train(numbers, resume=path, report=path, **brief)


def test_training_writes_its_files(numbers, tmp_path):
    files = {name: tmp_path / name for name in ("log_steps", "tensorboard", "report")}
    package.train(numbers, plain=True, epochs=2, **files)
    assert len(files["log_steps"].read_text().splitlines()) == 6
    assert "<svg" in files["report"].read_text()
    assert len(list(files["tensorboard"].rglob("events.out.tfevents.*"))) >= 1
    with pytest.raises(package.Error, match="`report` would overwrite the data"):
        package.train(files["log_steps"], report=files["log_steps"])


@pytest.mark.parametrize(
    ("keywords", "kind", "message"),
    [
        ({"epoch": 3}, TypeError, "'epoch'. Did you mean 'epochs'"),
        ({"random_state": 3}, TypeError, "Did you mean 'seed'"),
        ({"epochs": 2.5}, TypeError, "`epochs` takes a whole number, not 2.5"),
        ({"plain": "no"}, TypeError, "True or False"),
        ({"hidden": "64,64"}, TypeError, r"widths such as \(64, 64\)"),
        ({"target": [0, 1]}, TypeError, "use sprat.Classifier"),
        ({"epochs": -1}, package.Error, "from 0"),
        ({"epochs": 0}, package.Error, "`epochs` must be from 1"),
        ({"lr": float("nan")}, package.Error, "`lr` must be above 0"),
        ({"activation": "rely"}, package.Error, "`activation` takes one of sigmoid"),
        ({"momentum": 0.9}, package.Error, "`momentum` is for SGD. Add optimizer='sgd'."),
        ({"resume": True}, TypeError, "`resume` takes a path, not True"),
        ({"group_column": np.arange(70)}, TypeError, "one column's name or position, not a nd"),
        ({"memory": [1]}, TypeError, "`memory` takes a number, or a string with a unit"),
        ({"checkpoint_every": 0}, package.Error, "Add checkpoint=FILE."),
        ({"plain": True, "time_column": 1}, package.Error, "Add cv=K."),
        ({"time_limit": "soon"}, package.Error, "`time_limit` takes a time"),
        ({"memory": 1000}, package.Error, "`memory` allows"),
        ({"target": "--plain"}, package.Error, 'no column "--plain" for `target`'),
        ({"plain": True, "optimizer": "sgd", "lr": 1e20}, package.Error, "such as lr=0.01, or"),
        ({"init": "gone"}, FileNotFoundError, "gone"),
    ],
)
def test_bad_options_are_ordinary_exceptions(keywords, kind, message, numbers):
    with pytest.raises(kind, match=message):
        package.train(numbers, **keywords)


def test_flags_are_respelled_and_paths_are_not():
    message = "my --data.csv and a--b: give --no-header or --date-order year-first."
    assert (
        in_python(message)
        == "my --data.csv and a--b: give header=False or date_order='year-first'."
    )


def test_bad_files_are_ordinary_exceptions(tmp_path, numbers):
    with pytest.raises(FileNotFoundError):
        package.load(tmp_path / "gone")
    with pytest.raises(package.Error, match="not a sprat model"):
        package.load(numbers)
    with pytest.raises(package.Error, match="null character"):
        package.read_csv(f"{numbers}\0.txt")
    path = tmp_path / os.fsdecode(b"\xff.csv")
    path.write_text("a,b\n1,2\n3,4\n5,6,7\n")
    with pytest.raises(package.Error, match="line 4: expected 2 fields") as caught:
        package.read_csv(path)
    assert "double quotes" in pickle.loads(pickle.dumps(caught.value)).hint


def test_read_csv(tmp_path):
    path = tmp_path / "t.csv"
    path.write_bytes(
        "größe;stadt;tag\n1,5;Köln;13.03.2024\n;;\n2,5;NA;14.03.2024\n?;Bonn;\n".encode()
    )
    table = pickle.loads(pickle.dumps(package.read_csv(path)))
    assert (len(table), table.has_header) == (3, True)
    assert [column.kind for column in table.columns] == ["number", "category", "date"]
    np.testing.assert_array_equal(table["größe"], np.float32([1.5, 2.5, np.nan]), strict=True)
    assert table[2].tolist() == ["Köln", None, "Bonn"]
    assert table["tag"].astype("M8[D]").astype(str).tolist() == ["2024-03-13", "2024-03-14", "NaT"]
    assert list(table.drop("stadt").to_pandas()) == ["größe", "tag"]
    assert "<Column 'stadt': category, 1 missing>" in repr(table)
    with pytest.raises(package.Error, match=r'no column "stadd"\. Did you mean "stadt"'):
        table["stadd"]
    with pytest.raises(TypeError, match="unexpected keyword argument 'epochs'"):
        package.read_csv(path, epochs=1)


def test_an_open_file_is_read_like_a_path(numbers, brief):
    with numbers.open("rb") as file:
        model = package.train(file, **brief)
    text = io.StringIO(numbers.read_text())
    np.testing.assert_array_equal(model.predict_proba(text), model.predict_proba(numbers))
    assert package.read_csv(io.StringIO("é,b\n1,2\n"))["é"].tolist() == [1]


def test_devices():
    cpu, *others = package.devices()
    assert (cpu["id"], cpu["usable"], cpu["gpu"]) == ("cpu", True, False)
    assert set(cpu) == set(Device.__annotations__)
    assert all(device["usable"] or device["reason"] for device in others)


def test_saving_replaces_no_file_of_another_kind(people, brief, tmp_path):
    frame, targets = people
    table = tmp_path / "people.csv"
    frame.to_csv(table)
    before = table.read_bytes()
    model = package.train(frame.assign(y=targets["binary"]), **brief)
    for write in (
        model.save,
        model.export_onnx,
        lambda path: package.train(frame.assign(y=targets["binary"]), checkpoint=path, **brief),
        lambda path: package.Classifier(report=path, **brief).fit(frame, targets["binary"]),
    ):
        with pytest.raises(package.Error, match="would replace this file"):
            write(table)
    assert table.read_bytes() == before
    for _ in range(2):
        model.save(tmp_path / "m.sprat")

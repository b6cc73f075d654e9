"""Each command's output, as scripts read it."""

import csv
import gzip
import io
import json
import statistics

import pytest
from safetensors import safe_open

BRIEF = ("--epochs", 2, "--members", 2, "--hidden", 8)


def rows_of(text):
    return list(csv.reader(io.StringIO(text)))


def test_the_demo_needs_no_flags(sprat, hires):
    result = sprat("train", hires)
    assert 'ignored "hire" (identifier' in result.stderr
    assert "warning" not in result.stderr
    assert "out of fold; a linear model has" in result.stdout
    rows = rows_of(sprat("predict", "model.sprat", hires).stdout)
    assert rows[0] == ["prediction", "probability_long", "probability_short"]
    assert len(rows) == 3001
    assert all(label == ("long" if float(p) > 0.5 else "short") for label, p, _ in rows[1:])
    scores = sprat.json("evaluate", "model.sprat", hires)
    names = {"log_loss", "accuracy", "auc", "precision", "recall", "f1", "average_precision"}
    assert scores.keys() == {
        "rows",
        "baseline",
        "warnings",
        *names,
        *map("baseline_{}".format, names),
    }
    assert scores["auc"] > 0.94


def test_train_reports_as_json(sprat, numbers):
    report = sprat.json("train", numbers, "--plain", "--epochs", 5, "--log-steps", "log")
    log = [line.split() for line in (sprat.folder / "log").read_text().splitlines()]
    assert [(int(e), int(s)) for e, s, _ in log] == [(e, s) for e in range(5) for s in range(3)]
    assert report["final_loss"] == pytest.approx(statistics.mean(float(x[2]) for x in log[-3:]))
    assert report["train_seconds"] > 0
    expected = {"rows": 70, "task": "classification", "steps": 15, "members": 1, "device": "cpu"}
    assert report.items() >= (expected | {"threads": 1}).items()


def test_flags_reproduce_pytorch(sprat, numbers):
    start = numbers.parent / "classes_selu_adam_weighted.safetensors"
    with safe_open(start, "numpy") as file:
        expected = json.loads(file.metadata()["recording"])["losses"]
    flags = "--plain --no-shuffle --activation selu --lr 0.01 --batch-size 16 --epochs 12"
    weights = "--class-weights 0=0.5,3=4 --weight-column w"
    table = numbers.parent / "classes.csv"
    log = sprat("train", table, *f"{flags} {weights}".split(), "--init", start, "--log-steps", "-")
    losses = [float(line.split()[2]) for line in log.stdout.splitlines()]
    assert losses == pytest.approx(expected, abs=1e-5)


def test_regression(sprat, numbers):
    table = numbers.parent / "regression.csv"
    assert sprat.json("train", table, *BRIEF)["validation"]["metric"] == "rmse"
    rows = rows_of(sprat("predict", "model.sprat", table).stdout)
    assert rows[0] == ["prediction"]
    predicted = [float(value) for (value,) in rows[1:]]
    assert sprat.json("predict", "model.sprat", table)["predictions"] == predicted
    actual = [float(row[-1]) for row in rows_of(table.read_text())[1:]]
    errors = [abs(p - a) for p, a in zip(predicted, actual, strict=True)]
    scores = sprat.json("evaluate", "model.sprat", table)
    assert scores.keys() >= {"rows", "rmse", "mae", "r2", "warnings"}
    assert scores["r2"] == pytest.approx(1 - (scores["rmse"] / scores["baseline"]) ** 2)
    assert scores["baseline_r2"] == 0
    assert scores["mae"] == pytest.approx(statistics.mean(errors))


def test_inspect_shows_each_decision_and_flags_override_it(sprat):
    text = "Größe;code;Tag\n1,5;7;13.02.2024\n;8;14.02.2024\n2,5;7;15.02.2024\n"
    (sprat.folder / "größe.csv").write_bytes(gzip.compress(text.encode("utf-16")))
    report = sprat.json("inspect", "größe.csv", "--preview", 1)
    assert (report["rows"], report["has_header"], report["delimiter"]) == (3, True, ";")
    assert (report["encoding"], report["compression"]) == ("utf-16le", "gzip")
    assert report["preview"] == [["1,5", "7", "13.02.2024"]]
    first = {"name": "Größe", "kind": "number", "used": True, "missing": 1, "distinct": 2}
    assert report["columns"][0].items() >= (first | {"mean": 2}).items()
    assert report["columns"][2]["kind"] == "date"
    assert "decimal comma" in sprat("inspect", "größe.csv").stdout

    assert sprat.json("inspect", "größe.csv", "--no-header")["rows"] == 4
    assert len(sprat.json("inspect", "größe.csv", "--delimiter", "tab")["columns"]) == 1
    changed = sprat.json("inspect", "größe.csv", "--categorical", "code", "--missing", "8")
    assert (changed["columns"][1]["kind"], changed["columns"][1]["missing"]) == ("category", 1)


def test_a_model_is_a_safetensors_file_and_can_be_inspected(sprat, hires):
    sprat("train", hires, *BRIEF, "--ignore", "humidity")
    with safe_open(sprat.folder / "model.sprat", "numpy") as file:
        assert file.metadata()["format_version"] == "3"
        assert file.get_tensor("bag0.member1.2.weight").shape == (1, 8)
    report = sprat.json("inspect", "model.sprat")
    assert (report["target"], report["labels"], report["members"]) == ("ride", ["long", "short"], 2)
    unused = [column["name"] for column in report["columns"] if not column["used"]]
    assert unused == ["hire", "humidity", "ride"]


def test_standard_input_and_output(sprat, numbers):
    model = sprat("train", "-", *BRIEF, "-o", "-", input=numbers.read_bytes(), text=False).stdout
    sprat("train", numbers, *BRIEF)
    assert model == (sprat.folder / "model.sprat").read_bytes()
    piped = sprat("predict", "model.sprat", "-", input=numbers.read_text()).stdout
    assert sprat("predict", "model.sprat", numbers, "-o", "out.csv").stdout == ""
    assert piped == (sprat.folder / "out.csv").read_text()


def test_users_text_stays_text(sprat):
    labels = ["=1+1", 'a,"b"', "-1", "+", "\x1b[2Jx"]
    with (sprat.folder / "t.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("x", "y"), *[(i % 5, labels[i % 5]) for i in range(100)]])
    trained = sprat("train", "t.csv")
    shown = trained.stderr + sprat("inspect", "model.sprat").stdout
    assert "\x1b" not in shown + sprat("inspect", "t.csv", "--preview", 9).stdout

    result = sprat("predict", "model.sprat", "t.csv")
    assert [row[0] for row in rows_of(result.stdout)[1:6]] == ["'=1+1", *labels[1:]]
    assert "--raw-labels" in result.stderr
    raw = rows_of(sprat("predict", "model.sprat", "t.csv", "--raw-labels").stdout)
    assert [row[0] for row in raw[1:6]] == labels
    assert raw[0][1:] == [f"probability_{label}" for label in sorted(labels)]

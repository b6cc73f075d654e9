"""`train --cv`, and `evaluate` with `--importance` and `--report`."""

import csv
import random
import statistics

import pytest
from reports import read_page

BRIEF = ("--epochs", 2, "--hidden", 8, "--members", 2)


def write(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def test_folds_reach_the_terminal_the_json_and_the_page(sprat, hires, tmp_path):
    cv = sprat.json("train", hires, *BRIEF, "--cv", 4, "--report", "r.html")["cv"]
    assert " ".join(cv["scores"]) == "accuracy auc average_precision f1 log_loss precision recall"
    text = sprat("train", hires, *BRIEF, "--cv", 4).stdout
    page = read_page(tmp_path / "r.html")
    assert "over 4 folds" in text
    assert "Cross-validation" in page.texts("h2")
    for name, score in cv["scores"].items():
        each = [fold[name] for fold in cv["folds"]]
        assert score == pytest.approx(
            {"mean": statistics.mean(each), "spread": statistics.stdev(each)}
        )
        assert f"{score['mean']:.4g} +/- {score['spread']:.2g}" in text
        assert f"{score['mean']:.4g} ± {score['spread']:.2g}" in page.texts("dd")
    scored = sum(fold["scored_rows"] for fold in cv["folds"])
    assert sprat.json("inspect", "model.sprat")["rows"] == scored
    assert sprat.json("train", hires, *BRIEF)["cv"] is None


def test_folds_need_the_table_only_once(sprat, hires):
    piped = sprat.json("train", "-", *BRIEF, "--cv", 2, input=hires.read_text())
    assert piped["cv"]["folds"] == sprat.json("train", hires, *BRIEF, "--cv", 2)["cv"]["folds"]


@pytest.mark.parametrize("flags", [("--time-column", 1), ("--plain", "--group-column", 1)])
def test_folds_on_a_device_agree_with_the_cpu(sprat, numbers, flags):
    devices = sprat.json("devices")["devices"]
    if not any(each["usable"] and each["id"].startswith("opencl") for each in devices):
        pytest.skip("needs an OpenCL device")
    reports = [
        sprat.json("train", numbers, *BRIEF, *flags, "--cv", 2, "--device", device)
        for device in ("cpu", "opencl")
    ]
    cpu, device = (report["cv"]["scores"]["log_loss"] for report in reports)
    assert device == pytest.approx(cpu, abs=1e-4)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--cv", 1], "--cv must be from 2"),
        (["--plain", "--time-column", 1], "Add --cv"),
        (["--cv", 2, "--group-column", 6], "the last column, which is the target"),
    ],
)
def test_folds_that_make_no_sense_are_refused(sprat, numbers, flags, message):
    assert message in sprat.error("train", numbers, *flags, status=2)


def test_importance_reaches_the_terminal_the_json_and_the_page(sprat, hires, tmp_path):
    sprat("train", hires, *BRIEF)
    command = ("evaluate", "model.sprat", hires, "--importance", "--repeats", 3)
    result = sprat.json(*command, "--report", "r.html")
    columns = result.pop("importance")["columns"]
    assert result == sprat.json("evaluate", "model.sprat", hires)
    means = [column["mean"] for column in columns]
    assert means == sorted(means, reverse=True)
    lines = sprat(*command).stdout.splitlines()[-len(columns) :]
    assert [line.split() for line in lines] == [
        [f"{column['mean']:.4g}", f"{column['spread']:.4g}", column["name"]] for column in columns
    ]
    page = read_page(tmp_path / "r.html")
    assert page.texts("h2")[:4] == [
        "Importance",
        "Confusion",
        "Precision and recall",
        "Calibration",
    ]
    bars = page.figure("Rise in log loss when a column is shuffled")
    assert bars.texts("th") == [column["name"] for column in columns]


def test_labels_and_names_stay_text_however_many(sprat, tmp_path):
    labels = ["<script>alert(1)</script>", '"&', "北京", "x" * 300, *map(str, range(120))]
    rows = [(index % len(labels), labels[index % len(labels)]) for index in range(1240)]
    table = write(tmp_path / "t.csv", ["<b>x</b>", "</title>"], rows)
    sprat("train", table, *BRIEF, "--task", "classification")
    page = read_page(
        sprat("evaluate", "model.sprat", table, "--importance", "--report", "-").stdout
    )
    assert "<b>x</b>" in page.texts("th")
    assert len(list(page.figure("Rows by actual and predicted label").all("td"))) == 26 * 26
    assert "The 100 labels in the most mistakes" in page.texts("h3")


def test_a_sorted_table_is_sampled_from_end_to_end_whatever_the_memory(sprat, tmp_path):
    draw = random.Random(0)
    rows = [(x / 1e5, round(draw.random(), 3), x / 1e5) for x in range(200_000)]
    table = write(tmp_path / "t.csv", ["x", "noise", "y"], rows)
    sprat("train", write(tmp_path / "few.csv", ["x", "noise", "y"], rows[::100]), "--members", 1)
    command = ("evaluate", "model.sprat", table, "--importance", "--sample", 2000)
    result = sprat.json(*command, "--report", "r.html")
    # Two independent draws from 0 to 2 differ by 2 / sqrt(6).
    assert result["importance"]["columns"][0]["mean"] == pytest.approx(2 / 6**0.5, abs=0.06)
    assert sprat.json(*command, "--memory", "32M")["importance"] == result["importance"]
    cloud, *_ = read_page(tmp_path / "r.html").figure("Residuals").lines()
    assert len(cloud) == 3000


def test_bad_requests_of_evaluate_lose_nothing(sprat, numbers, tmp_path):
    sprat("train", numbers, *BRIEF)
    before = (tmp_path / "model.sprat").read_bytes()
    command = ("evaluate", "model.sprat", numbers)
    assert "Add --importance" in sprat.error(*command, "--repeats", 2, status=2)
    assert "--repeats must be" in sprat.error(*command, "--importance", "--repeats", 0, status=2)
    assert "--sample must be" in sprat.error(*command, "--importance", "--sample", 1, status=2)
    assert "--json" in sprat.error(*command, "--report", "-", "--json", status=2)
    assert "the model" in sprat.error(*command, "--report", "model.sprat", status=2)
    assert "nowhere" in sprat.error(*command, "--report", "nowhere/r.html")
    assert (tmp_path / "model.sprat").read_bytes() == before
    one = "1,2,3,4,5,1\n"
    assert "only one" in sprat.error("evaluate", "model.sprat", "-", "--importance", input=one)

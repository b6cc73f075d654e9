"""The flags that put a model to work. tests/python checks their numbers."""

import csv
import io

import pytest


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_a_threshold_is_stored_and_overridden(sprat, hires):
    trained = sprat.json("train", hires, "--metric", "f1", "--positive", "long")
    assert sprat.json("inspect", "model.sprat")["threshold"] == trained["threshold"]
    for flags, threshold in (([], trained["threshold"]), (["--threshold", 0.9], 0.9)):
        rows = rows_of(sprat("predict", "model.sprat", hires, *flags).stdout)
        called = [row["prediction"] == "long" for row in rows]
        assert called == [float(row["probability_long"]) >= threshold for row in rows]
        truth = [row["ride"] == "long" for row in rows_of(hires.read_text())]
        scores = sprat.json("evaluate", "model.sprat", hires, *flags)
        assert scores["recall"] == pytest.approx(sum(map(min, called, truth)) / sum(truth))
        assert scores["threshold"] == threshold


def test_every_addition_has_its_columns(sprat, hires):
    sprat("train", hires, "--target", "temperature", "--ignore", "start,humidity,member")
    flags = ["--with", "hire", "--interval", 0.9, "--explain"]
    text = sprat("predict", "model.sprat", hires, *flags).stdout
    header = "hire,prediction,lower,upper,base,contribution_station,contribution_ride\n"
    assert text.startswith(header + "H00001,")
    for row in rows_of(text):
        _, value, lower, upper, *parts = [0, *map(float, list(row.values())[1:])]
        assert lower < value < upper
        assert sum(parts) == pytest.approx(value, abs=1e-9)
    assert (
        sprat("predict", "model.sprat", hires, *flags, "--memory", "1M", "--threads", 1).stdout
        == text
    )
    empty = hires.read_text().splitlines()[0]
    assert sprat("predict", "model.sprat", "-", *flags, input=empty).stdout == header


def test_validation_and_out_of_fold_files(sprat, hires, tmp_path):
    header, *lines = hires.read_text().splitlines(keepends=True)
    (tmp_path / "past.csv").write_text("".join([header, *lines[:1000]]))
    (tmp_path / "later.csv").write_text("".join([header, *lines[1000:]]))
    flags = ["past.csv", "--validation", "later.csv"]
    trained = sprat.json("train", *flags, "--out-of-fold", "oof.csv")
    scores = sprat.json("evaluate", "model.sprat", "later.csv")
    assert trained["validation"]["model"] == pytest.approx(scores["log_loss"])
    rows = rows_of((tmp_path / "oof.csv").read_text())
    right = [
        row["prediction"] == line.strip().rpartition(",")[2]
        for row, line in zip(rows, lines[:1000], strict=True)
    ]
    assert sum(right) / 1000 == pytest.approx(trained["cv"]["scores"]["accuracy"]["mean"])
    for output in ("past.csv", "later.csv"):
        assert "would overwrite" in sprat.error("train", *flags, "--out-of-fold", output, status=2)


@pytest.mark.parametrize("parts", [1, 2])
def test_out_of_fold_has_the_rows_of_predict(sprat, tmp_path, parts):
    lines = [f"r{row},{row % 17},{row % 5},{10 * (row % 17)}" for row in range(200)]
    total = "Total," + ",".join(
        str(sum(int(line.split(",")[at]) for line in lines)) for at in (1, 2, 3)
    )
    lines[50:50] = ["id,x,z,y", ",,,"]
    names = [f"{part}.csv" for part in range(parts)]
    for name in names:
        (tmp_path / name).write_text("\n".join(["id,x,z,y", *lines, total, ""]))
    sprat("train", *names, "--task", "regression", "--out-of-fold", "oof.csv", "--with", "id,y")
    rows = rows_of((tmp_path / "oof.csv").read_text())
    expected = rows_of(sprat("predict", "model.sprat", *names, "--with", "id").stdout)
    assert [row["id"] for row in rows] == [row["id"] for row in expected]
    for row in rows:
        if row["id"].startswith("r"):
            assert float(row["prediction"]) == pytest.approx(float(row["y"]), abs=9)
        else:
            assert row["prediction"] == ""
    assert "only once" in sprat.error("train", "-", "--out-of-fold", "o.csv", input="", status=2)


def test_a_run_resumes_only_with_its_metric_and_validation_rows(sprat, hires, tmp_path):
    header, *lines = hires.read_text().splitlines(keepends=True)
    (tmp_path / "later.csv").write_text("".join([header, *lines[:200]]))
    (tmp_path / "past.csv").write_text("".join([header, *lines[400:]]))
    flags = ["train", "past.csv", "--validation", "later.csv", "--epochs", 3]
    flags += ["--checkpoint", "c", "--resume", "c"]
    sprat(*flags, "--metric", "f1")
    first = (tmp_path / "model.sprat").read_bytes()
    sprat(*flags, "--metric", "f1")
    assert (tmp_path / "model.sprat").read_bytes() == first
    assert "--metric" in sprat.error(*flags, "--metric", "auc")
    (tmp_path / "later.csv").write_text("".join([header, *lines[200:400]]))
    assert "other values" in sprat.error(*flags, "--metric", "f1")

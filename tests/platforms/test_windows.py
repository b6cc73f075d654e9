"""sprat.exe under Wine, as a user runs it."""

import csv
import gzip
import json
import math
import os
import pty
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

TUTORIAL = ["--plain", "--hidden", "6,4", "--activation", "sigmoid", "--optimizer", "sgd"]
TUTORIAL += ["--lr", "0.01", "--batch-size", "32", "--epochs", "100"]
QUICK = ["--plain", "--hidden", "4", "--epochs", "2"]
MODELS = sorted(path.stem for path in Path(__file__).parents[1].glob("data/models/*.sprat"))
CITIES = "城市,面积,价格\n" + "".join(f"{'京沪'[n % 2]},{n}.5,{'高低'[n % 2]}\n" for n in range(40))


def test_the_tutorial_job(windows, tutorial_table):
    shutil.copy(tutorial_table, windows.folder)
    report = windows.json("train", "diabetes.csv", *TUTORIAL, "-o", "m.sprat")
    assert report["steps"] == 2400
    lines = windows("predict", "m.sprat", "diabetes.csv").stdout.decode().split("\n")
    assert (lines[0], lines[-1]) == ("prediction,probability_0,probability_1", "")
    labels = [int(float(row.split(",")[-1])) for row in tutorial_table.read_text().split()]
    shares = [float(row.split(",")[1 + y]) for row, y in zip(lines[1:-1], labels, strict=True)]
    # This recipe learns the share of each class, and next to nothing more.
    ones = sum(labels) / len(labels)
    entropy = -ones * math.log(ones) - (1 - ones) * math.log(1 - ones)
    assert -sum(map(math.log, shares)) / len(shares) == pytest.approx(entropy, abs=0.005)


@pytest.mark.parametrize("name", MODELS)
def test_models_from_linux_predict_the_same(windows, root, name):
    folder = root / "tests" / "data" / "models"
    text = windows("predict", folder / f"{name}.sprat", folder / "rows.csv").stdout.decode()
    _, *cells = csv.reader(text.splitlines())
    found = [float(cell) for row in cells for cell in row[1:] or row]
    expected = [float(word) for word in (folder / f"{name}.txt").read_text().split()]
    assert found == pytest.approx(expected, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_names_and_cells_in_chinese_under_a_long_path(windows, encoding):
    folder = "/".join(["数据 🐟", *["d" * 60] * 5])
    (windows.folder / folder).mkdir(parents=True)
    table, model = f"{folder}/房价.csv", f"{folder}/模型.sprat".replace("/", "\\")
    (windows.folder / table).write_text(CITIES, encoding=encoding, newline="\r\n")
    windows("train", table, "--target", "价格", "--members", 1, "--hidden", 8, "-o", model)
    windows("predict", model, table, "-o", f"{folder}/预测.csv")
    rows = (windows.folder / folder / "预测.csv").read_text(encoding="utf-8").split()
    assert [row[0] for row in rows[1:]] == ["高", "低"] * 20
    assert sorted(os.listdir(windows.folder / folder)) == ["房价.csv", "模型.sprat", "预测.csv"]  # noqa: PTH208
    assert "没有.csv: no such file" in windows("inspect", "没有.csv", status=1).stderr.decode()


def test_standard_streams_are_binary(windows, numbers):
    model = windows(
        "train", "-", *QUICK, "-o", "-", input=gzip.compress(numbers.read_bytes())
    ).stdout
    piped = windows("predict", "-", numbers, input=model).stdout
    windows("train", numbers, *QUICK)
    assert piped == windows("predict", "model.sprat", numbers).stdout
    assert b"\r" not in piped


def test_a_console_shows_chinese_whatever_its_code_page(windows):
    (windows.folder / "a.csv").write_text(CITIES, encoding="utf-8")
    screen, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    for arguments, status in ((["a.csv"], 0), (["没有.csv"], 1)):
        command = windows.command("inspect", *arguments)
        assert subprocess.run(command, cwd=windows.folder, **streams).returncode == status
    shown = ""
    while "such" not in shown:
        shown += os.read(screen, 1 << 16).decode(errors="replace")
    shown = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]| ", "", shown)
    assert "城市" in shown
    assert "没有.csv" in shown


def stop_training(windows, table, number):
    """The exit status of a run that gets this signal, and would replace an older model."""
    (windows.folder / "model.sprat").write_bytes(b"")
    command = windows.command("train", table, "--plain", "--epochs", 10**7, "--log-steps", "-")
    with subprocess.Popen(command, cwd=windows.folder, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline()
            process.send_signal(number)
            process.communicate(timeout=120)
        finally:
            process.kill()
    return process.returncode


def test_a_killed_run_leaves_the_old_model(windows, numbers):
    assert stop_training(windows, numbers, signal.SIGKILL) == -9
    assert [path.read_text() for path in windows.folder.iterdir()] == [""]


def test_ctrl_c_saves_the_model_so_far(windows, numbers):
    assert stop_training(windows, numbers, signal.SIGINT) == 130
    assert windows.json("evaluate", "model.sprat", numbers)["rows"] > 0


def test_the_doctor_passes_everything_through(windows):
    result = windows("doctor", "--save", "run.json", "--", "cmd", "/c", "echo hi&exit 7", status=7)
    assert result.stdout == b"hi\r\n"
    ending = json.loads((windows.folder / "run.json").read_bytes())["recording"]["ending"]
    assert (ending["kind"], ending["status"]) == ("exit", 7)
    assert b"no such command" in windows("doctor", "--", "nothing", status=1).stderr
    (windows.folder / "train.py").touch()
    assert b"Name the interpreter" in windows("doctor", "--", "train.py", status=1).stderr


def test_the_doctor_measures_and_ends_what_its_command_starts(windows, windows_build, numbers):
    shutil.copy(windows_build / "sprat.exe", windows.folder / "inner.exe")
    shutil.copy(numbers, windows.folder / "a.csv")
    endless = ["cmd", "/c", "inner.exe train a.csv --plain --epochs 10000000"]
    watched = windows("doctor", "--json", "--time-limit", "4s", "--", *endless)
    run = json.loads(watched.stdout)["recording"]
    assert run["ending"]["kind"] == "time_limit"
    assert max(run["samples"]["processes"]) >= 2
    assert max(run["samples"]["memory"]) > 1 << 20
    assert b"inner.exe" not in subprocess.check_output(["wine", "wmic", "process", "get", "name"])

"""Runs that are killed or interrupted, and then resumed."""

import json
import random
import signal
import subprocess
import sys
import time

import pytest

posix = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")

SAVING = ["--checkpoint", "run", "--resume", "run", "--log-steps", "log"]
RUNS = {
    "recipe": "--members 3 --hidden 24,16 --epochs 6",
    "plain": "--plain --ignore 1 --optimizer adamw --dropout 0.2 --schedule cosine --epochs 4",
    "streamed": "--memory 8M --members 2 --hidden 8 --epochs 2 --batch-size 1000",
    "opencl": "--device opencl --members 2 --hidden 8 --epochs 3",
}


@pytest.fixture(scope="module")
def long_table(tmp_path_factory):
    chance = random.Random(0)
    path = tmp_path_factory.mktemp("tables") / "long.csv"
    rows = ([chance.randrange(1000) for _ in range(8)] for _ in range(120000))
    path.write_text("".join(f"{','.join(map(str, row))},{int(row[0] > row[1])}\n" for row in rows))
    return path


def start(sprat, *arguments):
    command = [sprat.program, *map(str, arguments)]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=sprat.folder, text=True, **streams)


def wait_for(condition, process):
    while process.poll() is None and not condition():
        time.sleep(0.0005)


def size_of(path):
    return path.stat().st_size if path.exists() else 0


def timeless(report):
    clock_and_machine = {"seconds", "train_seconds", "threads", "counters"}
    return {
        key: timeless(value) if isinstance(value, dict) else value
        for key, value in report.items()
        if key not in clock_and_machine
    }


@pytest.mark.parametrize("name", RUNS)
def test_a_run_killed_again_and_again_ends_as_an_unbroken_one(sprat, hires, long_table, name):
    if name == "opencl" and not any(
        device["usable"] and "opencl" in device["id"] for device in sprat.json("devices")["devices"]
    ):
        pytest.skip("needs an OpenCL device")
    train = ["train", long_table if name == "streamed" else hires, *RUNS[name].split()]
    model, log = sprat.folder / "model.sprat", sprat.folder / "log"
    unbroken = sprat(*train, "--log-steps", log, "--json")
    assert ("\nmemory " in unbroken.stderr) == (name == "streamed")
    report = json.loads(unbroken.stdout)
    expected = model.read_bytes(), log.read_bytes()
    log.unlink()
    old = expected[0][:-1] + bytes([expected[0][-1] ^ 1])
    model.write_bytes(old)
    train += ["-o", "model.sprat"]

    # The log tells how far the run is. A save at every step puts most kills inside one.
    chance = random.Random(name)
    points = sorted(
        chance.sample(range(len(expected[1])), 25 if name in {"recipe", "plain"} else 6)
    )
    kills = 0
    for point in [0, *points]:
        flags = [*SAVING, "--checkpoint-every", 0, "--threads", chance.randint(1, 3)]
        with start(sprat, *train, *flags) as process:
            wait_for(lambda point=point: size_of(log) >= point, process)
            time.sleep(chance.uniform(0, 0.002))
            process.kill()
            assert "error" not in process.communicate()[1]
        kills += process.returncode != 0
        assert model.read_bytes() in {old, expected[0]}

    assert kills > 0
    assert timeless(sprat.json(*train, *SAVING)) == timeless(report)
    assert (model.read_bytes(), log.read_bytes()) == expected
    assert {path.name for path in sprat.folder.iterdir()} == {"model.sprat", "log", "run"}


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interrupted_run_leaves_a_model_and_its_very_last_step(sprat, hires, name):
    train = ["train", hires, "--members", 2, "--hidden", 8, "--epochs", 1000000, "--json", *SAVING]
    log = sprat.folder / "log"
    steps = 0
    for _ in range(2):
        before = size_of(log)
        with start(sprat, *train, "--checkpoint-every", "1h") as process:
            wait_for(lambda before=before: size_of(log) > before, process)
            process.send_signal(getattr(signal, name))
            output, messages = process.communicate()
        assert process.returncode == 130
        assert steps == 0 or f"run: {steps:,} of" in messages
        assert "repeat it and name run" in messages
        report = json.loads(output)
        assert "interrupted" in [warning["code"] for warning in report["warnings"]]
        assert report["steps"] == len(log.read_text().splitlines()) > steps
        assert sprat.json("evaluate", "model.sprat", hires)["log_loss"] < 1
        steps = report["steps"]


@posix
def test_ctrl_c_that_also_ends_the_logs_reader_still_saves_a_model(sprat, numbers):
    with start(
        sprat, "train", numbers, "--plain", "--epochs", 10**8, "--log-steps", "-"
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        process.stdout.close()
        assert process.wait(60) == 130
    assert sprat.json("evaluate", "model.sprat", numbers)["rows"] == 70


@posix
def test_a_second_ctrl_c_ends_a_run_that_is_stuck(sprat, numbers):
    with start(
        sprat, "train", numbers, "--plain", "--epochs", 10**8, "--log-steps", "-"
    ) as process:
        process.stdout.readline()
        for _ in range(100):  # The pipe fills up, since no more is read.
            time.sleep(0.4)
            process.send_signal(signal.SIGINT)
            if process.poll() is not None:
                break
        process.kill()
    assert process.returncode == 130


def test_a_refusal_changes_no_file(sprat, numbers):
    train = ["train", numbers, "--plain", "--epochs", 3, *SAVING]
    sprat(*train)
    files = {path: path.read_bytes() for path in sprat.folder.iterdir()}
    assert "--lr was not given and is now 0.5" in sprat.error(*train, "--lr", 0.5)
    assert {path: path.read_bytes() for path in sprat.folder.iterdir()} == files

    run = sprat.folder / "run"
    files[run] = files[run][:-1]
    run.write_bytes(files[run])
    assert "run: the checkpoint is damaged" in sprat.error(*train)
    assert {path: path.read_bytes() for path in sprat.folder.iterdir()} == files


def test_a_finished_checkpoint_gives_the_model_and_reports_again(sprat, numbers):
    train = ["train", numbers, "--members", 2, "--epochs", 3, "--cv", 2]
    first = sprat.json(*train, "--checkpoint", "run")
    assert first["cv"]
    assert timeless(sprat.json(*train, "--resume", "run")) == timeless(first)
    (sprat.folder / "log").write_text("0 0 0.5\n")
    reports = ["--log-steps", "log", "--report", "page.html", "--tensorboard", "board"]
    messages = sprat(*train, "--resume", "run", "-o", "again", *reports).stderr
    assert (sprat.folder / "again").read_bytes() == (sprat.folder / "model.sprat").read_bytes()
    assert "log lacks this run's first" in messages
    assert (sprat.folder / "log").read_text() == ""
    assert "steps done" in (sprat.folder / "page.html").read_text(encoding="utf-8")

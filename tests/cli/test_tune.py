"""`sprat tune`, as a user runs it. tests/python/test_ray.py has the cluster."""

import json
import os
import re
import signal
import subprocess

import pytest
from reports import read_page

BRIEF = ("--trials", 6, "--epochs", 2, "--knots", 8, "--members", 6)


def as_flags(options):
    for name, value in options.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
        else:
            yield f"--{flag}={','.join(map(str, value)) if isinstance(value, list) else value}"


def test_the_report_describes_the_saved_model(sprat, hires):
    report = sprat.json("tune", hires, *BRIEF)
    board = report["leaderboard"]
    assert report["trials"] == 6
    assert sorted(trial["trial"] for trial in board) == [1, 2, 3, 4, 5, 6]
    assert report["best"] == board[0]["options"]
    assert {trial["options"]["epochs"] for trial in board} == {2}
    assert report["validation_loss"] < report["constant_loss"]
    assert not report["interrupted"]

    summary = sprat.json("inspect", "model.sprat")
    chosen = [trial for trial in board if trial["weight"] > 0]
    assert sorted((bag["weight"], bag["widths"][1:-1]) for bag in summary["bags"]) == sorted(
        (trial["weight"], trial["options"]["hidden"]) for trial in chosen
    )
    assert summary["members"] == report["members"]
    assert sprat.json("evaluate", "model.sprat", hires)["log_loss"] < report["constant_loss"]


def test_the_terminal_and_the_page_agree_with_the_json(sprat, hires):
    name = "<b>&amp;.csv" if os.name == "posix" else "&amp;.csv"
    (sprat.folder / name).write_bytes(hires.read_bytes())
    report = sprat.json("tune", name, *BRIEF)
    expected = [
        [str(trial["trial"]), str(trial["round"]), f"{trial['loss']:.4g}"]
        for trial in report["leaderboard"]
    ]
    lines = sprat("tune", name, *BRIEF, "--report", "r.html").stdout.splitlines()
    assert [line.split()[:3] for line in lines[:7]] == [["trial", "round", "log_loss"], *expected]
    assert "epochs" not in lines[0]  # All trials have the same.

    page = read_page(sprat.folder / "r.html")
    assert page.texts("h1") == [f"Tuning on {name}"]
    rows = list(next(page.all("table")).all("tr"))
    assert [row.texts("td")[:3] for row in rows[1:]] == expected
    assert f"{report['validation_loss']:.4g}" in page.texts("dd")

    (flags,) = (line.split()[1:] for line in lines if line.startswith("best "))
    sprat("train", name, *flags, "--members", 1, "-o", "text.sprat")
    sprat("train", name, *as_flags(report["best"]), "--members", 1, "-o", "json.sprat")
    assert (sprat.folder / "text.sprat").read_bytes() == (sprat.folder / "json.sprat").read_bytes()


def test_every_setting_that_is_held_fixed_is_among_the_best_options(sprat, numbers):
    fixed = {"hidden": [4], "activation": "tanh", "optimizer": "sgd", "schedule": "constant"}
    fixed |= {"lr": 0.01, "weight_decay": 0.5, "dropout": 0.25, "batch_size": 8, "epochs": 2}
    fixed |= {"knots": 4, "waves": 3, "smoothness": 1.5, "selection": 2, "sparse_lr": 0.5}
    fixed |= {"momentum": 0.5}
    flags = [*as_flags(fixed), "--no-shuffle"]
    brief = ("--trials", 2, "--members", 2)
    assert sprat.json("tune", numbers, *brief, *flags)["best"] == fixed | {"shuffle": False}
    lines = sprat("tune", numbers, *brief, *flags).stdout.splitlines()
    (best,) = (line.split()[1:] for line in lines if line.startswith("best "))
    assert best == " ".join(flags).replace("=", " ").split()
    sprat("train", numbers, *best, "--members", 1)


def test_the_model_may_take_standard_output(sprat, numbers):
    sprat("tune", numbers, *BRIEF)
    piped = sprat("tune", "-", *BRIEF, "-o", "-", input=numbers.read_bytes(), text=False)
    assert piped.stdout == (sprat.folder / "model.sprat").read_bytes()
    assert b"best    --hidden" in piped.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--trials 0", "--trials must be from 1"),
        ("--trials few", "--trials takes a whole number"),
        ("--time-limit 0", "--time-limit takes a time"),
        ("--plain", "--plain"),
        ("--json --report -", "cannot both be on standard output"),
        ("-o same --report ./same", "would overwrite the model"),
        ("--ray local", "a cluster that is running"),
    ],
)
def test_bad_usage_exits_with_2(sprat, numbers, flags, message):
    assert message in sprat.error("tune", numbers, *flags.split(), status=2)
    assert list(sprat.folder.iterdir()) == []


def test_ray_without_a_python_says_what_was_tried(sprat, numbers):
    bare = {name: value for name, value in os.environ.items() if name != "SPRAT_PYTHON"}
    message = sprat.error("tune", numbers, "--ray", "head", env=bare | {"PATH": "nowhere"})
    assert re.search(r"needs a Python that has sprat \S+ and ray", message)
    assert "\n    python: " in message
    assert "SPRAT_PYTHON" in message


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_ctrl_c_keeps_the_best_so_far(sprat, hires):
    ours, theirs = os.openpty()
    command = [sprat.program, "tune", hires, "--epochs=3", "--time-limit=1h", "--json"]
    options = {"stdout": subprocess.PIPE, "stderr": theirs, "env": {"TERM": "xterm"}}
    with subprocess.Popen([*command, "--report=r.html"], cwd=sprat.folder, **options) as process:
        os.close(theirs)
        shown = b""
        try:
            while not re.search(rb"\[[#.]+\] \d+ trials?  best [\d.]+  .* left", shown):
                shown += os.read(ours, 4096)
            process.send_signal(signal.SIGINT)
            report = json.loads(process.communicate(timeout=60)[0])
        finally:
            process.kill()
            os.close(ours)
    assert (process.returncode, report["interrupted"]) == (130, True)
    assert sprat.json("inspect", "model.sprat")["members"] == report["members"]
    assert "The search was interrupted" in read_page(sprat.folder / "r.html").texts("strong")

import csv
import os
import resource
import signal
import subprocess
import time
from pathlib import Path
from statistics import fmean

import pytest
from reports import Run, read_page

BRIEF = ["--plain", "--hidden", "2", "--epochs", "20"]
ENDLESS = ["--plain", "--epochs", "1000000000"]
BOTH = ["--tensorboard", "runs/a", "--report", "page.html"]


def logged_losses(result):
    return [float(line.split()[2]) for line in result.stdout.splitlines()]


def test_tensorboard_reads_the_loss_of_every_step(sprat, numbers):
    losses = logged_losses(sprat("train", numbers, *BRIEF, *BOTH, "--log-steps", "-"))
    run = Run(sprat.folder / "runs/a")
    assert run.scalars("loss/training") == pytest.approx(dict(enumerate(losses)))
    assert min(run.scalars("machine/memory_bytes").values()) > 1e4
    assert {"machine/cpu_cores", "speed/rows_per_second"} <= run.tags
    assert "trained 60 steps" in run.notes().text


def test_a_long_run_is_logged_as_means_and_drawn_in_a_small_page(sprat, numbers):
    flags = ["--plain", "--hidden", "2", "--epochs", "33334", "--log-steps", "-"]
    losses = logged_losses(sprat("train", numbers, *flags, *BOTH))
    logged = Run(sprat.folder / "runs/a").scalars("loss/training")
    assert 4000 < len(logged) < 5100
    first = 0
    for last, mean in logged.items():
        assert mean == pytest.approx(fmean(losses[first : last + 1]))
        first = last + 1
    assert first == len(losses) == 100002
    assert (sprat.folder / "page.html").stat().st_size < 150_000


def test_the_default_recipe_shows_validation_and_trains_the_same_model(sprat, hires):
    flags = ["--members", "2", "--epochs", "4", "--device", "cpu"]
    report = sprat.json("train", hires, *flags, *BOTH)
    sprat("train", hires, *flags, "-o", "unwatched.sprat")
    assert len({path.read_bytes() for path in sprat.folder.glob("*.sprat")}) == 1

    run = Run(sprat.folder / "runs/a")
    validation = run.scalars("loss/validation")
    assert max(validation) == report["steps"]
    assert min(validation.values()) == pytest.approx(report["validation"]["model"], rel=0.2)
    assert run.overlays() == {"loss": {"loss/training", "loss/validation"}}

    page = read_page(sprat.folder / "page.html")
    loss = page.figure("Loss")
    assert loss.texts("bdi")[-1] == "validation"
    training, *_, held_out = loss.lines()
    assert len(held_out) == len(validation)
    assert training[0][1] < training[-1][1]  # It falls.
    assert all(page.figure(caption).lines()[0] for caption in ["CPU use", "Memory"])
    facts = dict(zip(page.texts("dt"), page.texts("dd"), strict=True))
    assert (facts["Rows"], facts["Members"], facts["Device"]) == ("3,000", "2", "cpu")
    rows = [row.texts("td") for row in page.all("tr")]
    assert ["short", "positive"] in rows
    assert ["1", "hire", "", "identifier: a different value in every row"] in rows


@pytest.mark.parametrize("quirk", ["", "unsupported", "no_driver"])
def test_each_cards_use_comes_from_the_driver(sprat, numbers, request, quirk):
    """The stand-in has an idle card, and one whose use is a comb."""
    library = Path(request.config.getoption("--build")).resolve() / "tests" / "doctor" / "nvml"
    environment = os.environ | {"SPRAT_LIBRARY_PATH": str(library), "STAND_IN_NVML": quirk}
    flags = ["--device", "cpu", "--time-limit", "0.1s" if quirk else "1s"]
    sprat("train", numbers, *ENDLESS, *flags, *BOTH, env=environment)
    page = read_page(sprat.folder / "page.html")
    if quirk:
        assert "GPU use" not in page.texts("figcaption")
        assert "No GPU's use is shown" in page.text
        return
    use = page.figure("GPU use")
    assert use.texts("bdi") == ["GPU 0: Stand-in A", "GPU 1: Stand-in <1050 Ti>"]
    idle, comb = ({y for _, y in line} for line in use.lines())
    assert idle == {max(comb)}
    assert len(comb) > 1
    run = Run(sprat.folder / "runs/a")
    assert set(run.scalars("machine/gpu1_memory_bytes").values()) == {2**30}
    assert set(run.scalars("machine/gpu0_percent").values()) == {0}


def test_users_text_stays_text(sprat):
    names = [
        "<script>alert(1)</script>",
        "a\"b'&amp;",
        "![x](//x/y) *b*",
        "温度",
        "</td><img src=x>",
    ]
    labels = ["</svg><h1>big", '"><iframe src=x>', "<!--"]
    table = sprat.folder / "<b>\udcff.csv"
    with table.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["one\ntwo\x1b\u202e", *names])
        writer.writerows([i % 7, i % 5, i % 4, "same", i % 2, labels[i % 3]] for i in range(60))
    sprat("train", table.name, "--members", "2", "--epochs", "2", *BOTH)

    page = read_page(sprat.folder / "page.html")
    assert page.texts("h1") == [r"Training on <b>\xff.csv"]
    assert {*names, *labels, r"one\ntwo\x1b\u202e"} <= set(page.texts("td"))
    assert "Warning: no_better_than_baseline" in page.texts("strong")
    (notes,) = Run(sprat.folder / "runs/a").notes().texts("code")
    assert all(text in notes for text in [names[2], names[4], *labels])


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--report no/page.html", 1, "Create its folder"),
        ("--report .", 1, "cannot write"),
        ("--report data.csv", 2, "--report would overwrite the data"),
        ("--report model.sprat", 2, "--report would overwrite the model"),
        ("--report - --json", 2, "cannot both be on standard output"),
        ("--tensorboard data.csv/run", 1, "data.csv is not a folder"),
        ("--tensorboard -", 2, "cannot be standard output"),
        ("--tensorboard model.sprat/run/", 2, "a folder where the model goes"),
        ("--tensorboard ./out --report out", 2, "a folder where --report goes"),
        ("--tensorboard out --log-steps out", 2, "a folder where --log-steps goes"),
        ("--tensorboard runs --report page.html --target none", 1, "none"),
    ],
)
def test_a_run_that_cannot_start_leaves_nothing(sprat, numbers, flags, status, message):
    (sprat.folder / "data.csv").write_bytes(numbers.read_bytes())
    assert message in sprat.error("train", "data.csv", *ENDLESS, *flags.split(), status=status)
    assert [path.name for path in sprat.folder.iterdir()] == ["data.csv"]


@pytest.mark.parametrize("flag", ["--report", "--tensorboard", "--log-steps"])
def test_a_report_that_runs_out_of_room_does_not_lose_the_model(sprat, numbers, flag):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    flags = ["--plain", "--hidden", "2", "--epochs", "3000", "--device", "cpu"]
    error = sprat.error("train", numbers, *flags, flag, "out", preexec_fn=limit_files)
    assert "cannot write" in error
    assert "The model was saved: model.sprat." in error
    sprat("train", numbers, *flags, "-o", "whole.sprat")
    assert len({path.read_bytes() for path in sprat.folder.glob("*.sprat")}) == 1


def test_the_page_can_go_to_standard_output(sprat, numbers):
    result = sprat("train", numbers, *BRIEF, "--report", "-")
    assert result.stdout.endswith("</html>\n")
    assert read_page(result.stdout).figure("Loss").lines()
    assert "trained 60 steps" in result.stderr


def test_tensorboard_is_live_and_ctrl_c_leaves_the_curve(sprat, numbers):
    command = [sprat.program, "train", numbers, *ENDLESS, *BOTH]
    with subprocess.Popen(command, cwd=sprat.folder, stderr=subprocess.DEVNULL) as process:
        try:
            while not any(b"notes" in path.read_bytes() for path in sprat.folder.glob("runs/a/*")):
                assert process.poll() is None
                time.sleep(0.02)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
    page = read_page(sprat.folder / "page.html")
    assert "Warning: interrupted" in page.texts("strong")
    assert page.figure("Loss").lines()[0]
    run = Run(sprat.folder / "runs/a")
    assert run.scalars("loss/training")
    assert "warning: interrupted after" in run.notes().text
    assert (sprat.folder / "model.sprat").exists()

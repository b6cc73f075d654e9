"""Exit statuses, messages, and what is left on the disk."""

import os
import pty
import re
import resource
import signal
import subprocess

import pytest

BRIEF = ("--plain", "--epochs", 1)
ENDLESS = ("--plain", "--epochs", "10000000")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--hidden 6,x", '--hidden takes a whole number, 0 or more, not "x"'),
        ("--hidden 6,,4", "--hidden takes widths"),
        ("--hidden 0", "--hidden must be from 1"),
        ("--epochs -1", "--epochs takes a whole number"),
        ("--epochs 1e3", "--epochs takes a whole number"),
        ("--batch-size 0", "--batch-size must be from 1"),
        ("--seed 99999999999999999999", "--seed takes a smaller number"),
        ("--lr nan", "--lr takes a number"),
        ("--lr 0", "--lr must be above 0"),
        ("--dropout 1", "--dropout must be at least 0 and below 1"),
        ("--activation swish", "one of sigmoid, tanh, relu"),
        ("--momentum 0.9", "Add --optimizer sgd"),
        ("--init start", "Add --plain"),
        ("--checkpoint-every 5s", "Add --checkpoint FILE"),
        ("--checkpoint -", "--checkpoint must name a file"),
        ("--resume -", "--resume must name a file"),
        ("--checkpoint model.sprat", "--checkpoint would overwrite the model"),
        ("--resume model.sprat", "the model would overwrite --resume"),
        ("--class-weights 3", "a list such as yes=3,no=1"),
        ("--threads 0", "--threads must be from 1"),
        ("--memory lots", "a size such as 512M"),
        ("--time-limit 3weeks", "a time such as 30s"),
        ("--device tpu", "--device must be auto, cpu, gpu"),
        ("--header --no-header", "excludes"),
        ("--json --log-steps -", "cannot both be on standard output"),
        ("--json -o -", "cannot both be on standard output"),
        ("-o same --log-steps ./same", "would overwrite the model"),
        ("--frobnicate", "--frobnicate"),
    ],
)
def test_bad_usage_exits_with_2(sprat, numbers, flags, message):
    assert message in sprat.error("train", numbers, *flags.split(), status=2)
    assert list(sprat.folder.iterdir()) == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trian t.csv", 'no command "trian".\n  Did you mean train? The commands are'),
        ("eval m t.csv", "Did you mean evaluate?"),
        ("t.csv", 'no command "t.csv".\n  The commands are'),
        ("--json train t.csv", 'a command must come before "--json"'),
        ("train --tagret y t.csv", 'no flag "--tagret".\n  Did you mean --target?'),
        ("train --tagret", "Did you mean --target?"),
        ("train t.csv --batch_size=4", 'no flag "--batch_size".\n  Did you mean --batch-size?'),
        ("train t.csv --learning-rate 1", "Did you mean --lr?"),
        ("train t.csv --time 1", "Did you mean --time-column or --time-limit?"),
        ("tune t.csv --cv 5", "That is for `sprat train`."),
        ("train t.csv --importance", "That is for `sprat evaluate`."),
        ("export m -o m.onnx", "Did you mean --onnx?"),
        ("export m m.onnx", "put --onnx before it"),
        ("predict m t.csv out.csv", "too many, or a file that is not there.\n  To write to that"),
        ("train t.csv y", "The form is `sprat train DATA`"),
        ("predict m", "DATA is required.\n  The form is `sprat predict MODEL DATA`"),
        ("train t.csv --target", "--target needs a value."),
        ("train t.csv --plain=3", "--plain takes no value."),
        ("train t.csv --lr 1 --lr 2", "--lr is given more than once."),
        ("train t.csv --time-limit 0s", "--time-limit takes a time above zero"),
        ("doctor python t.py --epochs 3", "Put -- before the command"),
        ("doctor --aply -- python", "Did you mean --apply?"),
        ("train t.csv --\x1b[2J", 'no flag "--\\x1b[2J"'),
    ],
)
def test_a_mistake_is_named_with_what_may_have_been_meant(sprat, line, message):
    assert message in sprat.error(*line.split(), status=2)


def test_every_command_takes_the_common_flags(sprat, numbers):
    common = ["--threads", 1, "--seed", 1, "--memory", "1G", "--time-limit", "1h"]
    common += ["--device", "cpu"]
    for command in (
        ("train", numbers, *BRIEF),
        ("tune", numbers, "--trials", 1, "--epochs", 1, "--members", 1),
        ("predict", "model.sprat", numbers),
        ("evaluate", "model.sprat", numbers),
        ("inspect", numbers),
        ("export", "model.sprat", "--onnx", "model.onnx"),
        ("devices",),
    ):
        assert "warnings" in sprat.json(*command, *common)
    assert "--seed" not in sprat("predict", "--help").stdout


def test_help_and_version(sprat):
    assert sprat("help", "train").stdout == sprat("train", "--help").stdout
    assert "Usage: sprat doctor [OPTIONS] -- COMMAND...\n" in sprat("doctor", "--help").stdout
    assert sprat("help").stdout == sprat("--help").stdout
    assert "--batch-size" in sprat("train", "--help").stdout
    assert sprat("--version").stdout.startswith("sprat 0.")
    assert "sprat --help" in sprat.error(status=2)
    assert "DATA" in sprat.error("predict", "model.sprat", status=2)


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (None, "", "t.csv: no such file"),
        ("", "", "t.csv: the file is empty"),
        ("a,b\n", "", "no rows"),
        ("a,b\n1,2\n3,4\n5,6,7\n8,9\n", "", "t.csv line 4: expected 2 fields but found 3"),
        ("a,b\n1,2\n3,4\n", "--target c", '"c"'),
        ("a\n1\n2\n", "", "no column to learn from"),
        ("a,b\n1,2.5\n3,40\n9,7\n", "--plain --optimizer sgd --lr 1000", "Try a lower rate"),
        ("a,b\n1,2\n3,4\n", "--plain --hidden 9000000,9000000", "of memory"),
        ("a,b\n1,2\n3,4\n", "--plain --device cuda:3", "--device cuda:3"),
    ],
)
def test_a_failed_run_exits_with_1_and_keeps_the_old_model(sprat, old_model, text, flags, message):
    if text is not None:
        (sprat.folder / "t.csv").write_text(text)
    (sprat.folder / "model.sprat").write_bytes(old_model)
    assert message in sprat.error("train", "t.csv", *flags.split())
    assert (sprat.folder / "model.sprat").read_bytes() == old_model
    assert {path.name for path in sprat.folder.iterdir()} <= {"t.csv", "model.sprat"}


def test_inputs_are_never_overwritten(sprat, numbers):
    (sprat.folder / "t.csv").write_bytes(numbers.read_bytes())
    assert "would overwrite the data" in sprat.error("train", "t.csv", "-o", "./t.csv", status=2)
    sprat("train", "t.csv", *BRIEF)
    error = sprat.error("predict", "model.sprat", "t.csv", "-o", "model.sprat", status=2)
    assert "would overwrite the model" in error
    with (sprat.folder / "t.csv").open() as table:
        assert "would overwrite" in sprat.error("train", "-", "-o", "t.csv", stdin=table, status=2)


def test_a_name_for_standard_output_appends(sprat, numbers):
    sprat("train", numbers, *BRIEF)
    log = sprat.folder / "log"
    log.write_text("kept\n")
    with log.open("a") as file:
        output = {"capture_output": False, "stdout": file}
        sprat("predict", "model.sprat", numbers, "-o", "/dev/stdout", **output)
    assert log.read_text().startswith("kept\nprediction,")


def test_a_bad_output_path_is_found_before_training(sprat, numbers):
    assert "Create its folder" in sprat.error("train", numbers, *ENDLESS, "-o", "no/model.sprat")


def test_a_save_that_runs_out_of_room_keeps_the_old_model(sprat, old_model, numbers):
    (sprat.folder / "model.sprat").write_bytes(old_model)

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    error = sprat.error("train", numbers, *BRIEF, "-o", "model.sprat", preexec_fn=limit_files)
    assert "model.sprat: cannot write" in error
    assert [path.read_bytes() for path in sprat.folder.iterdir()] == [old_model]


def test_a_damaged_model_or_swapped_arguments(sprat, numbers):
    sprat("train", numbers, *BRIEF)
    for command in ("predict", "evaluate"):
        error = sprat.error(command, numbers, "model.sprat")
        assert "not a sprat model" in error
        assert f"comes first: `sprat {command} MODEL DATA`" in error
    model = sprat.folder / "model.sprat"
    model.write_bytes(model.read_bytes()[:-5])
    assert "cut short: the file ends at byte" in sprat.error("evaluate", model, numbers)


def run_until_the_bar_shows(sprat, numbers, **environment):
    """Starts an endless run on a terminal, then presses Ctrl-C. Returns what the terminal got."""
    ours, theirs = pty.openpty()
    command = [sprat.program, "train", numbers, *ENDLESS]
    environment = {"TERM": "xterm"} | environment
    with subprocess.Popen(command, cwd=sprat.folder, stderr=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        try:
            while b"\x1b[K" not in shown:
                shown += os.read(ours, 4096)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
            os.close(ours)
    return shown.decode()


def test_ctrl_c_on_a_terminal_exits_with_130_and_saves_a_model(sprat, numbers):
    shown = run_until_the_bar_shows(sprat, numbers)
    assert re.search(r"epoch +\d+/\d+  loss \S+  \S+ rows/s  .+ left", shown)
    assert sprat.json("evaluate", "model.sprat", numbers)["rows"] == 70


def test_colour_needs_a_terminal_and_no_no_color(sprat, numbers):
    assert "\x1b[0m" in run_until_the_bar_shows(sprat, numbers)
    assert "\x1b[0m" not in run_until_the_bar_shows(sprat, numbers, NO_COLOR="1")
    piped = sprat("train", numbers, "--plain", text=False).stderr
    assert b"\x1b" not in piped
    assert b"\r" not in piped

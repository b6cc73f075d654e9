"""Every file that a command writes, against kills, full disks, read-only folders and pipes."""

import ctypes
import itertools
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the faults are Linux's")

TRAIN = ["train", "t.csv", "--plain", "--epochs", "2", "--hidden", "200,100"]
ENDLESS = ["train", "t.csv", "--plain", "--epochs", "100000000"]
RECORDING = Path(__file__).parents[1] / "doctor" / "recordings" / "healthy" / "cached.json"

# Each writes `out/file`.
WRITERS = {
    "model": [*TRAIN, "-o", "out/file"],
    "log": [*TRAIN, "-o", "/dev/null", "--log-steps", "out/file"],
    "report": [*TRAIN, "-o", "/dev/null", "--report", "out/file"],
    "checkpoint": [*TRAIN, "-o", "/dev/null", "--checkpoint", "out/file"],
    "tuned": ["tune", "t.csv", "--trials", "2", "--epochs", "1", "--hidden", "4", "-o", "out/file"],
    "predictions": ["predict", "model.sprat", "t.csv", "-o", "out/file"],
    "evaluation": ["evaluate", "model.sprat", "t.csv", "--report", "out/file"],
    "onnx": ["export", "model.sprat", "--onnx", "out/file"],
    "recording": ["doctor", "--replay", RECORDING, "--save", "out/file"],
    "diagnosis": ["doctor", "--replay", RECORDING, "--report", "out/file"],
}


# As much of a file as lets each of those replace it.
OLD = {
    **dict.fromkeys(["model", "tuned"], bytes(8) + b'{"format":"sprat"}'),
    **dict.fromkeys(
        ["report", "evaluation", "diagnosis"],
        b"<!DOCTYPE html>\n" + b"""content="default-src 'none'; style-src 'unsafe-inline'">""",
    ),
    "log": b"0 0 1\n",
    "checkpoint": b"sprat checkpoint",
    "predictions": b"prediction\n",
    "onnx": b"\x08\x07\x12\x05sprat",
    "recording": b'{"format_version":1,"findings":[',
}


@pytest.fixture
def writer():
    """For a test that is not run with each."""
    return "model"


@pytest.fixture
def target(sprat, numbers, writer):
    """A file that is about to be replaced, alone in its folder."""
    (sprat.folder / "t.csv").write_bytes(numbers.read_bytes())
    sprat(*TRAIN)
    (sprat.folder / "out").mkdir()
    path = sprat.folder / "out" / "file"
    path.write_bytes(OLD[writer])
    return path


@pytest.fixture
def faulty(request, sprat):
    """Runs the command under tests/base/disk_faults.cpp."""
    build = Path(request.config.getoption("--build")).resolve()

    def run(arguments, **faults):
        environment = os.environ | {name: str(value) for name, value in faults.items()}
        environment["LD_PRELOAD"] = str(build / "tests" / "base" / "libdisk_faults.so")
        options = {"env": environment, "capture_output": True, "text": True, "timeout": 300}
        return subprocess.run([sprat.program, *arguments], cwd=sprat.folder, **options)

    return run


def is_whole(sprat, writer, path, expected):
    if writer == "checkpoint":
        sprat(*TRAIN, "-o", "resumed", "--resume", path)
        return (sprat.folder / "resumed").read_bytes() == (
            sprat.folder / "model.sprat"
        ).read_bytes()
    if writer in {"report", "evaluation", "diagnosis"}:  # They hold times.
        return path.read_bytes().rstrip().endswith(b"</html>")
    return path.read_bytes() == expected


@pytest.mark.parametrize("named", [0, 1])
@pytest.mark.parametrize("fault", ["kill", "full"])
@pytest.mark.parametrize("writer", WRITERS)
def test_a_fault_at_any_call_leaves_a_whole_file(sprat, target, faulty, writer, fault, named):
    sprat(*WRITERS[writer])
    expected = target.read_bytes()
    kept = littered = 0
    for call in itertools.count(1):
        target.write_bytes(OLD[writer])
        result = faulty(WRITERS[writer], FAULT=fault, FAULT_AT=call, FAULT_NAMED=named)
        others = [path for path in target.parent.iterdir() if path != target]
        littered += len(others)
        # Each run sweeps up after the one before it.
        assert len(others) <= (fault == "kill")
        if target.read_bytes() == OLD[writer]:
            kept += 1
            assert result.returncode == (-signal.SIGKILL if fault == "kill" else 1)
            assert fault == "kill" or "out/file: cannot write: No space left" in result.stderr
        else:
            assert is_whole(sprat, writer, target, expected)
        if result.returncode == 0 and "cannot write" not in result.stderr:
            break
    assert kept >= 4
    assert others == []
    assert littered > 0 or fault == "full"


def test_a_disk_that_fills_up_costs_the_checkpoints_but_not_the_run(sprat, target, faulty):
    target.unlink()
    result = faulty([*WRITERS["checkpoint"], "--checkpoint-every", "0"], FAULT="full", FAULT_AT=25)
    assert result.returncode == 0
    assert result.stderr.count("No space left on device. It still holds step") == 1
    assert "trained 6 steps" in result.stdout


def test_a_full_disk_is_found_before_training(target, faulty):
    result = faulty([*ENDLESS, "-o", "out/file"], FAULT="full", FAULT_AT=1)
    assert result.returncode == 1
    assert "Free some space" in result.stderr
    assert "The file that was there is unchanged" in result.stderr


def test_an_input_that_is_cut_short_while_it_is_read(sprat, target, faulty):
    table = sprat.folder / "t.csv"
    table.write_bytes(table.read_bytes() * 100)  # Large enough to be mapped.
    result = faulty(WRITERS["model"], FAULT_SHRINK="t.csv")
    assert result.returncode == 1
    assert "error: a file was cut short" in result.stderr
    assert target.read_bytes() == OLD["model"]


@pytest.mark.parametrize("writer", WRITERS)
def test_the_kernels_own_limit_on_a_files_size(sprat, target, writer):
    import resource

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))

    error = sprat(*WRITERS[writer], status=1, preexec_fn=limit_files).stderr
    assert "out/file: cannot write: File too large" in error
    assert [path.read_bytes() for path in target.parent.iterdir()] == [OLD[writer]]


def test_a_file_is_replaced_only_by_one_of_its_kind(sprat, target):
    alike = [{"model", "tuned"}, {"report", "evaluation", "diagnosis"}]
    files = {
        "table": (sprat.folder / "t.csv").read_bytes(),
        "scored table": b"prediction,actual\n1,2\n",
        "annotated": b"prediction,probability_a,probability_b,remark\na,1,0,check\n",
        "spaced table": b"0 1 2.5\n7 3 1.5\n",
        "own page": b"<!DOCTYPE html>\n<title>Mine</title>",
        "settings": b'{"format_version":1}',
        "weights": (8).to_bytes(8, "little") + b"{}      ",
    }
    for writer, arguments in WRITERS.items():
        target.unlink()
        sprat(*arguments)
        files[writer] = target.read_bytes()
    for (writer, arguments), (owner, contents) in itertools.product(WRITERS.items(), files.items()):
        target.write_bytes(contents)
        if writer == owner or any({writer, owner} <= kind for kind in alike):
            sprat(*arguments)
            continue
        said = sprat(*arguments, status=2).stderr
        assert said.startswith("error: out/file: "), "there was work before the refusal"
        assert "would replace this file" in said
        assert target.read_bytes() == contents


def test_predictions_of_awkward_labels_are_known_again(sprat):
    labels = ['"a,b"', '"two\nlines"', '"say ""c"""']
    rows = [f"{row / 7},{labels[row % 3]}\n" for row in range(30)]
    (sprat.folder / "t.csv").write_text("x,y\n" + "".join(rows))
    sprat("train", "t.csv", "--epochs", 1)
    for _ in range(2):
        sprat("predict", "model.sprat", "t.csv", "-o", "out.csv")


def test_the_default_name_loses_no_model_of_another_table(sprat):
    def train(shift, *flags):
        rows = [f"{row * 7 % 40 + shift},{row % 7},{row % 2}\n" for row in range(40)]
        (sprat.folder / "t.csv").write_text("a,b,y\n" + "".join(rows))
        said = sprat("train", "t.csv", "--epochs", 1, *flags).stderr
        return said, (sprat.folder / "model.sprat").read_bytes()

    def kept():
        return [path.read_bytes() for path in sorted(sprat.folder.glob("model.*.sprat"))]

    for flags in (["--plain"], ["--knots", 3], ["--ignore", "b"], ["--seed", 1]):
        _, first = train(0, *flags)
    assert kept() == []
    said, second = train(0.5)  # The same columns and as many rows.
    assert "is now model.1.sprat" in said
    train(0.5, "--target", "b")
    assert kept() == [first, second]
    train(3, "-o", "model.sprat")
    assert kept() == [first, second]


@pytest.mark.parametrize("flags", [[], ["--plain"]])
@pytest.mark.parametrize("change", [("\n3,", "\n2,"), ("\n3,", "\n,"), (",v,", ",u,")])
def test_surveys_of_one_size_and_form_are_told_apart(sprat, change, flags):
    rows = [f"{1 + row % 3},{'uuv'[row // 3 % 3]},{row % 2}\n" for row in range(90)]
    text = "a,b,y\n" + "".join(rows)
    for table in (text, text, text.replace(*change, 1)):
        assert not (sprat.folder / "model.1.sprat").exists()
        (sprat.folder / "t.csv").write_text(table)
        sprat("train", "t.csv", "--epochs", 1, *flags)
    assert (sprat.folder / "model.1.sprat").exists()


def obey_permissions():
    """Root may write anywhere. A program that it starts after this may not."""
    capbset_drop, dac_override = 24, 1
    ctypes.CDLL(None).prctl(capbset_drop, dac_override, 0, 0, 0)


@pytest.mark.may_skip
@pytest.mark.parametrize("locked", ["folder", "file"])
@pytest.mark.parametrize("writer", WRITERS)
def test_what_is_read_only_is_found_before_the_work(sprat, target, writer, locked):
    path = target.parent if locked == "folder" else target
    path.chmod(0o555)
    if subprocess.run(["test", "-w", path], preexec_fn=obey_permissions).returncode == 0:
        pytest.skip("permissions cannot be made to bind here")
    arguments = ["100000000" if word == "2" else word for word in WRITERS[writer]]
    error = sprat.error(*arguments, preexec_fn=obey_permissions)
    assert "out/file: cannot write: Permission denied" in error
    assert "writable" in error
    assert [path.read_bytes() for path in target.parent.iterdir()] == [OLD[writer]]
    path.chmod(0o755)


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ([*ENDLESS, "-o", "out/file", "--log-steps", "-"], 141),
        ([*TRAIN, "-o", "-"], 141),
        (["export", "model.sprat", "--onnx", "-"], 141),
        ([*TRAIN, "--report", "-"], 0),
        (["predict", "model.sprat", "t.csv"], 0),
        (["predict", "model.sprat", "t.csv", "--json"], 0),
        (["evaluate", "model.sprat", "t.csv"], 0),
        (["evaluate", "model.sprat", "t.csv", "--report", "-"], 0),
        (["inspect", "t.csv", "--json"], 0),
        (["devices"], 0),
        (["bench", "matmul", "--device", "cpu", "--sizes", "8"], 0),
        (["doctor", "--replay", RECORDING, "--json"], 0),
        (["completion", "bash"], 0),
        (["--help"], 0),
    ],
)
def test_a_closed_pipe_is_quiet_and_fails_only_if_work_is_lost(
    sprat, target, closed_pipe, arguments, status
):
    streams = {"capture_output": False, "stdout": closed_pipe, "stderr": subprocess.PIPE}
    said = sprat(*arguments, status=status, **streams).stderr
    assert "error" not in said
    assert "pipe" not in said
    assert target.read_bytes() == OLD["model"]


def test_a_closed_pipe_for_messages_alone_costs_nothing(sprat, target, closed_pipe):
    sprat(*WRITERS["model"], capture_output=False, stderr=closed_pipe)
    assert target.read_bytes() == (sprat.folder / "model.sprat").read_bytes()
    target.unlink()
    sprat(*WRITERS["model"], capture_output=False, stdout=closed_pipe)
    assert target.read_bytes() == (sprat.folder / "model.sprat").read_bytes()


def test_messages_do_not_land_in_a_file_when_standard_error_is_closed(sprat, target):
    target.write_bytes(b"")  # An empty file is of any kind.
    sprat(*WRITERS["log"], "--lr", "1e-12", preexec_fn=lambda: os.close(2))
    assert [len(line.split()) for line in target.read_text().splitlines()] == [3] * 6


def test_only_abandoned_temporary_files_are_swept_up(sprat, target):
    import fcntl

    names = [f"{os.uname().nodename}.1-0", f"{os.uname().nodename}.2-0", "far.3-0", "far.4-0"]
    _, busy, recent, stale = paths = [target.parent / f".sprat-{name}.tmp" for name in names]
    for path in paths:
        path.touch()
    os.utime(stale, (0, 0))
    with busy.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        sprat(*WRITERS["model"])
    assert set(target.parent.iterdir()) == {target, busy, recent}

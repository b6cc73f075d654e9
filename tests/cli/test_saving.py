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


@pytest.fixture
def target(sprat, numbers):
    """A file that is about to be replaced, alone in its folder."""
    (sprat.folder / "t.csv").write_bytes(numbers.read_bytes())
    sprat(*TRAIN)
    (sprat.folder / "out").mkdir()
    path = sprat.folder / "out" / "file"
    path.write_bytes(b"old")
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
        target.write_bytes(b"old")
        result = faulty(WRITERS[writer], FAULT=fault, FAULT_AT=call, FAULT_NAMED=named)
        others = [path for path in target.parent.iterdir() if path != target]
        littered += len(others)
        # Each run sweeps up after the one before it.
        assert len(others) <= (fault == "kill")
        if target.read_bytes() == b"old":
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
    assert target.read_bytes() == b"old"


@pytest.mark.parametrize("writer", WRITERS)
def test_the_kernels_own_limit_on_a_files_size(sprat, target, writer):
    import resource

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))

    error = sprat(*WRITERS[writer], status=1, preexec_fn=limit_files).stderr
    assert "out/file: cannot write: File too large" in error
    assert [path.read_bytes() for path in target.parent.iterdir()] == [b"old"]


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
    assert [path.read_bytes() for path in target.parent.iterdir()] == [b"old"]
    path.chmod(0o755)


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize(
    "arguments",
    [
        [*ENDLESS, "-o", "out/file", "--log-steps", "-"],
        [*TRAIN, "-o", "-"],
        ["predict", "model.sprat", "t.csv"],
        ["evaluate", "model.sprat", "t.csv"],
        ["inspect", "t.csv", "--json"],
        ["export", "model.sprat", "--onnx", "-"],
    ],
)
def test_a_closed_pipe_ends_the_command_with_a_message(sprat, target, closed_pipe, arguments):
    streams = {"capture_output": False, "stdout": closed_pipe, "stderr": subprocess.PIPE}
    error = sprat(*arguments, status=1, **streams).stderr
    assert error.count("standard output: cannot write: Broken pipe") == 1
    assert target.read_bytes() == b"old"


def test_a_closed_pipe_for_messages_alone_costs_nothing(sprat, target, closed_pipe):
    sprat(*WRITERS["model"], capture_output=False, stderr=closed_pipe)
    assert target.read_bytes() == (sprat.folder / "model.sprat").read_bytes()
    sprat(*WRITERS["model"], status=1, capture_output=False, stdout=closed_pipe)
    assert target.read_bytes() == (sprat.folder / "model.sprat").read_bytes()


def test_messages_do_not_land_in_a_file_when_standard_error_is_closed(sprat, target):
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

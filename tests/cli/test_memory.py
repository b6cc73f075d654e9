"""Tables larger than --memory, as a user runs them."""

import gzip
import os
import random
import subprocess

import pytest

ROWS = 30_000
SMALL = ("--memory", "2M")
BRIEF = ("--hidden", "8", "--members", "2", "--epochs", "1", "--device", "cpu")
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")


@pytest.fixture(scope="module")
def text():
    draw = random.Random(0)
    lines = ["größe,b,c,d,e,f,g,h,y\n"]
    for _ in range(ROWS):
        row = [draw.gauss(0, 1) for _ in range(8)]
        lines.append(",".join(f"{x:.3f}" for x in row) + f",{int(row[0] > row[1])}\n")
    return "".join(lines)


@pytest.fixture
def table(text, tmp_path):
    (tmp_path / "t.csv").write_bytes(text.encode())
    return tmp_path / "t.csv"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SPRAT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_packed_reencoded_and_piped_tables_give_the_same_model(sprat, table, text, cache):
    assert "streamed from disk" in sprat("train", table, *SMALL, *BRIEF).stderr
    expected = (sprat.folder / "model.sprat").read_bytes()
    for contents in (text.encode(), gzip.compress(text.encode("utf-16"), 1), text.encode("cp1252")):
        sprat("train", "-", *SMALL, *BRIEF, "-o", "piped", input=contents, text=False)
        assert (sprat.folder / "piped").read_bytes() == expected
    assert list(cache.iterdir()) == []


@posix
def test_notes_for_a_closed_stream_do_not_land_in_a_scratch_file(sprat, text, cache):
    train = ("train", "-", *SMALL, *BRIEF)
    sprat(*train, input=text.encode(), text=False)
    sprat(*train, "-o", "silent", input=text.encode(), text=False, preexec_fn=lambda: os.close(2))
    assert (sprat.folder / "silent").read_bytes() == (sprat.folder / "model.sprat").read_bytes()


def test_results_do_not_depend_on_the_limit(sprat, table):
    assert sprat.json("train", table, *SMALL, *BRIEF)["rows"] == ROWS
    for command in (("predict", "model.sprat"), ("inspect", "--json")):
        assert sprat(*command, table, *SMALL).stdout == sprat(*command, table).stdout
    exact = sprat.json("evaluate", "model.sprat", table)
    assert exact["accuracy"] > 0.9
    assert sprat.json("evaluate", "model.sprat", table, *SMALL) == exact | {
        name: pytest.approx(exact[name], abs=1e-4) for name in ("auc", "average_precision")
    }


def test_a_fault_in_the_last_row_is_found_before_any_output(sprat, table, text):
    sprat("train", table, *BRIEF)
    table.write_bytes(f"{text}1,2\n".encode())
    assert f"line {ROWS + 2}: expected 9" in sprat.error("predict", "model.sprat", table, *SMALL)


def test_a_gpu_sees_the_same_batches(sprat, table):
    devices = sprat.json("devices")["devices"]
    if not any(device["usable"] and device["id"].startswith("opencl") for device in devices):
        pytest.skip("needs OpenCL")
    flags = ("--plain", "--hidden", "4", "--epochs", "1", "--batch-size", "256", "--memory", "1M")
    cpu, gpu = (
        sprat("train", table, *flags, "--device", device, "--log-steps", "-")
        for device in ("cpu", "opencl")
    )
    assert "streamed from disk" in gpu.stderr
    assert list(map(float, gpu.stdout.split())) == pytest.approx(
        list(map(float, cpu.stdout.split())), abs=1e-4
    )


def test_runs_at_once_and_a_kill_leave_nothing(sprat, table, cache):
    def start(*flags):
        command = [sprat.program, "train", table, *SMALL, *flags]
        return subprocess.Popen(command, cwd=sprat.folder, stderr=subprocess.PIPE)

    with start("--plain", "--hidden", "8", "--epochs", "1000000", "-o", "never") as doomed:
        try:
            assert any(line.startswith(b"device") for line in doomed.stderr)
            for run in [start(*BRIEF, "-o", name) for name in "ab"]:
                run.communicate()
                assert run.returncode == 0
        finally:
            doomed.kill()
    assert (sprat.folder / "a").read_bytes() == (sprat.folder / "b").read_bytes()
    assert list(cache.iterdir()) == []


@posix
def test_a_disk_that_takes_no_more_is_a_clear_error(sprat, table, cache):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    error = sprat.error("train", table, *SMALL, *BRIEF, preexec_fn=limit)
    assert f"{cache}: cannot keep the table on disk here" in error
    assert "SPRAT_CACHE_DIR" in error
    assert list(cache.iterdir()) == []
    assert not (sprat.folder / "model.sprat").exists()


def test_an_unusable_home_falls_back_on_the_temporary_folder(sprat, table, monkeypatch):
    monkeypatch.delenv("SPRAT_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(table))
    monkeypatch.setenv("TMPDIR", str(sprat.folder))
    assert "streamed from disk" in sprat("train", table, *SMALL, *BRIEF).stderr

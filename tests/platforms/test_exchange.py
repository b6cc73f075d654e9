"""A model that is saved on any platform predicts the same on all."""

import csv
import io
from pathlib import Path

import pytest

# Each, and the kernels that it must choose.
PLATFORMS = {"linux": "", "windows": "", "arm": "NEON", "no-avx": "SSE4", "no-sse4": "portable"}
JOBS = {
    "default": ["--members", 2, "--epochs", 3],
    "regression": ["--target", "temperature", "--members", 2, "--epochs", 3],
    "plain": ["--plain", "--hidden", "24,8", "--activation", "gelu", "--epochs", 3],
}


@pytest.fixture
def programs(request, program, root, windows, tmp_path):
    native = Path(request.config.getoption("--build")).resolve() / "sprat"
    arm = ["qemu-aarch64", "-cpu", "cortex-a72", "-L", "/usr/aarch64-linux-gnu"]
    commands = {
        "linux": [native],
        "windows": windows.words,
        "arm": [*arm, root / "build" / "arm" / "sprat"],
        "no-avx": ["qemu-x86_64", "-cpu", "Westmere", native],
        "no-sse4": ["qemu-x86_64", "-cpu", "qemu64", native],
    }
    return {name: program(words, tmp_path) for name, words in commands.items()}


def predictions(sprat, table):
    text = sprat("predict", "model.sprat", table, "--device", "cpu").stdout.decode()
    header, *rows = csv.reader(io.StringIO(text))
    return header, [float(cell) for row in rows for cell in row[1:] or row]


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("source", PLATFORMS)
def test_a_model_travels(programs, source, job, hires, numbers, record_property):
    table = numbers if job == "plain" else hires
    notes = programs[source]("train", table, *JOBS[job], "--device", "cpu").stderr.decode()
    assert f"cpu ({PLATFORMS[source]}" in notes
    header, expected = predictions(programs[source], table)
    assert len(set(expected)) > 50
    scale = max(map(abs, expected))
    for name, sprat in programs.items():
        found = predictions(sprat, table)
        assert found == (header, pytest.approx(expected, rel=0, abs=1e-5 * scale)), name
        worst = max(abs(a - b) for a, b in zip(found[1], expected, strict=True))
        record_property(name, worst / scale)

"""The installed library, and the project's own checks."""

import csv
import json
import shutil
import subprocess
import sys

import pytest


def test_a_program_builds_against_the_installed_library(
    root, prefix, sprat, numbers, hires, tmp_path
):
    source = root / "examples" / "library"
    subprocess.run(["cmake", source, f"-DCMAKE_PREFIX_PATH={prefix}"], cwd=tmp_path, check=True)
    subprocess.run(["cmake", "--build", tmp_path], check=True)
    program = tmp_path / "train_and_score"
    assert "log_loss 0." in subprocess.check_output([program, numbers, numbers], text=True)
    failed = subprocess.run([program, "gone.csv", numbers], capture_output=True, text=True)
    assert (failed.returncode, failed.stderr.splitlines()[0]) == (1, "gone.csv: no such file.")

    sprat("train", hires, "--epochs", 2)
    first = sprat.json("predict", "model.sprat", hires)
    with hires.open() as file:
        cells = list(csv.reader(file))[1][1:-1]
    serve = [tmp_path / "serve_row", tmp_path / "model.sprat"]
    label, probability = subprocess.check_output([*serve, *cells], text=True).split()
    assert label == first["predictions"][0]
    assert float(probability) == pytest.approx(max(first["probabilities"][0]), rel=1e-5)
    failed = subprocess.run([*serve, "1"], capture_output=True, text=True)
    assert failed.returncode == 1
    assert "takes 5 values, but the row has 1.\n  1: start\n" in failed.stderr


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def run(*command, **options):
    return subprocess.run([sys.executable, *command], capture_output=True, text=True, **options)


SOUND_TREE = {
    "src/base/low.h": "namespace sprat {\n",
    "src/table/door.h": '#include "base/low.h"\n#include "table/values/cell.h"\n',
    "src/table/values/cell.h": "namespace sprat::table {\n",
    "src/train/fit.h": '#include "table/door.h"\nvoid fit(const TrainOptions&);\n',
}


@pytest.mark.parametrize(
    ("files", "fault"),
    [
        ({}, None),
        ({"src/base/a.h": '#include "train/fit.h"'}, "is not below it"),
        ({"src/base/a.h": '#include "../table/door.h"'}, "is not below it"),
        ({"src/train/a.h": '#include "table/values/cell.h"'}, "is private to src/table"),
        ({"src/train/a.h": "#include <unistd.h>"}, "only src/system"),
        ({"src/train/a.h": "auto* home = getenv(name);"}, "on Windows"),
        ({"src/train/a.h": "namespace sprat::table {"}, "is sprat::training"),
        ({"src/train/a.h": "void prepare(const TrainOptions&);"}, "its own options"),
        ({"src/train/a.h": '#include "b.h"', "src/train/b.h": '#include "a.h"'}, "includes itself"),
        ({"src/stray/a.h": ""}, "in no layer"),
        ({f"docs/{page}.md": "" for page in range(41)}, "it has 41 files"),
    ],
)
def test_the_layer_check_finds_each_kind_of_fault(root, tmp_path, files, fault):
    write(tmp_path, SOUND_TREE | files)
    result = run(root / "scripts" / "check_layers.py", tmp_path)
    (line,) = result.stdout.splitlines()
    assert (fault or "The layers hold") in line
    assert result.returncode == (fault is not None)


@pytest.mark.parametrize("faulty", [None, "together.cpp", "alone.cpp"])
def test_clang_tidy_reads_every_file(root, tmp_path, faulty):
    if not shutil.which("clang-tidy"):
        pytest.skip("needs clang-tidy")
    shutil.copy(root / ".clang-tidy", tmp_path)
    together, alone = (tmp_path / "src" / name for name in ("together.cpp", "alone.cpp"))
    unit = tmp_path / "Unity" / "unity_0.cxx"
    commands = [{"directory": "/", "file": str(f), "command": f"c++ -c {f}"} for f in (unit, alone)]
    files = {unit: f'#include "{together}"\n', "compile_commands.json": json.dumps(commands)}
    for file in (together, alone):
        files[file] = "void BadName();\n" if file.name == faulty else "void good_name();\n"
    write(tmp_path, files)
    result = run(root / "scripts" / "tidy.py", tmp_path, together, alone)
    assert f"2 files in 2 units; {int(faulty is not None)} failed" in result.stdout
    assert result.returncode == (faulty is not None)


@pytest.mark.parametrize(
    ("test", "allowed"),
    [
        ("def test(): pytest.skip('needs zsh')", False),
        ("pytest.importorskip('no_such_module')", False),
        ("@pytest.mark.may_skip\ndef test(): pytest.skip('needs root')", True),
        ("def test(data): pass", True),
    ],
)
def test_a_missing_tool_fails_the_strict_run(root, tmp_path, test, allowed):
    shutil.copy(root / "tests" / "conftest.py", tmp_path)
    write(tmp_path, {"test_one.py": f"import pytest\n{test}"})
    result = run("-m", "pytest", "--no-skips", cwd=tmp_path)
    assert (result.returncode == 0) == allowed
    assert ("--no-skips does not allow" in result.stdout) != allowed

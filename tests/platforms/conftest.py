import json
import os
import random
import subprocess
from pathlib import Path

import pytest


class Program:
    """One platform's command, under its emulator. Its streams are bytes."""

    def __init__(self, words, folder):
        self.words = words
        self.folder = folder

    def command(self, *arguments):
        return [*map(str, [*self.words, *arguments])]

    def __call__(self, *arguments, status=0, **options):
        options = {"capture_output": True, "timeout": 600, "cwd": self.folder} | options
        result = subprocess.run(self.command(*arguments), **options)
        assert result.returncode == status, result.stderr.decode(errors="replace")
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


@pytest.fixture(scope="session")
def program():
    return Program


@pytest.fixture(scope="session")
def windows_build(root):
    assert "WINEPREFIX" in os.environ, "Run these through scripts/with-wine."
    return root / "build" / "windows"


@pytest.fixture
def windows(windows_build, tmp_path):
    return Program(["wine", windows_build / "sprat.exe"], tmp_path)


@pytest.fixture(scope="session")
def tutorial_table(request, tmp_path_factory):
    """The tutorial's own, or without the outside data one of the same shape."""
    if folder := request.config.getoption("--data"):
        return Path(folder).resolve() / "diabetes.csv"
    draw = random.Random(0)
    rows = [[round(draw.uniform(-1, 1), 4) for _ in range(8)] for _ in range(759)]
    path = tmp_path_factory.mktemp("tutorial") / "diabetes.csv"
    path.write_text("".join(f"{','.join(map(str, row))},{int(row[1] > -0.3)}\n" for row in rows))
    return path

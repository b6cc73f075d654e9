"""Workers that start afresh, as on Windows and macOS, and on Linux from Python 3.14."""

import subprocess
import sys

import pytest

from sprat.torch.loader.tuning.starting import local_processes, script_obstacle

PRELUDE = """
import multiprocessing, os, sys
import torch
from sprat.torch import DataLoader
from sprat.torch.loader.fetch import _auto
from sprat.torch.loader.tuning import choice

_auto._FIRST_WINDOW = 0.0
choice.Chooser.review = lambda *_: 1
SCALE = 2

class Pids:
    shift = 0
    def __init__(self):
        self.values = torch.arange(12)
    def __len__(self):
        return 12
    def __getitem__(self, i):
        return self.values[i] * SCALE + self.shift, os.getpid()

def epochs(loader, count=1):
    pids = set()
    for _ in range(count):
        batches = list(loader)
        assert [int(value) for value, _ in batches] == [2 * i + Pids.shift for i in range(12)]
        pids |= {int(pid) for _, pid in batches}
    print(len(pids - {os.getpid()}), loader.choice)
"""


def test_a_script_with_workers_only_where_they_are_safe(tmp_path):
    """One script holds all the cases, since each process takes seconds to import torch."""
    script = tmp_path / "train.py"
    script.write_text(
        PRELUDE
        + """
if multiprocessing.current_process().name == "MainProcess":
    epochs(DataLoader(Pids(), multiprocessing_context="spawn"))

if __name__ == "__main__":
    class Hidden(Pids):
        pass

    multiprocessing.set_start_method("spawn")
    epochs(DataLoader(Hidden()))
    loader = DataLoader(Pids())
    epochs(loader, 3)
    setattr(Pids, "shift", 1)
    epochs(loader)
"""
    )
    result = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    unguarded, hidden, guarded, changed = result.stdout.splitlines()
    assert unguarded.startswith("0 no workers") and "not under `if __name__" in unguarded
    assert hidden.startswith("0 no workers") and "`Hidden`" in hidden
    assert guarded.startswith("1 1 worker:")
    assert changed.startswith("0 no workers") and "changes a class" in changed


SCRIPT = """\
RATE, TABLE = 1, {}
def main():
    global late
    late = 1
train()
if '__main__' == __name__:
    import numpy as np
    args = parse()
    Rows.size = 3
    main()
else:
    train()
"""


@pytest.mark.parametrize(
    ("line", "needed", "obstacle"),
    [
        (10, {"RATE": 1, "main": script_obstacle, "os": sys}, ""),
        (5, {}, "not under"),
        (12, {}, "not under"),
        (0, {}, "not under"),
        (None, {"RATE": 1}, ""),
        (None, {"args": 1}, "`args`"),
        (10, {"args": 1}, "`args`"),
        (10, {"np": sys}, "`np`"),
        (10, {"late": 1}, "`late`"),
        (10, {"Rows": int}, "`Rows`"),
        (10, {"TABLE": {}}, "`TABLE`"),
    ],
)
def test_what_a_script_must_be_like(line, needed, obstacle):
    found = script_obstacle(SCRIPT, line, needed)
    assert obstacle in found
    assert bool(found) == bool(obstacle)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, 1),
        ({"LOCAL_WORLD_SIZE": "2", "MASTER_ADDR": "localhost"}, 2),
        ({"MASTER_ADDR": "127.0.0.1"}, 4),
        ({"MASTER_ADDR": "another-node"}, 1),
    ],
)
def test_ranks_on_this_machine(monkeypatch, variables, expected):
    monkeypatch.setattr("os.environ", variables)
    monkeypatch.setattr("torch.distributed.is_initialized", lambda: True)
    monkeypatch.setattr("torch.distributed.get_world_size", lambda: 4)
    assert local_processes() == expected

"""What `sprat doctor` costs a run, and what --apply saves the tutorial.

python doctor.py SPRAT [--data FOLDER] [--pairs N] [--only NAME]
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[1] / "tests" / "doctor" / "scripts"
CONVNET = """
from parts import Images, convnet, train
from torch.utils.data import DataLoader
train(convnet(), DataLoader(Images(1024, work=0.0002), 64, num_workers=2), epochs=18)
"""

# Whole runs differ by more than watching costs, so it is also switched on and off within one: all
# of the probe's patches are taken back, and the watcher, which samples the stack, is stopped. Work
# that falls due meanwhile is only put off, so it is on for eight stretches in nine.
SWITCHED = """
import os, signal, statistics, sys, time, torch
from _sprat_probe.core import patches
from torch import nn
from torch.utils.data import DataLoader, TensorDataset
rows = TensorDataset(torch.rand(759, 8), torch.rand(759, 1).round())
loader = DataLoader(rows, 32, shuffle=True)
layers = nn.Linear(8, 6), nn.Sigmoid(), nn.Linear(6, 4), nn.Sigmoid(), nn.Linear(4, 1), nn.Sigmoid()
model = nn.Sequential(*layers)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
def step_seconds(is_watched):
    for owner, name, plain, patch in patches.made:
        setattr(owner, name, patch if is_watched else plain)
    os.kill(os.getppid(), signal.SIGCONT if is_watched else signal.SIGSTOP)
    began = time.perf_counter()
    for _ in range(2):
        for inputs, labels in loader:
            loss = nn.functional.binary_cross_entropy(model(inputs), labels)
            loss.item()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return (time.perf_counter() - began) / (2 * len(loader))
try:
    turns = [[step_seconds(place != 4) for place in range(9)] for _ in range(800)]
finally:
    os.kill(os.getppid(), signal.SIGCONT)
off = statistics.mean(turn[4] for turn in turns)
costs = [((sum(turn) - turn[4]) / 8 - turn[4]) / off for turn in turns]
print(f"switched: a step takes {off * 1e6:.0f} µs unwatched")
for title, part in (("in all", costs), ("in the first tenth", costs[:80])):
    error = statistics.stdev(part) / len(part) ** 0.5
    print(f"  {statistics.mean(part):+.1%} ± {error:.1%} {title}")
"""


def timed(command: list[str]) -> tuple[float, int]:
    """Seconds, and lines of output."""
    environment = os.environ | {"PYTHONPATH": str(SCRIPTS)}
    with tempfile.TemporaryFile() as output:
        began = time.perf_counter()
        subprocess.run(
            command, env=environment, stdout=output, stderr=subprocess.DEVNULL, check=True
        )
        seconds = time.perf_counter() - began
        output.seek(0)
        return seconds, sum(1 for _ in output)


def overhead(name: str, doctor: list[str], saved: Path, command: list[str], pairs: int) -> None:
    alone: list[float] = []
    watched: list[float] = []
    for pair in range(pairs):
        turns = [(alone, command), (watched, [*doctor, "--", *command])]
        for times, words in turns if pair % 2 == 0 else reversed(turns):
            times.append(timed(words)[0])
    run = json.loads(saved.read_text(encoding="utf-8"))["recording"]
    change = statistics.median(watched) / statistics.median(alone) - 1
    own = run["own_cpu_seconds"] / run["seconds"]
    print(f"{name}: {change:+.1%}; the watcher took {own:.1%} of a core")
    for title, times in (("alone", alone), ("watched", watched)):
        print(f"  {title:8}", *(f"{seconds:.2f} s" for seconds in times), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sprat")
    parser.add_argument("--data", type=Path, help="a folder with diabetes.csv")
    parser.add_argument("--pairs", type=int, default=2)
    parser.add_argument("--only", choices=["workers", "steps", "convnet", "switched", "apply"])
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        saved, table = Path(folder, "run.json"), Path(folder, "table.csv")
        rows = ([*(random.random() for _ in range(8)), row % 2] for row in range(759))
        table.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        if arguments.data:
            table = arguments.data / "diabetes.csv"
        doctor = [arguments.sprat, "doctor", "--save", str(saved)]
        tutorial = [sys.executable, str(SCRIPTS / "tutorial.py"), str(table)]
        workloads = {
            "workers": [*tutorial, "100", "8"],  # The most processes.
            "steps": [*tutorial, "1400", "0"],  # The most calls of the probe.
            "convnet": [sys.executable, "-c", CONVNET],  # No core to spare.
        }
        for name, command in workloads.items():
            if arguments.only in (None, name):
                overhead(name, doctor, saved, command, arguments.pairs)
        if arguments.only in (None, "switched"):
            command = [*doctor, "-q", "--", sys.executable, "-c", SWITCHED]
            subprocess.run(command, env=os.environ | {"PYTHONPATH": str(SCRIPTS)}, check=True)
        if arguments.only in (None, "apply"):
            before, steps = timed(workloads["workers"])
            after, steps_after = timed([*doctor, "--apply", "--", *workloads["workers"]])
            print(f"apply: {before / after:.1f}× as fast")
            print(f"  {steps} steps in {before:.1f} s, then {steps_after} in {after:.1f} s")


if __name__ == "__main__":
    main()

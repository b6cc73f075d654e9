"""What --checkpoint costs. Prints the table in docs/checkpoints.md.

`train_seconds` leaves out the saves, so the cost is what they add to the rest of the command's
time. That is far steadier than the difference between two whole runs.
"""

import argparse
import json
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

# Each has a number of epochs for a run of several seconds.
RUNS = [
    ("--plain --hidden 6,4", 12000),
    ("", 200),
    ("--hidden 512,512", 10),
]


def write_table(path: Path, rows: int = 20000, columns: int = 12) -> None:
    chance = random.Random(0)
    with path.open("w") as file:
        for _ in range(rows):
            row = [chance.gauss(0, 1) for _ in range(columns)]
            label = int(row[0] * row[1] + row[2] > 0)
            print(*(f"{value:.4f}" for value in row), label, sep=",", file=file)


def run(sprat: Path, folder: Path, flags: str) -> tuple[float, float, int]:
    """The seconds in all, those outside training, and the steps."""
    (folder / "run").unlink(missing_ok=True)
    command = [str(sprat), "train", "t.csv", "--json", "-q", "--device", "cpu", *flags.split()]
    start = time.perf_counter()
    result = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    seconds = time.perf_counter() - start
    report = json.loads(result.stdout)
    return seconds, seconds - report["train_seconds"], report["steps"]


def measure(sprat: Path, folder: Path, flags: str, epochs: int) -> str:
    brief = f"{flags} --epochs 1"
    without = statistics.median(run(sprat, folder, brief)[1] for _ in range(3))
    _, outside, steps = run(sprat, folder, f"{brief} --checkpoint run --checkpoint-every 0")
    save = (outside - without) / (steps + 1)

    whole = f"{flags} --epochs {epochs} --checkpoint run"
    seconds, outside = sorted(
        (run(sprat, folder, whole)[:2] for _ in range(3)), key=lambda r: r[1]
    )[1]
    size = (folder / "run").stat().st_size
    name = f"`{flags}`" if flags else "The default recipe"
    share = (outside - without) / seconds
    return f"| {name} | {size / 1e6:.2g} MB | {save * 1e3:.3g} ms | {seconds:.1f} s | {share:.1%} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sprat", type=Path, help="the command")
    parser.add_argument("--folder", help="on the disk to be measured [the temporary folder]")
    arguments = parser.parse_args()
    print("| Flags | File | One save | Run | Cost |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=arguments.folder) as name:
        write_table(Path(name) / "t.csv")
        for flags, epochs in RUNS:
            print(measure(arguments.sprat.resolve(), Path(name), flags, epochs), flush=True)


if __name__ == "__main__":
    main()

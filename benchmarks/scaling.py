"""How time grows with the columns for --importance, a category's levels, and the classes.

    python benchmarks/scaling.py build/release/sprat [OTHER_SPRAT ...]

Each job runs at a usual size and at ten times that, on one thread, and is timed in CPU seconds.
"""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

COMMON = ["--threads", "1", "--device", "cpu", "--quiet"]


def write(path: Path, columns: dict[str, NDArray[np.generic]]) -> Path:
    cells = np.stack([column.astype(str) for column in columns.values()], axis=1)
    np.savetxt(path, cells, "%s", ",", header=",".join(columns), comments="")
    return path


def numbers(rows: int, count: int) -> dict[str, NDArray[np.float64]]:
    values = np.random.default_rng(0).normal(size=(count, rows)).round(3)
    return {f"x{index}": column for index, column in enumerate(values)}


def cpu_seconds(*command: str | Path) -> float:
    before = os.times()
    subprocess.run([*command, *COMMON], check=True, capture_output=True)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def importance(sprat: Path, folder: Path, columns: int) -> float:
    inputs = numbers(2000, columns)
    table = write(folder / "t.csv", {**inputs, "y": inputs["x0"] + inputs["x1"] ** 2})
    cpu_seconds(sprat, "train", table, "-o", folder / "m.sprat", "--epochs", "2")
    return cpu_seconds(sprat, "evaluate", folder / "m.sprat", table, "--importance")


def levels(sprat: Path, folder: Path, count: int) -> float:
    rows = 100_000
    random = np.random.default_rng(1)
    inputs = numbers(rows, 8)
    level = random.integers(count, size=rows)
    target = inputs["x0"] + random.normal(size=count)[level] + random.normal(size=rows) > 0
    names = np.char.add("level", level.astype(str))
    table = write(folder / "t.csv", {**inputs, "shop": names, "y": target})
    return cpu_seconds(sprat, "train", table, "-o", folder / "m.sprat")


def classes(sprat: Path, folder: Path, count: int) -> float:
    rows = 20_000
    random = np.random.default_rng(1)
    label = random.integers(count, size=rows)
    inputs = {
        name: (noise / 2 + random.normal(size=count)[label]).round(3)
        for name, noise in numbers(rows, 16).items()
    }
    table = write(folder / "t.csv", {**inputs, "y": np.char.add("class", label.astype(str))})
    return cpu_seconds(sprat, "train", table, "-o", folder / "m.sprat")


JOBS: dict[str, tuple[Callable[[Path, Path, int], float], list[int]]] = {
    "columns": (importance, [50, 500]),
    "levels": (levels, [16, 1638, 16384]),
    "classes": (classes, [100, 1000]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="+", type=Path)
    parser.add_argument("--only", choices=JOBS, nargs="+", default=JOBS)
    given = parser.parse_args()
    print("| Job |", " | ".join(map(str, given.programs)), "|")
    print("|---|" + "--:|" * len(given.programs))
    for name in given.only:
        job, sizes = JOBS[name]
        for size in sizes:
            times = []
            for program in given.programs:
                with tempfile.TemporaryDirectory() as folder:
                    times.append(f"{job(program.resolve(), Path(folder), size):.2f} s")
            print(f"| {size:,} {name} |", " | ".join(times), "|", flush=True)


if __name__ == "__main__":
    main()

"""Train on, predict and score a table far larger than --memory, and compare with one in memory.

    python benchmarks/memory.py build/dev

Peak resident memory is the kernel's own figure for the process, so pages of mapped files count.
Rows per second are training's alone, as `train_seconds` is; whole times include the reading.
The table is sorted by its label. It needs about twice its size on disk, and for the run in memory
about as much memory as its size.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

COLUMNS = 28
CELL = len("+0.123456,")
BLOCK_ROWS = 100_000
MOST_RESIDENT = 1.25  # Times --memory: 320 MB for 256M.
LEAST_SPEED = 0.8
MOST_GROWTH = 11
RECIPES = {"plain": "--plain --epochs 1", "tiny": "--plain --hidden 6,4 --epochs 1"}
# One pass of the default recipe over so many rows takes many minutes.
TIMED = ("train --time-limit 60s", "tune --time-limit 60s")


@dataclass(frozen=True)
class Run:
    report: dict[str, Any]
    seconds: float
    resident: float  # In MB.


def write_table(path: Path, rows: int, seed: int, by_label: bool) -> None:
    """Numbers with six decimals, and a noisy label. Python's own formatting would take minutes."""
    random = np.random.default_rng(seed)
    with path.open("wb") as file:
        file.write(",".join([*(f"x{column}" for column in range(COLUMNS)), "y\n"]).encode())
        for start in range(0, rows, BLOCK_ROWS):
            count = min(BLOCK_ROWS, rows - start)
            millionths = random.integers(-1_999_999, 2_000_000, (count, COLUMNS), dtype=np.int32)
            x = millionths[:, :4] / 1e6
            score = x[:, 0] * (x[:, 1] + np.sin(2 * x[:, 2])) + random.normal(0, 0.5, count)
            label = score > 0
            if by_label:  # Turning x0 round turns the label round, and keeps the distribution.
                wanted = 2 * np.arange(start, start + count) >= rows
                millionths[label != wanted, 0] *= -1
                label = wanted
            cells = np.empty((count, COLUMNS, CELL), np.uint8)
            cells[:] = np.frombuffer(b" 0.000000,", np.uint8)
            cells[..., 0] += (millionths < 0) * np.uint8(ord("-") - ord(" "))
            digits = np.abs(millionths)
            for place in (8, 7, 6, 5, 4, 3, 1):
                digits, digit = np.divmod(digits, 10)
                cells[..., place] += digit.astype(np.uint8)
            ends = np.stack([label + ord("0"), np.full(count, ord("\n"))], 1).astype(np.uint8)
            file.write(np.hstack([cells.reshape(count, -1), ends]).tobytes().replace(b" ", b""))


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.program = options.build.resolve() / "sprat"
        self.folder = folder
        self.limit = f"--memory {options.megabytes}M"
        self.half_limit = f"--memory {options.megabytes // 2}M"
        self.most_resident = MOST_RESIDENT * options.megabytes
        self.rows = round(options.gigabytes * 1e9 / (COLUMNS * (CELL - 0.5) + 2))
        self.summaries: list[str] = []
        self.missed: list[str] = []

    def table(self, rows: int, by_label: bool = True) -> str:
        path = self.folder / f"{'sorted' if by_label else 'shuffled'}-{rows}.csv"
        if not path.exists():
            # In a process of its own, since a child starts with its parent's peak memory.
            subprocess.run([sys.executable, __file__, "--write", path, str(rows), str(+by_label)],
                           check=True)  # fmt: skip
        return path.name

    def run(self, command: str) -> Run:
        start = time.perf_counter()
        with subprocess.Popen(
            [self.program, *command.split(), "--json", "--quiet", "--device", "cpu"],
            cwd=self.folder,
            env=os.environ | {"SPRAT_CACHE_DIR": str(self.folder)},
            stdout=subprocess.PIPE,
        ) as child:
            assert child.stdout is not None
            output = child.stdout.read()
            _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            sys.exit(f"sprat {command} failed")
        return Run(json.loads(output), time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)

    def expect(self, met: bool, goal: str) -> None:
        if not met:
            self.missed.append(goal)

    def train(self, name: str) -> None:
        """In memory, streamed, and on a tenth of the rows.

        The tenth's encoded rows fit the limit, which spares it the shuffle on disk. So it is run
        again with half the limit, to tell that step from growth.
        """
        large, test = self.table(self.rows), self.table(BLOCK_ROWS, by_label=False)
        runs = []
        for table, limit in [
            (large, "--memory 1024G"),
            (large, self.limit),
            (self.table(self.rows // 10), self.limit),
            (self.table(self.rows // 10), self.half_limit),
        ]:
            run = self.run(f"train {table} {RECIPES[name]} {limit} -o model")
            loss = self.run(f"evaluate model {test}").report["log_loss"]
            runs.append(run)
            where = "in memory" if len(runs) == 1 else f"`{limit}`"
            print_row(RECIPES[name], where, run, steps_per_second(run), loss)
        whole, streamed, tenth, streamed_tenth = runs
        speed = steps_per_second(streamed) / steps_per_second(whole)
        growth = streamed.seconds / tenth.seconds
        self.summaries.append(
            f"{name}: streamed at {speed:.0%} of the speed ({whole.seconds / streamed.seconds:.0%} "
            f"with the reading), in {growth:.1f}× the time of a tenth "
            f"({streamed.seconds / streamed_tenth.seconds:.1f}× if that is streamed too)."
        )
        self.expect(streamed.resident < self.most_resident, f"{name}: resident memory")
        self.expect(speed >= LEAST_SPEED, f"{name}: speed")
        self.expect(growth <= MOST_GROWTH, f"{name}: growth")

    def timed(self) -> None:
        """The default recipe and the search, for their memory."""
        large, test = self.table(self.rows), self.table(BLOCK_ROWS, by_label=False)
        for command in TIMED:
            run = self.run(f"{command} {large} {self.limit} -o model")
            loss = self.run(f"evaluate model {test}").report["log_loss"]
            print_row(command, f"`{self.limit}`", run, loss=loss)
            self.expect(run.resident < self.most_resident, f"{command}: resident memory")

    def apply(self) -> None:
        """The commands that only read, on the table and on a tenth of it."""
        self.run(f"train {self.table(BLOCK_ROWS, by_label=False)} {RECIPES['plain']} -o model")
        for command in ("predict model {} -o " + os.devnull, "evaluate model {}"):
            for rows in (self.rows // 10, self.rows):
                run = self.run(f"{command.format(self.table(rows))} {self.limit}")
                name = command.split()[0]
                print_row(name, f"`{self.limit}`", run)
                self.expect(run.resident < self.most_resident, f"{name}: resident memory")


def print_row(
    command: str, limit: str, run: Run, speed: float | None = None, loss: float | None = None
) -> None:
    steps = "" if speed is None else f"{speed:,.0f} "
    score = "" if loss is None else f"{loss:.4f} "
    print(
        f"| `{command}` | {run.report['rows']:,} | {limit} | {run.resident:,.0f} MB "
        f"| {steps}| {run.seconds:.1f} s | {score}|",
        flush=True,
    )


def steps_per_second(run: Run) -> float:
    """Both runs have batches of the same size, so this is in proportion to the rows."""
    return float(run.report["steps"] / run.report["train_seconds"])


def main() -> int:
    if sys.argv[1:2] == ["--write"]:
        path, rows, by_label = sys.argv[2:]
        write_table(Path(path), int(rows), seed=int(rows), by_label=by_label == "1")
        return 0

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("build", type=Path, help="CMake's build folder")
    parser.add_argument("--gigabytes", type=float, default=4, help="of the table")
    parser.add_argument("--megabytes", type=int, default=256, help="for --memory")
    parser.add_argument("--folder", type=Path, help="keeps the tables for the next time")
    parts = [*RECIPES, "timed", "apply"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=options.build) as temporary:
        bench = Bench(options, (options.folder or Path(temporary)).resolve())
        bench.folder.mkdir(exist_ok=True)
        size = (bench.folder / bench.table(bench.rows)).stat().st_size
        print(f"{bench.rows:,} rows of {COLUMNS} numbers and a label, {size / 1e9:.2f} GB")
        print("| Command | Rows | Limit | Resident | Steps a second | Whole time | Test loss |")
        print("|---|--:|---|--:|--:|--:|--:|")
        for part in options.only:
            if part == "apply":
                bench.apply()
            elif part == "timed":
                bench.timed()
            else:
                bench.train(part)
    print(*bench.summaries, sep="\n")
    print(f"Goals missed: {'; '.join(bench.missed)}." if bench.missed else "All goals met.")
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())

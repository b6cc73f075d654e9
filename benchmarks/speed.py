"""Times the sprat command beside its peers, and prints the tables of docs/benchmarks.md.

    python benchmarks/speed.py build/dev [--data FOLDER] [--only tiny small ...]

Everything runs on one pinned core, but for the two-thread column and the tutorial. Contestants
take turns, round after round, and each keeps its best time, so that a noisy spell hits them alike.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

# The peers size their thread pools when they are imported.
ENVIRONMENT = dict(os.environ)
CORES = sorted(os.sched_getaffinity(0))
os.sched_setaffinity(0, CORES[:1])
os.environ["OMP_NUM_THREADS"] = "1"

from peers import PEERS, jax_scan, pytorch  # noqa: E402
from shapes import SHAPES, Shape, make_table, write_table  # noqa: E402

MEMBERS = 256
PARTS = ["tutorial", "members", "bf16", *SHAPES]


def run(command: Sequence[object], cores: Sequence[int]) -> str:
    """Its standard output. A child inherits the affinity of the thread that starts it."""
    os.sched_setaffinity(0, cores)
    try:
        words = [str(word) for word in command]
        return subprocess.check_output(words, stderr=subprocess.DEVNULL, env=ENVIRONMENT, text=True)
    finally:
        os.sched_setaffinity(0, CORES[:1])


def seconds_of(action: Any, *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def train_command(build: Path, shape: Shape, table: Path, folder: Path) -> list[object]:
    flags = ["--plain", *shape.flags, "--json"]
    return [build / "sprat", "train", table, *flags, "-o", folder / "model.sprat"]


def train_seconds(command: list[object], shape: Shape, threads: int, members: int = 1) -> float:
    flags = ["--members", members, "--device", "cpu", "--threads", threads]
    report = json.loads(run([*command, *flags], CORES[:threads]))
    if (report["steps"], report["members"]) != (shape.steps, members):
        sys.exit(f"sprat took {report['steps']} steps with {report['members']} members")
    return float(report["train_seconds"])


def measure_peak(build: Path) -> tuple[float, str]:
    """One core's multiply-add operations per second, and the instruction set."""
    flags = "filter=peak", "min_time=0.05", "repetitions=20", "format=json"
    command = [build / "benchmarks" / "step_benchmark", *(f"--benchmark_{flag}" for flag in flags)]
    runs = json.loads(run(command, CORES[:1]))["benchmarks"]
    return max(entry["flops"] for entry in runs), runs[0]["label"]


def compare_steps(build: Path, name: str, rounds: int, peak: float, folder: Path) -> str:
    shape = SHAPES[name]
    command = train_command(build, shape, write_table(shape, folder / "table.csv"), folder)
    fits = {peer: make(shape, *make_table(shape)) for peer, make in PEERS.items()}
    for fit in fits.values():
        fit()  # Compiles, and warms up.

    times = [
        [*map(seconds_of, fits.values()), *(train_seconds(command, shape, n) for n in (1, 2))]
        for _ in range(rounds)
    ]
    *peers, one, two = (min(column) / shape.steps for column in zip(*times, strict=True))
    cells = [
        name,
        *(f"{step * 1e6:,.{2 if step < 1e-4 else 0}f}" for step in [*peers, one]),
        f"{min(peers) / one:.2f}×",
        f"{shape.flops_per_step / one / peak:.0%}",
        f"{one / two:.2f}×",
    ]
    return "| " + " | ".join(cells) + " |"


def compare_precisions(build: Path, name: str, rounds: int, folder: Path) -> str:
    shape = SHAPES[name]
    command = train_command(build, shape, write_table(shape, folder / "table.csv"), folder)
    fit = pytorch(shape, *make_table(shape), bf16=True)
    fit()
    times = [
        [
            seconds_of(fit),
            *(train_seconds([*command, "--precision", p], shape, 1) for p in ("float32", "bf16")),
        ]
        for _ in range(rounds)
    ]
    theirs, usual, ours = (min(column) / shape.steps * 1e6 for column in zip(*times, strict=True))
    ratios = f"{usual / ours:.2f}× | {theirs / ours:.2f}×"
    return f"| {name} | {theirs:,.0f} | {usual:,.0f} | {ours:,.0f} | {ratios} |"


def compare_members(build: Path, rounds: int, folder: Path) -> None:
    shape = SHAPES["tiny"]
    command = train_command(build, shape, write_table(shape, folder / "table.csv"), folder)
    fit = jax_scan(shape, *make_table(shape), MEMBERS)
    fit()
    # sprat's runs are short, so a noisy spell can cover one whole. It gets more of them.
    theirs, ones, twos = [], [], []
    for _ in range(rounds):
        theirs.append(seconds_of(fit))
        for _ in range(3):
            ones.append(train_seconds(command, shape, 1, MEMBERS))
            twos.append(train_seconds(command, shape, 2, MEMBERS))
    print("| µs per step of one model | JAX's `vmap` | sprat | Lead | Two threads |")
    print("|---|--:|--:|--:|--:|")
    for title, rank in [("best", 0), ("median", 0.5)]:
        jax, one, two = (
            sorted(times)[int(rank * len(times))] / shape.steps / MEMBERS
            for times in (theirs, ones, twos)
        )
        figures = f"{jax * 1e6:.2f} | {one * 1e6:.3f} | {jax / one:.2f}× | {one / two:.2f}×"
        print(f"| {MEMBERS} tiny members, {title} | {figures} |")
    print(flush=True)


def compare_tutorial(build: Path, data: Path | None, folder: Path) -> None:
    shape = SHAPES["tiny"]
    table = data / "diabetes.csv" if data else write_table(shape, folder / "table.csv", 759)
    script = seconds_of(run, [sys.executable, Path(__file__).parent / "tutorial.py", table], CORES)
    command = train_command(build, shape, table, folder)
    ours = statistics.median(seconds_of(run, command, CORES) for _ in range(51))
    # Asked of GNU time: a child of this process would inherit its high-water mark.
    threads = json.loads(run(["time", "-f", "%M", "-o", folder / "peak", *command], CORES))[
        "threads"
    ]
    resident = int((folder / "peak").read_text()) * 1024 / 1e6
    print(
        f"Tutorial, whole process: script {script:.1f} s, sprat {ours * 1e3:.1f} ms "
        f"(median of 51), {script / ours:,.0f}×; {resident:.1f} MB resident, {threads} thread\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a CMake build folder with the benchmarks")
    parser.add_argument("--data", type=Path, help="a folder with diabetes.csv; else a stand-in")
    parser.add_argument("--only", nargs="+", choices=PARTS)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    chosen = arguments.only or PARTS
    warnings.simplefilter("ignore")

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "tutorial" in chosen:
            compare_tutorial(arguments.build, arguments.data, folder)
        if "members" in chosen:
            compare_members(arguments.build, arguments.rounds, folder)
        if "bf16" in chosen and "avx512_bf16" in Path("/proc/cpuinfo").read_text():
            print("| µs per step | PyTorch, autocast | float32 | bf16 | Over float32 | Lead |")
            print("|---|" + "--:|" * 5)
            for shape in ("medium", "wide"):
                print(compare_precisions(arguments.build, shape, arguments.rounds, folder))
            print(flush=True)
        if not set(chosen) & set(SHAPES):
            return
        peak, instructions = measure_peak(arguments.build)
        print(f"Multiply-add peak of one core ({instructions}): {peak / 1e9:.1f} GFLOPS\n")
        columns = ["µs per step", *PEERS, "sprat", "Lead", "Of peak", "Two threads"]
        print("| " + " | ".join(columns) + " |\n|---|" + "--:|" * (len(columns) - 1))
        for shape in SHAPES:
            if shape in chosen:
                print(
                    compare_steps(arguments.build, shape, arguments.rounds, peak, folder),
                    flush=True,
                )


if __name__ == "__main__":
    main()

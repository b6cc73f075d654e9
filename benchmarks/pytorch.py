"""Times a PyTorch model on sprat's engine beside PyTorch itself, and prints Markdown tables.

    python benchmarks/pytorch.py SPRAT [--data FOLDER] [--only PART ...] [--threads N ...]

SPRAT is the command, and this Python must have the package. Contestants take turns, round after
round, and each keeps its best time, so that a noisy spell hits them alike.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from shapes import SHAPES, write_table

HERE = Path(__file__).resolve().parent
NETWORKS = [*SHAPES, "mixed"]
WAYS = ["fit", "compile_step", "accelerate"]

# Runs a script as it is, with a seed. Its loop lasts from its loader's first use to its end.
TIMED_SCRIPT = """
import runpy, sys, time, torch
kind, starts = torch.utils.data.DataLoader, []
plain = kind.__iter__
kind.__iter__ = lambda self: starts.append(time.perf_counter()) or plain(self)
torch.manual_seed(0)
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
print(time.perf_counter() - starts[0])
"""


def output_of(command: list[Any], threads: int = 1) -> str:
    """Of a new process. It goes to a file, which no reader slows."""
    with tempfile.TemporaryFile("w+") as output:
        subprocess.run(
            [str(word) for word in command],
            stdout=output,
            env=os.environ | {"OMP_NUM_THREADS": str(threads), "PYTHONWARNINGS": "ignore"},
            check=True,
        )
        output.seek(0)
        return output.read()


def job(name: str, *arguments: object, threads: int = 1) -> Any:
    command = [sys.executable, HERE / "pytorch_jobs.py", name, json.dumps(arguments)]
    return json.loads(output_of(command, threads))


def difference(one: list[float], other: list[float]) -> str:
    largest = max(abs(a - b) for a, b in zip(one, other, strict=True))
    return f"{largest:.0e}".replace("e-0", "e-") if largest else "0"


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 20 else f"{ratio:.{1 if ratio >= 2 else 2}f}×"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def head(title: str, *names: str) -> None:
    print(f"\n{title}\n")
    row(*names)
    print("|---" + "|--:" * (len(names) - 1) + "|")


def compare(title: str, plain: list[Any], ours: list[Any]) -> None:
    """Each is a list of runs, which have their seconds and their losses."""
    before, after = (min(run["seconds"] for run in runs) for runs in (plain, ours))
    gap = difference(plain[0]["losses"], ours[0]["losses"])
    typical = [statistics.median(run["seconds"] for run in runs) for runs in (plain, ours)]
    medians = times(typical[0] / typical[1]) if len(plain) > 1 else ""
    row(title, duration(before), duration(after), times(before / after), medians, gap)


def time_fit(table: Path, rounds: int) -> None:
    runs = [[job("tutorial", str(table), way) for way in ("eager", "fit")] for _ in range(rounds)]
    compare("`fit`: 500 epochs, set-up included", *map(list, zip(*runs, strict=True)))


def time_step(table: Path, rounds: int) -> None:
    result = job("tutorial_steps", str(table), rounds)
    compare("`compile_step`: a step", [result["eager"]], [result["compile_step"]])


def time_apply(sprat: Path, script: Path | None, table: Path, rounds: int) -> None:
    def timed(doctor: list[Any], workers: int) -> dict[str, Any]:
        own = [HERE.parent / "tests/doctor/scripts/tutorial.py", table, 100, workers]
        words = [script, table, "--workers", workers] if script else own
        *lines, seconds = output_of([*doctor, sys.executable, "-c", TIMED_SCRIPT, *words]).split()
        return {"seconds": float(seconds), "losses": [float(word) for word in lines[2::3]]}

    doctor = [sprat, "doctor", "-q", "--apply", "--"]
    runs = [[timed([], 0), timed(doctor, 8)] for _ in range(rounds)]
    compare("`doctor --apply`: the script's loop", *map(list, zip(*runs, strict=True)))


def time_networks(names: list[str], thread_counts: list[int], rounds: int) -> None:
    for threads in thread_counts:
        results = job("networks", names, rounds, threads=threads)
        title = f"A step on {threads} thread{'s' * (threads > 1)}"
        title += ", and how many times as fast it is as eager and as `torch.compile`:"
        head(title, "Network", "Eager", "`torch.compile`", *(f"`{way}`" for way in WAYS))
        for name, result in results.items():
            seconds = {way: run["seconds"] for way, run in result.items()}
            peers = min(seconds["eager"], seconds["fused"]), seconds["torch.compile"]
            ours = [
                f"{duration(each)} ({', '.join(times(peer / each) for peer in peers)})"
                for each in (seconds[way] for way in WAYS)
            ]
            row(name, *map(duration, peers), *ours)

    title = "The largest difference from eager in any step's loss, without dropout:"
    head(title, "Network", "Steps", "Fused Adam", *(f"`{way}`" for way in WAYS))
    for name, result in results.items():
        eager = result["eager"]["losses"]
        gaps = (difference(eager, result[way]["losses"]) for way in ["fused", *WAYS])
        row(name, f"{len(eager):,}", *gaps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sprat", type=Path)
    parser.add_argument("--data", type=Path, help="a folder with diabetes.csv")
    parser.add_argument("--script", type=Path, help="default: DATA/../workloads/tutorial.py")
    parts = ["fit", "step", "apply", *NETWORKS]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2], help="for the networks")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        if given.data:
            table, published = given.data / "diabetes.csv", given.data / "../workloads/tutorial.py"
            given.script = given.script or (published if published.is_file() else None)
        else:
            table = write_table(SHAPES["tiny"], Path(folder, "table.csv"), rows=759)
        if set(given.only) - set(NETWORKS):
            title = "The tutorial's model and table, on one thread, beside PyTorch with no workers:"
            head(
                title, "", "PyTorch", "sprat", "As fast", "By medians", "Largest difference in loss"
            )
        if "fit" in given.only:
            time_fit(table, given.rounds)
        if "step" in given.only:
            time_step(table, 10 * given.rounds)
        if "apply" in given.only:
            time_apply(given.sprat, given.script, table, 3 * given.rounds)
    if names := [name for name in NETWORKS if name in given.only]:
        time_networks(names, given.threads, given.rounds)


if __name__ == "__main__":
    main()

"""Times `sprat train` on a GPU beside PyTorch, eager and with CUDA graphs, against sprat's goals.

    python benchmarks/gpu.py build/release/sprat cuda:0 [opencl:0 ...]

Prints tables in Markdown, and exits with 1 if a goal was missed or could not be measured. On a CPU
that poses as an OpenCL device it is a rehearsal: PyTorch runs on the CPU, and nothing is judged.
"""

import argparse
import ctypes
import dataclasses
import functools
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

import gpu_peers
import numpy as np
from shapes import SHAPES, Shape, make_table

LEAST_GPU_USE = 0.9
MOST_HOST_CORES = 0.1
# In a shorter run, use is sampled too seldom.
LEAST_SECONDS = 1.0


@dataclasses.dataclass(frozen=True)
class Job:
    title: str
    shape: Shape
    members: int
    lead: float | None = None  # The goal, if it has one: over eager PyTorch, a model at a time.
    # If given, it trains by the default recipe, and the inputs after so many numbers are flags.
    numbers: int | None = None

    @property
    def plain(self) -> bool:
        return self.numbers is None

    @property
    def flags(self) -> list[str]:
        return [*(["--plain"] if self.plain else []), "--members", str(self.members)]


JOBS = [
    Job("256 tiny members", SHAPES["tiny"], 256, 100),
    Job("small", SHAPES["small"], 1),
    Job("medium", SHAPES["medium"], 1, 5),
    Job("wide", SHAPES["wide"], 1),
    Job("large batch", dataclasses.replace(SHAPES["small"], batch=8192, rows=65536), 1),
    Job("embeddings", Shape((54, 128, 128, 1), "silu", "adamw", 512, 32768, 1), 8, numbers=10),
]


@dataclasses.dataclass(frozen=True)
class Sample:
    time: float
    cpu_seconds: float
    gpu_use: list[float]  # Of each card that reports one.


@dataclasses.dataclass(frozen=True)
class Run:
    seconds: float
    steps: int
    gpu_use: float | None
    host_cores: float | None


@functools.cache
def nvidia_cards() -> list[tuple[ctypes.CDLL, ctypes.c_void_p]]:
    try:
        nvml = ctypes.CDLL("libnvidia-ml.so.1")
    except OSError:
        return []
    count = ctypes.c_uint(0)
    if nvml.nvmlInit_v2() != 0 or nvml.nvmlDeviceGetCount_v2(ctypes.byref(count)) != 0:
        return []
    handles = [ctypes.c_void_p() for _ in range(count.value)]
    return [
        (nvml, handle)
        for index, handle in enumerate(handles)
        if nvml.nvmlDeviceGetHandleByIndex_v2(index, ctypes.byref(handle)) == 0
    ]


def take_sample(process: int) -> Sample:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    use = []
    for nvml, handle in nvidia_cards():
        rates = (ctypes.c_uint * 2)()  # Of the processors, and of the memory.
        if nvml.nvmlDeviceGetUtilizationRates(handle, rates) == 0:
            use.append(rates[0] / 100)
    ticks = int(fields[11]) + int(fields[12])
    return Sample(time.monotonic(), ticks / os.sysconf("SC_CLK_TCK"), use)


def train(sprat: Path, device: str, job: Job, epochs: int, table: Path) -> Run:
    """Watches from outside. Use is taken over the middle of the steps, clear of start and exit."""
    flags = [*job.flags, *dataclasses.replace(job.shape, epochs=epochs).flags, "--json", "--quiet"]
    output = table.with_suffix(".json")
    command: list[str | Path] = [
        sprat,
        "train",
        table,
        *flags,
        "--device",
        device,
        "-o",
        table.with_suffix(".sprat"),
    ]
    samples = []
    with output.open("wb") as file, subprocess.Popen(command, stdout=file) as process:
        while process.poll() is None:
            samples.append(take_sample(process.pid))
            time.sleep(0.05)
    if process.returncode != 0:
        raise RuntimeError(f"sprat train ended with status {process.returncode}")
    report = json.loads(output.read_bytes())
    seconds = report["train_seconds"]
    saved = time.monotonic() - (time.time() - output.stat().st_mtime)
    middle = [each for each in samples if 0.15 * seconds < saved - each.time < 0.7 * seconds]
    if len(middle) < 2:
        return Run(seconds, report["steps"], None, None)
    cards = zip(*(each.gpu_use for each in middle), strict=False)
    cores = (middle[-1].cpu_seconds - middle[0].cpu_seconds) / (middle[-1].time - middle[0].time)
    return Run(seconds, report["steps"], max(map(fmean, cards), default=None), cores)


@functools.cache
def table_for(job: Job, folder: Path) -> Path:
    x, y = make_table(job.shape)
    if not job.plain:
        x[:, job.numbers :] = x[:, job.numbers :] > 1
        # Not a product, for which the recipe would add a cross.
        y = (x[:, 0] + x[:, 1] ** 2 + x[:, -1] > 1).astype("float32")
    path = folder / f"{job.title}.csv"
    np.savetxt(path, np.column_stack([x, y]), "%.7g", ",")
    return path


def time_sprat(sprat: Path, device: str, job: Job, table: Path, seconds: float) -> Run:
    """The first runs fill the cache of kernels and tunings, and find the epochs for `seconds`."""
    epochs = 1
    train(sprat, device, job, epochs, table)
    while (run := train(sprat, device, job, epochs, table)).seconds < 0.75 * seconds:
        epochs = int(epochs * min(seconds / run.seconds, 200)) + 1
    return run


@functools.cache
def time_peer(shape: Shape, members: int, device: str | None, graphs: bool, seconds: float) -> Any:
    """Seconds for a step of one model, or why there is no figure."""
    if device is None:
        return "PyTorch does not see this card"
    if graphs and device == "cpu":
        return "needs CUDA"
    try:
        return gpu_peers.seconds_per_step(shape, members, device, graphs, seconds) / members
    except RuntimeError as error:  # Such as a wheel that has dropped the card.
        return f"failed: {str(error).splitlines()[0]}"


def compare(run: Run, device: dict[str, Any], job: Job, peer_seconds: float) -> bool:
    """Prints a job's tables, and says whether its goals hold."""
    ours = run.seconds / run.steps / job.members
    print("| | µs for a step of one model | sprat's lead |\n|---|--:|--:|")
    print(f"| sprat, {run.steps:,} steps in {run.seconds:.1f} s | {ours * 1e6:,.3f} | |")
    peer_device = gpu_peers.device_for(device["name"], device["gpu"])
    leads = {}
    # PyTorch has nothing like the default recipe.
    for members in sorted({1, job.members}) if job.plain else []:
        for graphs in [False, True]:
            theirs = time_peer(job.shape, members, peer_device, graphs, peer_seconds)
            title = f"PyTorch, {'CUDA graphs' if graphs else 'eager'}"
            title += f", {members} models stacked" if members > 1 else ""
            if isinstance(theirs, str):
                print(f"| {title} | {theirs} | |", flush=True)
            else:
                leads[members, graphs] = theirs / ours
                print(f"| {title} | {theirs * 1e6:,.3f} | {theirs / ours:,.2f}× |", flush=True)

    if (goal := job.lead) is None:
        print(flush=True)
        return True
    lead, use, cores = leads.get((1, False)), run.gpu_use, run.host_cores
    goals: list[tuple[str, float | None, str, Callable[[float], bool]]] = [
        (f"{goal:g}× eager PyTorch", lead, "{:,.1f}×", lambda x: x >= goal),
        (f"GPU use above {LEAST_GPU_USE:.0%}", use, "{:.0%}", lambda x: x > LEAST_GPU_USE),
        (
            f"Host under {MOST_HOST_CORES:.0%} of a core",
            cores,
            "{:.0%}",
            lambda x: x < MOST_HOST_CORES,
        ),
    ]
    print("\n| Goal | Measured | |\n|---|--:|---|")
    verdicts = []
    for title, value, form, holds in goals:
        verdict = "not measured" if value is None else "met" if holds(value) else "missed"
        verdicts.append(verdict if device["gpu"] else "not judged")
        print(f"| {title} | {'' if value is None else form.format(value)} | {verdicts[-1]} |")
    print(flush=True)
    return set(verdicts) <= {"met", "not judged"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sprat", type=Path, help="the command")
    parser.add_argument("devices", nargs="+", help="ids from `sprat devices`")
    parser.add_argument("--seconds", type=float, default=4, help="the length of sprat's runs")
    parser.add_argument(
        "--time-limit", type=float, default=math.inf, help="seconds; runs are shortened to suit"
    )
    arguments = parser.parse_args()
    sprat = arguments.sprat.resolve()
    listed = json.loads(subprocess.check_output([sprat, "devices", "--json"]))["devices"]
    usable = {device["id"]: device for device in listed if device["usable"]}
    if not set(arguments.devices) <= set(usable):
        parser.error(f"the usable devices are {', '.join(usable)}")

    deadline = time.monotonic() + arguments.time_limit
    runs_left = len(arguments.devices) * len(JOBS)
    peer_seconds = min(arguments.seconds / 2, arguments.time_limit / 150)
    met = True
    with tempfile.TemporaryDirectory() as folder:
        for device in (usable[name] for name in arguments.devices):
            print(f"## {device['id']}: {device['name']}, beside PyTorch {gpu_peers.version()}\n")
            if not device["gpu"]:
                print("A rehearsal: this is not a GPU, and PyTorch runs on the CPU.\n")
            peer_device = gpu_peers.device_for(device["name"], device["gpu"])
            # The goals' baselines come first, because a failed capture can spoil CUDA's state.
            for job in JOBS:
                if job.plain:
                    time_peer(job.shape, 1, peer_device, False, peer_seconds)
            for job in JOBS:
                # The rest of a job's share goes to compiling, to shorter runs and to its peers.
                share = (deadline - time.monotonic()) / runs_left
                runs_left -= 1
                seconds = min(arguments.seconds, max(share / 5, LEAST_SECONDS))
                print(f"### {job.title}\n", flush=True)
                try:
                    table = table_for(job, Path(folder))
                    run = time_sprat(sprat, device["id"], job, table, seconds)
                    met &= compare(run, device, job, peer_seconds)
                except RuntimeError as error:
                    print(f"Failed: {error}.\n", flush=True)
                    met = False
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())

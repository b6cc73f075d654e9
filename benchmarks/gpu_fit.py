"""Times `sprat.torch.fit` on each device beside the CPU, and prints a Markdown table.

    python benchmarks/gpu_fit.py opencl:0 [cuda:0 ...]

Exits with 1 if a device's first losses are not the CPU's.
"""

import argparse
import math
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
from networks import Mixed, chain, optimizer_for
from shapes import SHAPES, make_table
from torch import nn

import sprat.torch

NETWORKS = [*SHAPES, "mixed"]
# Few, since Adam soon turns a difference in rounding into one that shows.
COMPARED_STEPS = 8
TOLERANCE = 1e-4


def fitter(name: str, device: str) -> Callable[[int], Any]:
    """Takes a number of epochs, and gives their losses."""
    torch.manual_seed(0)
    shape = SHAPES.get(name, Mixed.SHAPE)
    x, y = map(torch.from_numpy, make_table(shape))
    network = chain(shape) if name in SHAPES else Mixed(0.1)
    data = x if name in SHAPES else Mixed.with_codes(x), y[:, None]
    parts = network, data, nn.BCEWithLogitsLoss(), optimizer_for(network, shape)
    options: dict[str, Any] = {"batch_size": shape.batch, "shuffle": True, "progress": False}
    return lambda epochs: sprat.torch.fit(*parts, epochs, device=device, **options).losses


def measure(fit: Callable[[int], Any], least_seconds: float) -> tuple[float, float]:
    """A step's seconds, with its share of the set-up, and the host's cores in use."""
    epochs = 1
    while True:
        began, used = time.perf_counter(), time.process_time()
        steps = len(fit(epochs))
        seconds = time.perf_counter() - began
        if seconds >= least_seconds:
            return seconds / steps, (time.process_time() - used) / seconds
        epochs *= 3


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("devices", nargs="+")
    parser.add_argument("--only", nargs="+", choices=NETWORKS, default=NETWORKS)
    parser.add_argument("--seconds", type=float, default=3, help="the least for each timing")
    parser.add_argument(
        "--time-limit", type=float, default=math.inf, help="seconds; timings are shortened to suit"
    )
    given = parser.parse_args()
    deadline = time.monotonic() + given.time_limit
    timings_left = len(given.only) * (1 + len(given.devices))

    print("| Network | Device | A step | Host's cores | Difference in loss |")
    print("|---|---|--:|--:|--:|")
    agreed = True
    for name in given.only:
        expected = None
        for device in ["cpu", *given.devices]:
            fit = fitter(name, device)
            losses = torch.as_tensor(fit(1)[:COMPARED_STEPS])  # This also compiles the kernels.
            expected = losses if expected is None else expected
            gap = float((losses - expected).abs().max())
            agreed = agreed and gap <= TOLERANCE
            # With its shorter tries a timing can take 4.5 times its least, and others must compile.
            share = (deadline - time.monotonic()) / timings_left
            timings_left -= 1
            seconds, cores = measure(fit, min(given.seconds, share / 6))
            cells = [name, device, f"{seconds * 1e6:,.1f} µs", f"{cores:.2f}", f"{gap:.0e}"]
            print("|", " | ".join(cells), "|", flush=True)
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())

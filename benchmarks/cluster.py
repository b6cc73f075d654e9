"""What Ray costs `tune`: two cores directly, and as two nodes of a cluster on loopback."""

import argparse
import importlib
import os
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import sprat


def measure(name: str, table: str, **options: Any) -> None:
    start = time.perf_counter()
    report = sprat.tune(table, device="cpu", verbose=False, **options).report
    seconds = time.perf_counter() - start
    assert report is not None
    print(
        f"{name:<24} {seconds:5.1f} s  {report['trials']:3} trials  "
        f"loss {report['validation_loss']:.6f}  on {report['device']}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("--trials", type=int, default=24)
    parser.add_argument("--time-limit", type=float, default=10)
    arguments = parser.parse_args()

    sys.path.append(str(Path(__file__).parents[1] / "tests" / "python"))
    loopback = importlib.import_module("ray_cluster")
    os.environ.update(loopback.ENVIRONMENT)
    warnings.simplefilter("ignore", sprat.SpratWarning)
    searches: dict[str, dict[str, Any]] = {
        "next to no work": {"trials": 1, "epochs": 1, "members": 1},
        f"{arguments.trials} trials": {"trials": arguments.trials},
        f"{arguments.time_limit:g} s": {"time_limit": arguments.time_limit},
    }
    for name, options in searches.items():
        measure(name, arguments.table, threads=2, **options)
    with loopback.Cluster(cores=1) as cluster:
        cluster.add(cores=1)
        for name, options in searches.items():
            measure(name, arguments.table, ray_address=cluster.address, **options)


if __name__ == "__main__":
    main()

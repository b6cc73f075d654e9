"""Error and CPU time of sprat at each effort, beside untuned peers, on one thread.

    python benchmarks/real.py build/dev INDEX.tsv [FILE ...]

The index has the columns file, header, target, task, ignore, text and kind. Every fifth row that
has a target is for testing. LightGBM is timed here, on `fit` alone and without the text columns.
The other peers take minutes, so their errors are read from peers.tsv beside the index. sprat gets
the cells as they are, and its time is the whole process's; its figures are means over three seeds.
"""

import argparse
import csv
import io
import resource
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor

EFFORTS = ("quick", "normal", "thorough")
SEEDS = (0, 1, 2)
MISSING = ["", "?", "NA", "N/A", "NaN", "NULL"]
Entry = dict[str, str]


@dataclass(frozen=True)
class Table:
    entry: Entry
    cells: Any  # As strings, with the target.

    @property
    def is_test(self) -> Any:
        return np.arange(len(self.cells)) % 5 == 4

    @property
    def y(self) -> Any:
        y = self.cells[self.entry["target"]]
        return y.astype(float) if self.entry["task"] == "regression" else y


def load(folder: Path, entry: Entry) -> Table:
    header = 0 if entry["header"] == "yes" else None
    cells = pd.read_csv(
        folder / entry["file"], sep=None, engine="python", dtype=str, na_filter=False, header=header
    )
    cells.columns = [str(name + 1) if header is None else name.lstrip("\ufeff") for name in cells]
    cells[entry["target"]] = cells[entry["target"]].str.strip()
    cells = cells[~cells[entry["target"]].isin(MISSING)]
    return Table(entry, cells.drop(columns=[name for name in entry["ignore"].split(",") if name]))


def for_trees(cells: Any) -> list[Any]:
    """A column as numbers, as a date's parts, or as a category."""
    cells = cells.str.strip()
    cells = cells.mask(cells.isin(MISSING))
    numbers = pd.to_numeric(cells, errors="coerce")
    if numbers.count() == cells.count():
        return [numbers]
    if cells.dropna().str.match(r"\d{1,4}[-/]\d{1,2}[-/]\d{1,4}\b").all():
        when = pd.to_datetime(cells, format="mixed").dt
        return [when.year, when.month, when.day, when.day_of_week, when.hour]
    return [cells.fillna("missing").astype("category")]


def lightgbm_seconds(table: Table) -> float:
    unused = [table.entry["target"], *table.entry["text"].split(",")]
    parts = [
        part for name in table.cells if name not in unused for part in for_trees(table.cells[name])
    ]
    x = pd.DataFrame({f"c{at}": part for at, part in enumerate(parts or [0.0])}, table.cells.index)
    kind = LGBMRegressor if table.entry["task"] == "regression" else LGBMClassifier
    x, y = x[~table.is_test], table.y[~table.is_test].to_numpy()
    times = []
    for _ in SEEDS:
        start = time.process_time()
        kind(n_jobs=1, verbose=-1).fit(x, y)
        times.append(time.process_time() - start)
    return statistics.mean(times)


def error_of(table: Table, output: bytes) -> float:
    predicted, truth = pd.read_csv(io.BytesIO(output)), table.y[table.is_test].to_numpy()
    if table.entry["task"] == "regression":
        return float(np.sqrt(np.mean((predicted["prediction"] - truth) ** 2)))
    own = [predicted[f"probability_{label}"][row] for row, label in enumerate(truth)]
    return float(-np.mean(np.log(np.maximum(own, 1e-15))))


def child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def sprat(program: Path, table: Table, effort: str, folder: Path) -> tuple[float, float]:
    def run(*words: Any) -> bytes:
        command = [program, *words, "--header", "--threads", "1"]
        return subprocess.run(command, check=True, capture_output=True, cwd=folder).stdout

    table.cells[~table.is_test].to_csv(folder / "train.csv", index=False)
    table.cells[table.is_test].to_csv(folder / "test.csv", index=False)
    flags = ["--target", table.entry["target"], "--task", table.entry["task"], "--effort", effort]
    errors, times = [], []
    for seed in SEEDS:
        start = child_seconds()
        run("train", "train.csv", "-o", "model.sprat", "--seed", str(seed), *flags)
        times.append(child_seconds() - start)
        errors.append(error_of(table, run("predict", "model.sprat", "test.csv")))
    return statistics.mean(errors), statistics.mean(times)


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a CMake build folder")
    parser.add_argument("index", type=Path)
    parser.add_argument("files", nargs="*", help="only these")
    arguments = parser.parse_args()
    program = arguments.build.resolve() / "sprat"
    peers = pd.read_csv(arguments.index.parent / "peers.tsv", sep="\t").sort_values("error")
    with arguments.index.open() as index:
        entries = list(csv.DictReader(index, delimiter="\t"))

    print_row(
        "Table",
        "Kind",
        "Best peer",
        "Its error",
        "sprat error",
        "Ratio",
        "LightGBM s",
        "sprat s",
        "Ratio",
    )
    print("|---|---|---|" + "--:|" * 6)
    ratios: dict[str, list[tuple[float, float]]] = {effort: [] for effort in EFFORTS}
    for entry in entries:
        if arguments.files and entry["file"] not in arguments.files:
            continue
        table = load(arguments.index.parent, entry)
        best = peers[peers["file"] == entry["file"]].iloc[0]
        theirs = lightgbm_seconds(table)
        with tempfile.TemporaryDirectory() as folder:
            ours = {effort: sprat(program, table, effort, Path(folder)) for effort in EFFORTS}
        for effort, (error, seconds) in ours.items():
            ratios[effort].append((error / best["error"], seconds / theirs))
        error, seconds = ours["normal"]
        errors = f"{best['error']:.5g}", f"{error:.5g}", f"{error / best['error']:.3f}"
        times = f"{theirs:.2f}", f"{seconds:.2f}", f"{seconds / theirs:.1f}"
        print_row(entry["file"].partition(".")[0], entry["kind"], best["peer"], *errors, *times)

    print()
    print_row("`--effort`", "Median error", "Mean", "Worst", "Median time", "Worst")
    print("|---|" + "--:|" * 5)
    for effort, pairs in ratios.items():
        error_ratios, time_ratios = zip(*pairs, strict=True)
        summaries = statistics.median, statistics.geometric_mean, max
        cells = [f"{summary(error_ratios):.3f}" for summary in summaries]
        print_row(
            effort, *cells, f"{statistics.median(time_ratios):.1f}", f"{max(time_ratios):.1f}"
        )


if __name__ == "__main__":
    main()

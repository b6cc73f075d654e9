"""Test error and fit time of sprat beside CatBoost, both with their defaults.

    python benchmarks/accuracy.py build/dev INDEX.tsv [FILE ...] [--tune SECONDS ...]

The index has the columns file, header, target, task and ignore. Every fifth row of a table is for
testing. Error is log loss or RMSE, computed here from the predictions. CatBoost is spared the
`ignore` columns, and its time is that of `fit` alone. sprat gets the file as it is, with --target
and --task, and its time is the whole process's; both figures are means over three seeds.
--tune adds one search of each length, with the first seed.
"""

import argparse
import csv
import io
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from sklearn.metrics import log_loss, root_mean_squared_error

SEEDS = (0, 1, 2)
Entry = dict[str, str]


def is_test(row: Any) -> Any:
    return row % 5 == 4


def load(path: Path, entry: Entry) -> tuple[Any, Any]:
    header = 0 if entry["header"] == "yes" else None
    table = pd.read_csv(path, header=header, skipinitialspace=True, na_values=["?"])
    if header is None:
        table.columns = [str(position + 1) for position in table.columns]
    y = table.pop(entry["target"])
    y = y.astype(str) if entry["task"] == "classification" else y
    return table.drop(columns=[name for name in entry["ignore"].split(",") if name]), y.to_numpy()


def error_of(truth: Any, predicted: Any, labels: list[str] | None) -> float:
    if labels is None:
        return float(root_mean_squared_error(truth, predicted))
    indices = [labels.index(label) for label in truth]
    predicted = predicted / predicted.sum(axis=1, keepdims=True)
    return float(log_loss(indices, predicted, labels=range(len(labels))))


def catboost(path: Path, entry: Entry) -> tuple[float, float]:
    x, y = load(path, entry)
    text = [name for name in x if not pd.api.types.is_numeric_dtype(x[name])]
    x[text] = x[text].fillna("missing").astype(object)
    test = is_test(np.arange(len(y)))
    classify = entry["task"] == "classification"
    kind = CatBoostClassifier if classify else CatBoostRegressor
    model = kind(cat_features=text, verbose=0, allow_writing_files=False)
    labels = sorted(set(y)) if classify else None
    codes: Any = np.searchsorted(labels, y) if labels else y
    start = time.perf_counter()
    model.fit(x[~test], codes[~test])
    seconds = time.perf_counter() - start
    predicted = model.predict_proba(x[test]) if classify else model.predict(x[test])
    return error_of(y[test], predicted, labels), seconds


def split(path: Path, entry: Entry, train: Path, test: Path) -> None:
    """Line by line, so that sprat sees the rows as they were published."""
    lines = [line for line in path.read_bytes().splitlines() if line.strip()]
    header = [lines.pop(0)] if entry["header"] == "yes" else []
    for part, wanted in ((train, False), (test, True)):
        rows = [line for row, line in enumerate(lines) if is_test(row) == wanted]
        part.write_bytes(b"\n".join([*header, *rows, b""]))


def sprat(
    program: Path, path: Path, entry: Entry, folder: Path, tune: float | None
) -> tuple[float, float]:
    train, test, model = folder / "train.csv", folder / "test.csv", folder / "model.sprat"
    split(path, entry, train, test)
    y = load(path, entry)[1]
    errors, times = [], []
    command = ["tune", "--time-limit", f"{tune}s"] if tune else ["train"]
    for seed in SEEDS[:1] if tune else SEEDS:
        flags = ["--target", entry["target"], "--task", entry["task"], "--seed", str(seed)]
        start = time.perf_counter()
        subprocess.run(
            [program, *command, train, "-o", model, *flags], check=True, capture_output=True
        )
        times.append(time.perf_counter() - start)
        output = subprocess.run([program, "predict", model, test], check=True, capture_output=True)
        table = pd.read_csv(io.BytesIO(output.stdout))
        labels = [name.removeprefix("probability_") for name in table.columns[1:]] or None
        predicted = table.iloc[:, 1:] if labels else table["prediction"]
        errors.append(error_of(y[is_test(np.arange(len(y)))], predicted.to_numpy(), labels))
    return statistics.mean(errors), statistics.mean(times)


@dataclass(frozen=True)
class Outcome:
    """Each contestant's error and seconds on one table."""

    table: str
    catboost: tuple[float, float]
    train: tuple[float, float]
    searches: list[tuple[float, float]]


def measure(program: Path, path: Path, entry: Entry, limits: list[float]) -> Outcome:
    theirs = catboost(path, entry)
    with tempfile.TemporaryDirectory() as folder:
        train, *searches = (
            sprat(program, path, entry, Path(folder), limit) for limit in [None, *limits]
        )
    return Outcome(path.stem, theirs, train, searches)


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def figures(outcome: Outcome) -> list[float]:
    (their_error, their_time), (error, seconds) = outcome.catboost, outcome.train
    searches = [error / their_error for error, _ in outcome.searches]
    return [error / their_error, their_time, seconds, seconds / their_time, *searches]


def cells(values: Iterable[float]) -> list[str]:
    return [f"{value:.{2 if 1 <= place <= 3 else 3}f}" for place, value in enumerate(values)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a CMake build folder")
    parser.add_argument("index", type=Path)
    parser.add_argument("files", nargs="*", help="only these")
    parser.add_argument("--tune", type=float, nargs="+", default=[], metavar="SECONDS")
    arguments = parser.parse_args()
    with arguments.index.open() as index:
        entries = list(csv.DictReader(index, delimiter="\t"))

    titles = ["CatBoost error", "sprat error", "Ratio", "CatBoost s", "sprat s", "Ratio"]
    titles += [f"`tune`, {limit:g} s" for limit in arguments.tune]
    print_row("Table", *titles)
    print("|---|" + "--:|" * len(titles))
    outcomes = []
    for entry in entries:
        if arguments.files and entry["file"] not in arguments.files:
            continue
        path = arguments.index.parent / entry["file"]
        outcome = measure(arguments.build / "sprat", path, entry, arguments.tune)
        errors = f"{outcome.catboost[0]:.5g}", f"{outcome.train[0]:.5g}"
        print_row(outcome.table, *errors, *cells(figures(outcome)))
        outcomes.append(outcome)
    columns = list(zip(*map(figures, outcomes), strict=True))
    print_row("median", "", "", *cells(map(statistics.median, columns)))
    print_row("worst", "", "", *cells(map(max, columns)))
    for place, limit in enumerate(arguments.tune):
        times = [outcome.searches[place][1] for outcome in outcomes]
        print(f"\nWith a limit of {limit:g} s, tune took {min(times):.1f} to {max(times):.1f} s.")


if __name__ == "__main__":
    main()

"""The coverage of intervals, and contributions beside the shap package's.

    PYTHONPATH=build/dev/site python benchmarks/explaining.py DATA_FOLDER

Intervals: each regression table of 1,000 rows or more is cut into five folds at random, and each
fold is predicted by a model of the others. Contributions: a column of noise is added to a table,
and shap's permutation explainer is given the same model, with 100 training rows for a background.
"""

import argparse
import csv
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shap

import sprat

FOLDS = 5
NOISES: dict[str, Callable[[Any], Any]] = {
    "in proportion to an input": lambda x: 0.1 + np.abs(x[:, 3]),
    "exponential in four inputs": lambda x: np.exp(0.4 * x[:, 2:6].sum(axis=1)),
    "six times as large past a step": lambda x: np.where(x[:, 4] > 0.84, 3, 0.5),
    "ten times as large in a fifth of 50 codes": lambda x: np.where(x[:, 7] % 5 == 0, 3, 0.3),
    "set by the product of two inputs": lambda x: np.exp(np.tanh(2 * x[:, 3] * x[:, 4])),
}


def tables(folder: Path) -> Iterator[tuple[dict[str, str], Any]]:
    for index in (folder / "tables/index.tsv", folder / "real/index.tsv"):
        for entry in csv.DictReader(index.read_text().splitlines(), delimiter="\t"):
            table = sprat.read_csv(index.with_name(entry["file"]), header=entry["header"] == "yes")
            kept = table.drop(*filter(None, entry["ignore"].split(","))).to_pandas()
            yield entry, kept.dropna(subset=[entry["target"]])


def covered(model: sprat.Model, rows: Any, y: Any) -> Any:
    table = model.predict_table(rows, interval=0.9)
    return (table["lower"] <= y) & (y <= table["upper"])


def show_coverage(entry: dict[str, str], table: Any) -> None:
    fold = np.random.default_rng(0).permutation(len(table)) % FOLDS
    shares = []
    for own in range(FOLDS):
        model = sprat.train(table[fold != own], entry["target"], task="regression")
        new = table[fold == own]
        shares.append(100 * covered(model, new, new[entry["target"]].to_numpy()).mean())
    spread = f"folds {min(shares):.1f} to {max(shares):.1f}"
    print(f"{entry['file']:<24} {len(table):>6} rows  {np.mean(shares):.1f}%  {spread}", flush=True)


def show_varying_noise(name: str) -> None:
    results = []
    for seed in range(5):
        random = np.random.default_rng(seed)
        x = random.normal(size=(10_000, 8))
        x[:, 7] = random.integers(0, 50, len(x))
        noise = NOISES[name](x)
        y = 2 * x[:, 0] + np.sin(2 * x[:, 1]) + noise * random.normal(size=len(x))
        inside = covered(
            sprat.Regressor(categorical=7).fit(x[:5000], y[:5000]).model_, x[5000:], y[5000:]
        )
        noisiest = noise[5000:] >= np.quantile(noise[5000:], 0.8)
        results.append((100 * inside.mean(), 100 * inside[noisiest].mean()))
    overall, noisy = np.mean(results, axis=0)
    print(f"noise {name:<42} {overall:.1f}%, and {noisy:.1f}% in the noisiest fifth", flush=True)


def show_contributions(entry: dict[str, str], table: Any) -> None:
    random = np.random.default_rng(0)
    table = table.iloc[random.permutation(len(table))]
    x = table.drop(columns=entry["target"]).select_dtypes("number").to_numpy(np.float64)
    x = np.column_stack([x, random.normal(size=len(x))])
    y, new = table[entry["target"]].to_numpy(), x[:200]
    model: Any = (sprat.Regressor if entry["task"] == "regression" else sprat.Classifier)(n_jobs=1)
    model.fit(x[200:], y[200:])

    def predict(rows: Any) -> Any:
        return (
            model.predict(rows)
            if entry["task"] == "regression"
            else model.predict_proba(rows)[:, 1]
        )

    start = time.process_time()
    base, ours = model.explain(new)
    our_time = time.process_time() - start
    explainer = shap.PermutationExplainer(predict, x[200:300], seed=0)
    explainer(new[:1], silent=True)  # It compiles itself first.
    start = time.process_time()
    theirs = explainer(new, silent=True).values
    their_time = time.process_time() - start
    noise = [np.abs(each[:, -1]).sum() / np.abs(each).sum() for each in (ours, theirs)]
    print(
        f"{entry['file']:<16} correlation {np.corrcoef(ours.ravel(), theirs.ravel())[0, 1]:.3f}",
        f"sums within {np.abs(base + ours.sum(axis=1) - predict(new)).max():.0e}",
        f"noise {noise[0]:.1%} (shap {noise[1]:.1%})",
        f"{our_time / len(new) * 1e6:.0f} us a row (shap {their_time / len(new) * 1e6:,.0f})",
        sep="  ",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--explain",
        nargs="*",
        default=["california.csv", "concrete.csv", "phoneme.csv", "pima.csv"],
    )
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", sprat.SpratWarning)
    every = list(tables(arguments.folder))
    for entry, table in every:
        if entry["task"] == "regression" and len(table) >= 1000:
            show_coverage(entry, table)
    for name in NOISES:
        show_varying_noise(name)
    for entry, table in every:
        if entry["file"] in arguments.explain:
            show_contributions(entry, table)


if __name__ == "__main__":
    main()

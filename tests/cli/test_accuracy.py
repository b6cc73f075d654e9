"""A gate on the default recipe: its error on held-out rows may not rise unseen.

Each figure is the mean log loss or RMSE over a table's seeds. Another instruction set rounds
differently, which acts like another seed, so the margins are four times the noise of that mean, or
more. A change that lowers the errors should lower the figures too: `pytest -s` prints them.
"""

import csv
import datetime
import statistics

import numpy as np
import pytest

MARGIN_OF_ONE = 1.03
MARGIN_OF_ALL = 1.008

GENERATED = {
    "friedman": 0.5918,
    "levels": 0.38,
    "seasons": 0.3791,
    "sparse": 0.4534,
    "rare": 0.1262,
    "rings": 0.3818,
}
PUBLIC = {
    "abalone": 2.091,
    "california": 44990,
    "churn": 0.4213,
    "concrete": 3.723,
    "german": 0.5186,
    "mammography": 0.04605,
    "phoneme": 0.2297,
    "pima": 0.5859,
    "titanic": 0.4412,
}


def friedman(rng, rows):
    x = rng.random_sample((10, rows))
    y = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    return [*x, y + rng.normal(size=rows) / 2]


def levels(rng, rows):
    """Categories with a long tail, two of which interact."""
    town, size, plan = (
        rng.zipf(1.3, rows) % 150,
        rng.randint(5, size=rows),
        rng.random_sample(rows) < 0.4,
    )
    y = rng.normal(size=150)[town] + np.where(plan, size, -size) / 2 + rng.normal(size=rows) / 3
    return [np.char.add("town", town.astype(str)), np.array(list("abcde"))[size], plan, y]


def seasons(rng, rows):
    """A date, a skewed amount, and gaps that say something."""
    day, amount, gap = (
        rng.randint(1460, size=rows),
        rng.lognormal(3, 2, rows),
        rng.random_sample(rows),
    )
    y = (
        2 * np.sin(day * 2 * np.pi / 365.25)
        + (day % 7 > 4)
        + np.where(gap < 0.2, 6, np.log(amount))
    )
    dates = [datetime.date(2018, 1, 1) + datetime.timedelta(int(offset)) for offset in day]
    return [dates, np.where(gap < 0.2, "", amount), y + rng.normal(size=rows) / 3]


def sparse(rng, rows):
    """Three of 60 columns matter."""
    x = rng.normal(size=(60, rows))
    return [*x, np.where(2 * x[0] - 2 * x[1] + x[2] > rng.logistic(size=rows), "yes", "no")]


def rare(rng, rows):
    x = rng.normal(size=(6, rows))
    logit = 2 * x[0] * x[1] + 3 * (x[2] > 1) - 5
    return [*x, np.where(logit > rng.logistic(size=rows), "fraud", "fair")]


def rings(rng, rows):
    x = rng.normal(size=(4, rows))
    radius = np.hypot(x[0], x[1]) + rng.normal(size=rows) / 10
    return [*x, np.array(list("abcde"))[np.digitize(radius, [0.6, 1, 1.4, 1.9])]]


TRAINING_ROWS = {friedman: 2000, levels: 3000, seasons: 3000, sparse: 400, rare: 5000, rings: 2000}


def write_generated(make, folder):
    count = TRAINING_ROWS[make]
    rows = list(zip(*make(np.random.RandomState(0), count + 4000), strict=True))
    for name, part in (("train.csv", rows[:count]), ("test.csv", rows[count:])):
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows([[f"x{at}" for at in range(len(rows[0]))], *part])


def write_public(path, has_header, folder):
    """Every fifth row is for the test, as in benchmarks/accuracy.py."""
    lines = [line for line in path.read_bytes().splitlines() if line.strip()]
    header = [lines.pop(0)] if has_header else []
    for name, held_out in (("train.csv", False), ("test.csv", True)):
        part = [line for row, line in enumerate(lines) if (row % 5 == 4) == held_out]
        (folder / name).write_bytes(b"\n".join([*header, *part, b""]))


def error_of(sprat, *flags, seeds=3):
    errors = []
    for seed in range(seeds):
        sprat("train", "train.csv", "--seed", seed, *flags)
        scores = sprat.json("evaluate", "model.sprat", "test.csv")
        errors.append(scores.get("log_loss") or scores["rmse"])
    return statistics.mean(errors)


def check(errors, recorded):
    print({name: float(f"{error:.4g}") for name, error in errors.items()})
    ratios = {name: error / recorded[name] for name, error in errors.items()}
    assert max(ratios.values()) < MARGIN_OF_ONE, ratios
    assert statistics.geometric_mean(ratios.values()) < MARGIN_OF_ALL, ratios


def generated_errors(sprat, folder, *flags, seeds=3):
    errors = {}
    for make in TRAINING_ROWS:
        write_generated(make, folder)
        errors[make.__name__] = error_of(sprat, *flags, seeds=seeds)
    return errors


def test_generated_tables(sprat, tmp_path):
    check(generated_errors(sprat, tmp_path), GENERATED)


def test_the_gate_notices_a_recipe_that_is_a_little_worse(sprat, tmp_path):
    errors = generated_errors(sprat, tmp_path, "--epochs", 3, seeds=1)
    with pytest.raises(AssertionError):
        check(errors, GENERATED)


def test_public_tables(sprat, data, tmp_path):
    with (data / "tables" / "index.tsv").open() as index:
        entries = {entry["file"]: entry for entry in csv.DictReader(index, delimiter="\t")}
    errors = {}
    for name in PUBLIC:
        entry = entries[f"{name}.csv"]
        write_public(data / "tables" / entry["file"], entry["header"] == "yes", tmp_path)
        errors[name] = error_of(sprat, "--target", entry["target"])
    check(errors, PUBLIC)

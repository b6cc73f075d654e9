"""The time to predict one row, and a row among many, beside untuned peers on one core.

    PYTHONPATH=build/dev/site python benchmarks/serving.py build/dev

Each library trains its default model on 20,000 generated rows of 28 numbers. A figure is the best
of several rounds, in which the libraries take turns. Single rows differ from call to call.
"""

import argparse
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.datasets import make_classification
from xgboost import XGBClassifier

import sprat

ROWS = 20_000
ROUNDS = 9
Predict = Callable[[Any], Any]


def trained(x: Any, y: Any) -> dict[str, Predict]:
    catboost = CatBoostClassifier(thread_count=1, verbose=0, allow_writing_files=False).fit(x, y)
    return {
        "sprat": sprat.Classifier(n_jobs=1).fit(x, y).predict_proba,
        "CatBoost": partial(catboost.predict_proba, thread_count=1),
        "XGBoost": XGBClassifier(n_jobs=1).fit(x, y).predict_proba,
        "LightGBM": LGBMClassifier(n_jobs=1, verbose=-1).fit(x, y).predict_proba,
    }


def show(title: str, models: dict[str, Predict], inputs: Sequence[Any], rows: int = 1) -> None:
    best = dict.fromkeys(models, np.inf)
    for _ in range(ROUNDS):
        for name, predict in models.items():
            start = time.perf_counter()
            for each in inputs:
                predict(each)
            best[name] = min(best[name], (time.perf_counter() - start) * 1e6 / len(inputs) / rows)
    peers = [micros for name, micros in best.items() if name != "sprat"]
    ratio = f"{best['sprat'] / min(peers):.2f} of the fastest" if peers else ""
    print(f"{title:<28}", *(f"{name} {micros:<7.3g}" for name, micros in best.items()), ratio)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    build = parser.parse_args().build
    warnings.filterwarnings("ignore", "X does not have valid feature names")
    x, y = make_classification(
        2 * ROWS, 28, n_informative=14, n_redundant=6, n_clusters_per_class=4, flip_y=0.05,
        random_state=0,
    )  # fmt: skip
    x = x.astype(np.float32)
    frame = pd.DataFrame(x, columns=[f"x{index}" for index in range(28)])
    new, new_frame = x[ROWS:], frame[ROWS:]
    of_arrays, of_frames = trained(x[:ROWS], y[:ROWS]), trained(frame[:ROWS], y[:ROWS])

    print("Microseconds for a row")
    show("alone, in an array", of_arrays, [new[at : at + 1] for at in range(500)])
    show("alone, in a frame", of_frames, [new_frame.iloc[[at]] for at in range(200)])
    show("alone, as a dict", {"sprat": of_frames["sprat"]}, new_frame[:500].to_dict("records"))
    show("of 20,000, in an array", of_arrays, [new] * 3, ROWS)
    show("of 20,000, by columns", of_arrays, [np.asfortranarray(new)] * 3, ROWS)
    show("of 20,000, in a frame", of_frames, [new_frame] * 3, ROWS)

    model = sprat.Classifier().fit(x[:ROWS], y[:ROWS]).model_
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model.sprat"))
        new.astype(np.float64).tofile(Path(folder, "rows"))
        program = (build / "benchmarks/row_benchmark").resolve()
        subprocess.run([program, "model.sprat", "rows"], cwd=folder, check=True)
    print(model)


if __name__ == "__main__":
    main()

"""Making a model: `train` and `tune`."""

from __future__ import annotations

import contextlib
import os
from typing import TYPE_CHECKING, Any

import numpy as np

from sprat import _core
from sprat._columns import as_array
from sprat._devices import show_engine_the_wheels
from sprat._errors import Error, SpratWarning, in_python, warn
from sprat._frames import as_source
from sprat._model import Model, from_json
from sprat._options import TrainOptions, TuneOptions, for_engine, refuse_unknown
from sprat._watch import Watch

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping

    from numpy.typing import NDArray
    from typing_extensions import Unpack


def train(
    data: Any,
    target: str | int | None = None,
    *,
    sample_weight: Any = None,
    verbose: bool | None = None,
    **options: Unpack[TrainOptions],
) -> Model:
    """Fits a model to a table, as `sprat train` does.

    Args:
        data: A path, or a table in memory: NumPy, pandas, Polars, Arrow, a tensor or a dict of
            columns. It may have text, dates and missing values.
        target: The column to predict: a name, or a position counted from 1. By default one
            named like "label" or "target", or else the last.
        sample_weight: A weight for each row.
        verbose: True also prints each decision that is made, and False shows nothing. By default a
            progress bar appears in a terminal or a notebook.
        **options: The command's flags, with underscores: `hidden=(64, 64)`, `time_limit=30`,
            `memory="2G"`. `validation` is a path or a table. `out_of_fold` is a path to write, or
            True; either fills the model's `out_of_fold`. `cv=5` adds scores to the model's
            `report`. With one path as both `checkpoint` and `resume`, a call that was killed goes
            on from where it was.

    Raises:
        KeyboardInterrupt: After Ctrl-C. Its `model` is the best so far, or None.
    """
    with interruptible():
        checked = _checked("train", target, options, TrainOptions)
        return fit(as_source(data), sample_weight, checked, verbose)


def tune(
    data: Any,
    target: str | int | None = None,
    *,
    sample_weight: Any = None,
    verbose: bool | None = None,
    **options: Unpack[TuneOptions],
) -> Model:
    """Searches for better settings and combines the best trials, as `sprat tune` does.

    The model's `report` has the `leaderboard`, the `validation_loss`, and `best`: the leading
    trial's options, which `train` and the estimators accept.

    Args:
        data, target, sample_weight, verbose: As for `train`.
        **options: `time_limit`, by default 60 seconds, or a number of `trials`, or both.
            `ray_address` names a Ray cluster to train on. A setting such as `hidden` that is given
            stays fixed, and the others are searched.

    Raises:
        KeyboardInterrupt: After Ctrl-C. Its `model` is the best so far, or None.
    """
    with interruptible():
        checked = _checked("tune", target, options, TuneOptions)
        if "ray_address" in checked:
            from sprat._ray_address import driver_for

            checked["ray_address"], checked["ray_driver"] = driver_for(checked["ray_address"])
        return fit(as_source(data), sample_weight, checked, verbose, _core.tune)


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """However early Ctrl-C comes, its exception has a `model`."""
    try:
        yield
    except KeyboardInterrupt as interrupt:
        vars(interrupt).setdefault("model", None)
        raise


def _checked(function: str, target: Any, options: Mapping[str, Any], known: type) -> dict[str, Any]:
    if not isinstance(target, str | int | np.integer | None):
        raise TypeError(
            f"`target` names a column, so it cannot be a {type(target).__name__}. "
            "For X and y, use sprat.Classifier or sprat.Regressor."
        )
    refuse_unknown(function, options, known.__annotations__)
    return for_training(function, {**options, "target": target})


def for_training(function: str, keywords: dict[str, Any]) -> dict[str, Any]:
    """As `for_engine`, where two keywords take more than their flags do."""
    extra: dict[str, Any] = {}
    if not isinstance(keywords.get("validation"), str | bytes | os.PathLike | None):
        extra["validation_source"] = as_source(keywords.pop("validation"), "validation")
    if isinstance(keywords.get("out_of_fold"), bool) and keywords.pop("out_of_fold"):
        extra["keep_out_of_fold"] = True
    return for_engine(function, keywords) | extra


def as_weights(sample_weight: Any) -> NDArray[np.float64] | None:
    if sample_weight is None:
        return None
    weights = np.array(as_array(sample_weight, "sample_weight"), dtype=np.float64, order="C")
    if weights.ndim != 1 or len(weights) == 0:
        raise Error(f"sample_weight needs one number for each row, not the shape {weights.shape}.")
    return weights


def fit(
    source: _core.Source,
    sample_weight: Any,
    options: dict[str, Any],
    verbose: bool | None,
    learn: Callable[..., _core.Learned] = _core.train,
) -> Model:
    show_engine_the_wheels()
    with Watch(verbose) as watch:
        try:
            engine, text, unused, out_of_fold = learn(
                source, as_weights(sample_weight), options, watch
            )
        except Error:
            if watch.interrupt is None:
                raise
            raise watch.interrupt from None
    report = from_json(text)
    report["notes"] = watch.notes
    del report["model"]
    for warning in report["warnings"]:
        warning["message"] = in_python(warning["message"])
    model = Model(engine, report)
    if out_of_fold is not None:
        model.out_of_fold = model._as_table(*out_of_fold)
    if watch.interrupt is not None:
        vars(watch.interrupt)["model"] = model
        raise watch.interrupt

    # The command says this in its notes, which are not shown here unless they are asked for.
    left_out = [f"{name!r} ({in_python(reason)})" for name, reason in unused]
    if left_out and not verbose:
        message = _core.left_out_warning(left_out, options)
        warn(SpratWarning(message, "columns_left_out"))
    return model

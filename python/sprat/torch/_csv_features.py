"""How a CsvDataset's columns become features."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sprat._errors import Error, SpratWarning, warn
from sprat._table import Column, Table
from sprat.torch._blocks import Block, LabelledRows

Label = str | int | float


@dataclass(frozen=True)
class Input:
    """How a column becomes features. A category has `levels`, and a number has none."""

    name: str
    levels: tuple[str, ...] = ()
    mean: float = 0.0  # Stands for a missing number.
    shift: float = 0.0
    scale: float = 1.0

    def feature_names(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.levels] or [self.name]

    def encode(self, column: Column, block: Block, out: NDArray[np.float32], file: str) -> int:
        """Returns how many of the rows have a category that is not among `levels`."""
        values = block.of(column)
        if not self.levels:
            numbers = np.where(np.isnan(values), self.mean, values.astype(np.float64))
            numbers = (numbers - self.shift) / self.scale
            out[:, 0] = as_float32(numbers, column, file)
            return 0
        places = places_among(all_levels(column, file), self.levels)[values]
        known = np.flatnonzero(places >= 0)
        out[known, places[known]] = 1
        return int(np.count_nonzero(values >= 0)) - len(known)


def as_float32(numbers: Any, column: Column, file: str) -> NDArray[np.float32]:
    if np.abs(numbers).max() > np.finfo(np.float32).max:
        raise Error(f"{file}: column {column.name!r} has a number too large for float32.")
    return np.array(numbers, np.float32)


def places_among(values: Iterable[Label], known: Iterable[Label]) -> NDArray[np.int64]:
    """Where each value is among the known ones, or -1. A last -1 serves a missing value's code."""
    place_of = {value: place for place, value in enumerate(known)}
    return np.array([*(place_of.get(value, -1) for value in values), -1], np.int64)


def all_levels(column: Column, file: str) -> tuple[str, ...]:
    if column.levels[-1:] == ("",):
        raise Error(
            f"{file}: column {column.name!r} has more categories than there is memory to list.",
            "Name it in `ignore`, or allow more `memory`.",
        )
    return column.levels


def _fit_number(column: Column, rows: LabelledRows, standardize: bool) -> Input:
    count, total, least, greatest = 0, 0.0, math.inf, -math.inf
    for values in rows.numbers(column):
        count, total = count + len(values), total + float(values.sum())
        least, greatest = min(least, float(values.min())), max(greatest, float(values.max()))
    mean = total / count if count else 0.0
    if not standardize:
        return Input(column.name, (), mean)
    span = greatest - least  # Squares must not overflow.
    if not span > 0:
        return Input(column.name, (), mean, mean)
    squares = sum(float((((values - mean) / span) ** 2).sum()) for values in rows.numbers(column))
    return Input(column.name, (), mean, mean, span * math.sqrt(squares / count))


def fit_inputs(
    table: Table, left_out: set[str], rows: LabelledRows, standardize: bool
) -> list[Input]:
    inputs, unusable = [], []
    for column in table.columns:
        if column.name in left_out:
            continue
        if reason := _reason_to_leave_out(column, len(table)):
            unusable.append(f"{column.name!r} ({reason})")
        elif column.kind != "number":
            inputs.append(Input(column.name, tuple(sorted(all_levels(column, table.name)))))
        else:
            inputs.append(_fit_number(column, rows, standardize))
    listed = ", ".join(unusable)
    if not inputs:
        raise Error(f"{table.name}: no column is left for the features.", listed and f"{listed}.")
    if unusable:
        message = f"{table.name}: left out {listed}. Name them in `ignore` to silence this."
        warn(SpratWarning(message, "ignored_columns"))
    return inputs


def _reason_to_leave_out(column: Column, rows: int) -> str:
    if column.kind == "date":
        return "dates"
    # A network's first layer is sized for every number in the file, useful or not.
    if column.kind == "number" and column.missing < rows and "unnamed" not in column.reason:
        return ""
    return column.reason

"""How a CsvDataset's target column becomes what torch's losses take."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sprat._errors import Error
from sprat._table import Column
from sprat.torch._blocks import Block, LabelledRows
from sprat.torch._csv_features import Label, all_levels, as_float32, places_among


def _labels(column: Column, rows: LabelledRows, file: str) -> tuple[list[Label], NDArray[Any]]:
    """The target's distinct labels, and for each the value that the column holds. Those rise."""
    if column.kind != "number":
        return list(all_levels(column, file)), np.arange(len(column.levels))
    distinct = rows.distinct(column)
    return [int(value) if value % 1 == 0 else float(str(value)) for value in distinct], distinct


def find_classes(column: Column, rows: LabelledRows, file: str) -> tuple[Label, ...]:
    labels = _labels(column, rows, file)[0]
    try:
        return tuple(sorted(labels, key=float))
    except ValueError:
        return tuple(sorted(labels, key=str))


def target_encoder(
    column: Column, classes: tuple[Label, ...], rows: LabelledRows, file: str
) -> Callable[[Block], NDArray[Any]]:
    """A function from a block to its targets. A regression has no `classes`."""
    if not classes:
        if column.kind != "number":
            raise Error(f"{file}: the target, column {column.name!r}, is not numeric.")
        return lambda block: as_float32(block.of(column), column, file)[:, None]
    labels, values = _labels(column, rows, file)
    places = places_among(labels, classes)[:-1]
    if (places < 0).any():
        raise Error(
            f"{file}: the target, column {column.name!r}, has the class "
            f"{labels[int(places.argmin())]!r}, which the first file lacks."
        )
    as_targets = places.astype(np.float32)[:, None] if len(classes) == 2 else places
    return lambda block: as_targets[np.searchsorted(values, block.of(column))]

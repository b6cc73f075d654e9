"""A delimited file as tensors, encoded as `sprat train --plain` encodes it."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import TensorDataset

from sprat._errors import Error, SpratWarning, warn
from sprat._table import Column, Table, open_csv
from sprat.torch._blocks import Block, LabelledRows
from sprat.torch._disk import DiskTensor

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from sprat._options import ReadOptions

Task = Literal["classification", "regression"]
Label = str | int | float

_MOST_INFERRED_CLASSES = 10


@dataclass(frozen=True)
class _Input:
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
            out[:, 0] = _as_float32(numbers, column, file)
            return 0
        places = _places(_all_levels(column, file), self.levels)[values]
        known = np.flatnonzero(places >= 0)
        out[known, places[known]] = 1
        return int(np.count_nonzero(values >= 0)) - len(known)


class CsvDataset(TensorDataset):
    """The rows of a delimited file as `(features, target)`, read by `sprat.read_csv`.

    Features are float32. A missing number becomes its column's mean, and a category is one-hot.
    Dates and free text are left out. The target suits torch's losses as it is:

        two classes     float32, shape (1,), 0 or 1     BCEWithLogitsLoss
        more classes    int64, a place in `classes`     CrossEntropyLoss
        regression      float32, shape (1,)             MSELoss

    Args:
        target: A column's name, or its position counted from 1. By default the last.
        task: By default, classification if the target is not numeric, has two values, or has at
            most ten whole numbers that repeat.
        ignore: Columns to leave out.
        standardize: Give each numeric feature a mean of 0 and a deviation of 1.
        like: The training set. A second file then gets its columns, levels, means and classes.
        memory: Bytes, or a size such as "512M". By default half of what is free. The rows of a
            larger table are kept on disk.
        options: Those of `sprat.read_csv`.

    Attributes:
        features, targets: The two tensors. On disk they have only a shape and a dtype, and
            indexing them gives a tensor.
        feature_names: One for each feature: a column's name, or `column=level`.
        task, classes: `classes` is sorted, and empty for a regression.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        target: str | int | None = None,
        *,
        task: Task | None = None,
        ignore: str | int | Iterable[str | int] = (),
        standardize: bool = False,
        like: CsvDataset | None = None,
        memory: int | str | None = None,
        **options: Unpack[ReadOptions],
    ) -> None:
        if task not in (None, "classification", "regression"):
            raise Error(f'task must be "classification" or "regression", but is {task!r}.')
        if like is not None and (task or ignore or standardize):
            raise Error("task, ignore and standardize come from the dataset given as like.")
        self._options: Any = dict(options) | ({} if memory is None else {"memory": memory})
        if like is not None:
            self._options = like._options | like._kinds() | self._options
            target = like._target if target is None else target
        self._source = _source(path)
        table, limit = open_csv(path, self._options)
        column = table.columns[-1] if target is None else table.column(target)
        rows = LabelledRows(column, table, limit)

        self._target: str = column.name
        self._has_header: bool = table.has_header
        if like is None:
            ignored = [ignore] if isinstance(ignore, str | int) else ignore
            left_out = {column.name, *(table.column(name).name for name in ignored)}
            self._inputs: list[_Input] = _fit_inputs(table, left_out, rows, standardize)
            self.task: Task = task or _infer_task(column, rows)
            self.classes: tuple[Label, ...] = ()
            if self.task == "classification":
                self.classes = _sorted_labels(_labels(column, rows, table.name)[0])
        else:
            self._inputs, self.task, self.classes = like._inputs, like.task, like.classes
        self.feature_names = [name for each in self._inputs for name in each.feature_names()]
        super().__init__(*self._encode(table, rows, limit))

    @property
    def features(self) -> torch.Tensor:
        return self.tensors[0]

    @property
    def targets(self) -> torch.Tensor:
        return self.tensors[1]

    def __getstate__(self) -> dict[str, Any]:
        """Rows on disk are not copied: whoever unpickles them reads the file again."""
        if not isinstance(self.tensors[0], DiskTensor):
            return vars(self)
        if self._source is None:
            raise Error(
                "this CsvDataset's rows are on disk and came from a stream, so it cannot be "
                "pickled or sent to a worker process.",
                "Read it from a file, allow more `memory`, or use sprat.torch.DataLoader.",
            )
        options = self._options | {"memory": self.tensors[0].memory}
        return vars(self) | {"tensors": None, "_options": options}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if state["tensors"] is not None:
            return
        path = state["_source"][0]
        if _source(path) != self._source:
            raise Error(
                f"{path}: it has changed or gone since this CsvDataset read it, and "
                "its rows were too many to be copied.",
                "Make the dataset anew.",
            )
        with warnings.catch_warnings():  # They were given the first time.
            warnings.simplefilter("ignore", SpratWarning)
            table, limit = open_csv(path, self._options)
            self.tensors = self._encode(
                table, LabelledRows(table.column(self._target), table, limit), limit
            )

    def _kinds(self) -> dict[str, Any]:
        """Options that make another file's columns read as this one's did."""
        categorical = [each.name for each in self._inputs if each.levels]
        numeric = [each.name for each in self._inputs if not each.levels]
        is_text = bool(self.classes) and isinstance(self.classes[0], str)
        (categorical if is_text else numeric).append(self._target)
        return {"header": self._has_header, "categorical": categorical, "numeric": numeric}

    def _encode(self, table: Table, rows: LabelledRows, memory: int) -> tuple[Any, Any]:
        """The features and the targets: tensors if they fit beside the table, or else on disk."""
        width = len(self.feature_names)
        layouts = [((rows.count, width), torch.float32)]
        is_index = self.task == "classification" and len(self.classes) != 2
        layouts.append(
            ((rows.count,), torch.int64) if is_index else ((rows.count, 1), torch.float32)
        )
        held = sum(getattr(column.values, "nbytes", 0) for column in table.columns)
        fits = held + rows.count * (4 * width + 8) <= 0.75 * memory
        features, targets = (
            torch.empty(shape, dtype=dtype, device="cpu")
            if fits
            else DiskTensor(shape, dtype, memory)
            for shape, dtype in layouts
        )

        columns = [table.column(each.name) for each in self._inputs]
        targets_of = self._target_encoder(table.column(self._target), rows, table.name)
        unseen = [0] * len(columns)
        first = 0
        for block in rows.blocks(4 * width):
            encoded = np.zeros((block.count, width), np.float32)
            start = 0
            for index, (each, column) in enumerate(zip(self._inputs, columns, strict=True)):
                end = start + max(len(each.levels), 1)
                unseen[index] += each.encode(column, block, encoded[:, start:end], table.name)
                start = end
            for whole, part in [(features, encoded), (targets, targets_of(block))]:
                if isinstance(whole, DiskTensor):
                    whole.write(first, torch.from_numpy(part))
                else:
                    whole.numpy()[first : first + block.count] = part
            first += block.count
        for column, count in zip(columns, unseen, strict=True):
            if count:
                _warn(
                    f"{table.name}: column {column.name!r} has a category that the first file "
                    f"lacks in {count:,} of its rows, so their features for it are all 0.",
                    "unseen_categories",
                )
        return features, targets

    def _target_encoder(
        self, column: Column, rows: LabelledRows, file: str
    ) -> Callable[[Block], NDArray[Any]]:
        if self.task == "regression":
            if column.kind != "number":
                raise Error(f"{file}: the target, column {column.name!r}, is not numeric.")
            return lambda block: _as_float32(block.of(column), column, file)[:, None]
        labels, values = _labels(column, rows, file)
        places = _places(labels, self.classes)[:-1]
        if (places < 0).any():
            raise Error(
                f"{file}: the target, column {column.name!r}, has the class "
                f"{labels[int(places.argmin())]!r}, which the first file lacks."
            )
        as_targets = places.astype(np.float32)[:, None] if len(self.classes) == 2 else places
        return lambda block: as_targets[np.searchsorted(values, block.of(column))]


def _source(path: object) -> tuple[Path, int, int] | None:
    """A regular file's full path, its size and when it was last written."""
    if not isinstance(path, str | bytes | os.PathLike) or path == "-":
        return None
    file = Path(os.fsdecode(path)).resolve()
    return (file, file.stat().st_size, file.stat().st_mtime_ns) if file.is_file() else None


def _warn(message: str, code: str) -> None:
    warn(SpratWarning(message, code))


def _as_float32(numbers: Any, column: Column, file: str) -> NDArray[np.float32]:
    if np.abs(numbers).max() > np.finfo(np.float32).max:
        raise Error(f"{file}: column {column.name!r} has a number too large for float32.")
    return np.array(numbers, np.float32)


def _places(values: Iterable[Label], known: Iterable[Label]) -> NDArray[np.int64]:
    """Where each value is among the known ones, or -1. A last -1 serves a missing value's code."""
    place_of = {value: place for place, value in enumerate(known)}
    return np.array([*(place_of.get(value, -1) for value in values), -1], np.int64)


def _all_levels(column: Column, file: str) -> tuple[str, ...]:
    if column.levels[-1:] == ("",):
        raise Error(
            f"{file}: column {column.name!r} has more categories than there is memory to list.",
            "Name it in `ignore`, or allow more `memory`.",
        )
    return column.levels


def _fit_number(column: Column, rows: LabelledRows, standardize: bool) -> _Input:
    count, total, least, greatest = 0, 0.0, math.inf, -math.inf
    for values in rows.numbers(column):
        count, total = count + len(values), total + float(values.sum())
        least, greatest = min(least, float(values.min())), max(greatest, float(values.max()))
    mean = total / count if count else 0.0
    if not standardize:
        return _Input(column.name, (), mean)
    span = greatest - least  # Squares must not overflow.
    if not span > 0:
        return _Input(column.name, (), mean, mean)
    squares = sum(float((((values - mean) / span) ** 2).sum()) for values in rows.numbers(column))
    return _Input(column.name, (), mean, mean, span * math.sqrt(squares / count))


def _fit_inputs(
    table: Table, left_out: set[str], rows: LabelledRows, standardize: bool
) -> list[_Input]:
    inputs, unusable = [], []
    for column in table.columns:
        if column.name in left_out:
            continue
        if reason := _reason_to_leave_out(column, len(table)):
            unusable.append(f"{column.name!r} ({reason})")
        elif column.kind != "number":
            inputs.append(_Input(column.name, tuple(sorted(_all_levels(column, table.name)))))
        else:
            inputs.append(_fit_number(column, rows, standardize))
    listed = ", ".join(unusable)
    if not inputs:
        raise Error(f"{table.name}: no column is left for the features.", listed and f"{listed}.")
    if unusable:
        _warn(
            f"{table.name}: left out {listed}. Name them in `ignore` to silence this.",
            "ignored_columns",
        )
    return inputs


def _reason_to_leave_out(column: Column, rows: int) -> str:
    if column.kind == "date":
        return "dates"
    # A network's first layer is sized for every number in the file, useful or not.
    if column.kind == "number" and column.missing < rows and "unnamed" not in column.reason:
        return ""
    return column.reason


def _labels(column: Column, rows: LabelledRows, file: str) -> tuple[list[Label], NDArray[Any]]:
    """The target's distinct labels, and for each the value that the column holds. Those rise."""
    if column.kind != "number":
        return list(_all_levels(column, file)), np.arange(len(column.levels))
    distinct = rows.distinct(column)
    return [int(value) if value % 1 == 0 else float(str(value)) for value in distinct], distinct


def _sorted_labels(labels: list[Label]) -> tuple[Label, ...]:
    try:
        return tuple(sorted(labels, key=float))
    except ValueError:
        return tuple(sorted(labels, key=str))


def _infer_task(column: Column, rows: LabelledRows) -> Task:
    if column.kind != "number":
        return "classification"
    distinct = rows.distinct(column, _MOST_INFERRED_CLASSES)
    are_few = len(distinct) <= min(_MOST_INFERRED_CLASSES, rows.count // 2)
    are_classes = len(distinct) <= 2 or (are_few and not (distinct % 1).any())
    return "classification" if are_classes else "regression"

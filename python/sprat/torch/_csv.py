"""A delimited file as tensors, encoded as `sprat train --plain` encodes it."""

from __future__ import annotations

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch.utils.data import TensorDataset

from sprat._errors import Error, SpratWarning, warn
from sprat._table import open_csv
from sprat.torch._blocks import LabelledRows
from sprat.torch._csv_features import Input, Label, fit_inputs
from sprat.torch._csv_targets import find_classes, target_encoder
from sprat.torch._disk import DiskTensor

if TYPE_CHECKING:
    from collections.abc import Iterable

    from typing_extensions import Unpack

    from sprat._options import ReadOptions, Task
    from sprat._table import Table

_Input = Input  # The name that an earlier release's pickles have for it.


class CsvDataset(TensorDataset):
    """The rows of a delimited file as `(features, target)`, read by `sprat.read_csv`.

    Features are float32. A missing number becomes its column's mean, and a category is one-hot.
    Dates and free text are left out. The target suits torch's losses as it is:

        two classes     float32, shape (1,), 0 or 1     BCEWithLogitsLoss
        more classes    int64, a place in `classes`     CrossEntropyLoss
        regression      float32, shape (1,)             MSELoss

    Args:
        target: A column's name, or its position counted from 1. By default the last.
        task: "classification" or "regression". By default it is inferred, as by `sprat train`.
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
            target, task = like._target if target is None else target, like.task
        self._source = _source(path)
        table, limit, column, task = open_csv(path, target, task, self._options)
        rows = LabelledRows(column, table, limit)

        self.task: Task = task
        self._target: str = column.name
        self._has_header: bool = table.has_header
        if like is None:
            ignored = [ignore] if isinstance(ignore, str | int) else ignore
            left_out = {column.name, *(table.column(name).name for name in ignored)}
            self._inputs: list[Input] = fit_inputs(table, left_out, rows, standardize)
            self.classes: tuple[Label, ...] = ()
            if task == "classification":
                self.classes = find_classes(column, rows, table.name)
        else:
            self._inputs, self.classes = like._inputs, like.classes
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
            table, limit, column, _ = open_csv(path, self._target, self.task, self._options)
            self.tensors = self._encode(table, LabelledRows(column, table, limit), limit)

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
        is_index = self.task == "classification" and len(self.classes) != 2
        layouts: list[tuple[tuple[int, ...], torch.dtype]] = [
            ((rows.count, width), torch.float32),
            ((rows.count,), torch.int64) if is_index else ((rows.count, 1), torch.float32),
        ]
        held = sum(getattr(column.values, "nbytes", 0) for column in table.columns)
        fits = held + rows.count * (4 * width + 8) <= 0.75 * memory
        features, targets = (
            torch.empty(shape, dtype=dtype, device="cpu")
            if fits
            else DiskTensor(shape, dtype, memory)
            for shape, dtype in layouts
        )

        columns = [table.column(each.name) for each in self._inputs]
        targets_of = target_encoder(table.column(self._target), self.classes, rows, table.name)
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
                message = (
                    f"{table.name}: column {column.name!r} has a category that the first file "
                    f"lacks in {count:,} of its rows, so their features for it are all 0."
                )
                warn(SpratWarning(message, "unseen_categories"))
        return features, targets


def _source(path: object) -> tuple[Path, int, int] | None:
    """A regular file's full path, its size and when it was last written."""
    if not isinstance(path, str | bytes | os.PathLike) or path == "-":
        return None
    file = Path(os.fsdecode(path)).resolve()
    return (file, file.stat().st_size, file.stat().st_mtime_ns) if file.is_file() else None

"""A delimited file as tensors, encoded as `sprat train --plain` encodes it."""

from __future__ import annotations

import json
import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch.utils.data import TensorDataset

from sprat import _core
from sprat._errors import Error, SpratWarning, warn
from sprat._options import ReadOptions, as_file, for_engine, spelled
from sprat._watch import Watch

from ._disk import DiskTensor

if TYPE_CHECKING:
    from collections.abc import Iterable

    from typing_extensions import Unpack

    from sprat._options import Task

_KEYWORDS = (*ReadOptions.__annotations__, "target", "task", "ignore", "memory")
# Options whose outcome is in the encoding, so that a second file does not need them.
_OF_COLUMNS = ("target", "task", "ignore", "numeric", "categorical", "dates")
# Warnings that are for someone who trains with the engine.
_OF_TRAINING = ("missing_values_filled", "precision_lost")
# By an error's code, in place of hints that name keywords which only `sprat.train` has.
_HINTS = {
    "no_inputs": "sprat.read_csv(...).columns says why each is left out. Dates always are.",
    "target_absent": "A dataset needs its targets, under the same name as in the first file.",
    "too_large_for_float32": "Give standardize=True, or name the column in `ignore`.",
    "too_many_categories": "Name it in `ignore`, or allow more `memory`.",
}


class CsvDataset(TensorDataset):
    """The rows of a delimited file as `(features, target)`, as the engine encodes them.

    Features are float32. A missing number becomes its column's mean, and a category is one-hot.
    Dates and free text are left out. The target suits torch's losses as it is:

        two classes     float32, shape (1,), 0 or 1     BCEWithLogitsLoss
        more classes    int64, a place in `classes`     CrossEntropyLoss
        regression      float32, shape (1,)             MSELoss

    Args:
        target: A column's name, or its position counted from 1. By default one named like
            "label" or "target", or else the last.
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
        self._options = for_engine("CsvDataset", {**options, "memory": memory}, _KEYWORDS)
        if like is None:
            roles = for_engine("CsvDataset", {"target": target, "task": task, "ignore": ignore})
            ignored = [name for name in roles.get("ignore", ()) if name != roles.get("target")]
            self._options |= roles | {"ignore": ignored}
        else:
            if target is not None and like._find(target) != like._target:
                name = json.loads(like._encoding)["columns"][like._target]["name"]
                raise Error(f"target is {target!r}, but the dataset given as like has {name!r}.")
            layout = {key: value for key, value in like._options.items() if key not in _OF_COLUMNS}
            self._options = layout | self._options
        self._like: str | None = None if like is None else like._encoding
        self._standardize = bool(standardize)
        self._source = _source(path)
        self._read(path)
        if like is None:
            self._warn_of_ignored_columns()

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
        memory = for_engine("CsvDataset", {"memory": self.tensors[0].stream.memory})
        return vars(self) | {"tensors": None, "_encoding": "", "_options": self._options | memory}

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
            self._read(path)

    def _read(self, path: Any) -> None:
        try:
            with Watch(unheard=_OF_TRAINING) as watch:
                self._name, encoding, values, rows = _core.read_dataset(
                    as_file(path), self._options, self._standardize, self._like, watch
                )
        except Error as error:
            error.hint = _HINTS.get(error.code, error.hint)
            raise
        self._encoding: str = encoding  # The part of a model's description that needs no network.
        about = json.loads(encoding)
        self._target: int = about["target"]["column"]
        self.task: Task = about["target"]["task"]
        numbers = [int(value) if value % 1 == 0 else value for value in values]
        self.classes: tuple[str | int | float, ...] = tuple(numbers or about["target"]["labels"])
        self.feature_names: list[str] = []
        for entry in about["inputs"]:
            column = about["columns"][entry["column"]]
            level = f"={column['levels'][entry['level']]}" if "level" in entry else ""
            self.feature_names.append(column["name"] + level)

        shape, dtype = ((), torch.int64) if len(self.classes) > 2 else ((1,), torch.float32)
        tensors: Any
        if isinstance(rows, _core.RowStream):
            width = len(self.feature_names)
            tensors = DiskTensor(rows, 0, (width,)), DiskTensor(rows, width, shape, dtype)
        else:
            features, targets = map(torch.from_numpy, rows)
            tensors = features, targets.reshape(-1, *shape).to(dtype)
        self.tensors = tensors

    def _find(self, column: str | int) -> int:
        about = json.loads(self._encoding)
        names = [each["name"] for each in about["columns"]]
        return _core.find_column(names, spelled(column), self._name, about["had_header"])

    def _warn_of_ignored_columns(self) -> None:
        named = {self._target, *map(self._find, self._options.get("ignore", ()))}
        listed = ", ".join(
            f"{column['name']!r} ({'dates' if column['kind'] == 'date' else column['reason']})"
            for index, column in enumerate(json.loads(self._encoding)["columns"])
            if not column["used"] and index not in named
        )
        if listed:
            message = f"{self._name}: left out {listed}. Name them in `ignore` to silence this."
            warn(SpratWarning(message, "ignored_columns"))


def _source(path: object) -> tuple[Path, int, int] | None:
    """A regular file's full path, its size and when it was last written."""
    if not isinstance(path, str | bytes | os.PathLike) or path == "-":
        return None
    file = Path(os.fsdecode(path)).resolve()
    return (file, file.stat().st_size, file.stat().st_mtime_ns) if file.is_file() else None

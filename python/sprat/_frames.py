"""From any library's table to the engine's view of it. No library is imported for that."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from sprat._columns import add_column, as_array, has_zone, is_a, native
from sprat._core import Frame, set_host_python
from sprat._errors import Error
from sprat._options import as_file, encodable, lists_paths
from sprat._table import Table

if TYPE_CHECKING:
    from sprat._core import Source

# The libraries for Parquet, Arrow and Excel files run in a process of their own.
if sys.executable and not hasattr(sys, "frozen"):
    set_host_python(os.fsencode(sys.executable))


def as_source(data: Any, name: str = "data") -> Source:
    if isinstance(data, str | bytes | os.PathLike | io.IOBase) or lists_paths(data):
        return as_file(data)
    if hasattr(data, "__arrow_c_stream__") and not _is_in_memory(data):
        # The engine takes a batch at a time, within `memory`.
        return cast("Source", data.__arrow_c_stream__())
    return as_frame(data, name)


def _is_in_memory(data: Any) -> bool:
    return (
        is_a(data, "pandas", "DataFrame", "Series")
        or is_a(data, "polars", "DataFrame", "LazyFrame", "Series")
        or is_a(data, "pyarrow", "Table", "RecordBatch")
    )


def as_frame(data: Any, name: str) -> Frame:
    """`name` is for messages."""
    frame = Frame(name)
    if isinstance(data, Table):
        data._add_to(frame)
    elif is_a(data, "pandas", "DataFrame"):
        _add_columns(frame, data.items())
        frame.rows = len(data)
    elif is_a(data, "polars", "DataFrame"):
        _add_columns(frame, ((series.name, series) for series in data.get_columns()))
    elif is_a(data, "polars", "LazyFrame"):
        raise TypeError(f"{name} is a LazyFrame. Call .collect() on it first.")
    elif is_a(data, "pandas", "Series") or is_a(data, "polars", "Series"):
        raise Error(
            f"{name}: expected a 2D table of rows and columns, but it is a 1D Series.",
            "Select with a list, as in frame[[name]] or frame.iloc[[row]].",
        )
    elif is_a(data, "pyarrow", "Table", "RecordBatch") and any(map(has_zone, data.columns)):
        _add_columns(frame, zip(data.schema.names, data.columns, strict=True))
    elif hasattr(data, "__arrow_c_stream__"):
        frame.rows = frame.add_arrow(data.__arrow_c_stream__())
    elif isinstance(data, Mapping) and not is_a(data, "scipy.sparse", "spmatrix", "sparray"):
        _add_columns(frame, data.items())
    elif isinstance(data, list | tuple) and data and all(isinstance(row, Mapping) for row in data):
        keys = dict.fromkeys(key for row in data for key in row)
        _add_columns(frame, ((key, [row.get(key) for row in data]) for key in keys))
    else:
        _add_array(frame, data)
    return frame


def _add_columns(frame: Frame, columns: Iterable[tuple[object, Any]]) -> None:
    counts = [add_column(frame, encodable(str(name)), values) for name, values in columns]
    frame.rows = counts[0] if counts else 0  # The engine compares the rest.


def _add_array(frame: Frame, data: Any) -> None:
    if isinstance(data, list | tuple):
        _check_widths(frame.name, data)
    array = as_array(data, frame.name)
    if array.ndim == 0:
        raise TypeError(
            f"{frame.name} must be a table, such as an array or a data frame, not "
            f"{type(data).__name__}. For a file, use sprat.read_csv or sprat.train."
        )
    if array.dtype.names and array.ndim == 1:
        _add_columns(frame, ((field, array[field]) for field in array.dtype.names))
        return
    if array.ndim != 2:
        _refuse_dimensions(frame.name, array.ndim)
    frame.has_names = False
    frame.rows = len(array)
    if array.dtype.kind in "biuf" and not isinstance(array, np.ma.MaskedArray):
        frame.add_matrix(native(array))
    else:
        for position, column in enumerate(array.T, 1):
            add_column(frame, str(position), column)


def _check_widths(name: str, rows: list[Any] | tuple[Any, ...]) -> None:
    if not rows or not isinstance(rows[0], list | tuple | np.ndarray):
        return
    for index, row in enumerate(rows):
        width = len(row) if isinstance(row, list | tuple | np.ndarray) else 1
        if width != len(rows[0]):
            raise Error(
                f"{name} row {index} (from 0): expected {len(rows[0])} values but found {width}."
            )


def _refuse_dimensions(name: str, count: int) -> None:
    raise Error(
        f"{name}: expected a 2D table of rows and columns, but it is {count}D.",
        "Reshape your data with .reshape(-1, 1) for one column, or .reshape(1, -1) for one row."
        if count == 1
        else "Flatten each row with .reshape(len(X), -1).",
    )

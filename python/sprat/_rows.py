"""A single row, in any of the forms that a program holds one in."""

from __future__ import annotations

import functools
import operator
from collections.abc import Mapping, Sized
from typing import TYPE_CHECKING, Any

import numpy as np

from sprat import _core
from sprat._columns import is_a
from sprat._errors import SpratWarning, warn
from sprat._options import lists_paths

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import NDArray


def _picker(keys: list[Any]) -> Callable[[Any], tuple[Any, ...]]:
    return operator.itemgetter(*keys) if len(keys) > 1 else lambda row: (row[keys[0]],)


@functools.lru_cache(maxsize=4096)
def _folded(name: Any) -> str:
    """About as the engine compares names."""
    return "".join(filter(str.isalnum, str(name).casefold()))


def _is_scalar(value: Any) -> bool:
    return (
        isinstance(value, str | bytes)
        or not isinstance(value, Sized)
        or getattr(value, "ndim", None) == 0
    )


class Rows:
    """Predicts one ordinary row at once. Whatever it declines is then read as a table."""

    def __init__(self, engine: _core.Model, summary: Mapping[str, Any]) -> None:
        self._engine = engine
        self._has_header = summary["has_header"]
        columns = summary["columns"]
        self._names = [column["name"] for column in columns if column["used"]]
        self._folded = set(map(_folded, self._names))
        self._by_name = _picker(self._names)
        # A row without names has all the columns, or all but the target.
        rest = [column for column in columns if column["name"] != summary["target"]]
        self._by_width = {
            len(given): _picker([at for at, column in enumerate(given) if column["used"]])
            for given in (columns, rest)
        }

    def as_table(self, data: Any, flat: bool) -> Any:
        """Records as a list of dicts. If `flat` is allowed, a row's values may stand alone too."""
        if isinstance(data, list | tuple) and not hasattr(data, "_fields") and len(data) > 0:
            records = [self._record(row) for row in data] if self._record(data[0]) else [None]
            if all(records):
                return records
        if isinstance(data, np.ndarray | list | tuple) and not self._record(data):
            is_flat = flat and getattr(data, "ndim", 1) == 1 and len(data) in self._by_width
            if not is_flat or len(data) < 2 or not all(map(_is_scalar, data)) or lists_paths(data):
                return data
            if not isinstance(data, np.ndarray):
                return [data]
            return data if data.dtype.names else data[None]
        record = self._record(data)
        if not record:
            return data
        inputs = [value for name, value in record.items() if _folded(name) in self._folded]
        return [record] if all(map(_is_scalar, inputs or record.values())) else data

    def _record(self, data: Any) -> Mapping[Any, Any] | None:
        if isinstance(data, Mapping):
            return None if is_a(data, "scipy.sparse", "spmatrix", "sparray") else data
        if isinstance(data, np.void) and data.dtype.names:
            return {name: data[name] for name in data.dtype.names}
        if hasattr(type(data), "__dataclass_fields__"):
            return {name: getattr(data, name) for name in data.__dataclass_fields__}
        if isinstance(data, tuple) and hasattr(data, "_fields"):
            # pandas puts _1 and so on for names that are no identifiers, so only positions tell.
            is_renamed = any(name.startswith("_") for name in data._fields)
            names, values = () if is_renamed else data._fields, data
        elif is_a(data, "pandas", "Series") and len(data) <= 2**20:
            names, values = data.index.tolist(), data.tolist()
        else:
            return None
        # A Series may be a column, and a tuple's names may be no column's.
        is_named = not self._folded.isdisjoint(map(_folded, names))
        return dict(zip(names, values, strict=True)) if is_named else None

    def predict(self, data: Any, name: str, quiet: bool = False) -> NDArray[np.float64] | None:
        """`name` is for a warning that columns were matched by position, unless it is `quiet`."""
        row = data if type(data) is dict else self._only_row(data)
        if row is None:
            return None
        named = type(row) is dict
        try:
            if named and self._has_header:
                values = self._by_name(row)
            else:
                values = self._by_width[len(row)](list(row.values()) if named else row)
        except KeyError:
            return None
        result = _core.predict_row(self._engine, values)
        if result is not None and named != self._has_header and not quiet:
            code, message = _core.matched_by_position(name, named)
            warn(SpratWarning(message, code))
        return result

    def _only_row(self, data: Any) -> Any:
        """A dict or a sequence. None unless `data` is plainly a table of one row."""
        if type(data) is np.ndarray:
            is_row = data.ndim == 2 and len(data) == 1 and data.dtype.kind in "biufOU"
            return data[0].tolist() if is_row else None
        if type(data) is list:
            row = data[0] if len(data) == 1 else None
            if type(row) in (dict, list, tuple):
                return row
            return dict(row) if isinstance(row, Mapping) else None
        if is_a(data, "pandas", "DataFrame"):
            if len(data) != 1 or (row := self._only_row(data.to_numpy())) is None:
                return None
            record = dict(zip(map(str, data.columns.tolist()), row, strict=True))
            return record if len(record) == len(row) else None
        if is_a(data, "polars", "DataFrame"):
            return data.row(0, named=True) if len(data) == 1 else None
        return None

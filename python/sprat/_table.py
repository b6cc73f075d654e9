"""A file as the engine reads it."""

from __future__ import annotations

from typing import IO, TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from sprat import _core
from sprat._columns import add_codes
from sprat._options import ReadOptions, as_file, encodable, for_engine
from sprat._watch import Watch

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from numpy.typing import NDArray
    from typing_extensions import Unpack

    from sprat._options import Path

Kind: TypeAlias = Literal["number", "category", "date", "text"]


class Column:
    """One column of a `Table`.

    Attributes:
        name: From the header, or else the position counted from 1.
        kind: "number", "category", "date" or "text".
        values: Numbers, with NaN for a missing one. They are float32 unless that would merge some.
            Dates are float64 seconds since 1970. Categories and text are int32 indices into
            `levels`, with -1 for a missing one.
        levels: The different categories or texts, in order of first appearance.
        missing: How many values are missing.
        reason: Why training would leave the column out. Empty if it would not.
    """

    __slots__ = ("_declared", "_format", "kind", "levels", "missing", "name", "reason", "values")

    def __init__(
        self,
        name: str,
        kind: Kind,
        values: NDArray[Any],
        levels: tuple[str, ...] = (),
        missing: int = 0,
        reason: str = "",
        _declared: bool = False,
        _format: tuple[Any, ...] = (),
    ) -> None:
        self.name = name
        self.kind = kind
        self.values = values
        self.levels = levels
        self.missing = missing
        self.reason = reason
        self._declared = _declared
        self._format = _format

    def __repr__(self) -> str:
        missing = f", {self.missing:,} missing" if self.missing else ""
        reason = f", left out ({self.reason})" if self.reason else ""
        return f"<Column {self.name!r}: {self.kind}{missing}{reason}>"

    def to_numpy(self) -> NDArray[Any]:
        """Numbers as they are, dates as datetime64, and text as objects with None for missing."""
        if self.kind == "number":
            return self.values
        if self.kind == "date":
            return np.asarray(np.round(self.values * 1e6), "datetime64[us]")
        texts: NDArray[Any] = np.array([*self.levels, None], dtype=object)[self.values]
        return texts


class Table:
    """Typed columns, from `read_csv`. Whatever takes a data frame takes this too.

    A column is given by its name, or else by its position counted from 1.
    """

    def __init__(self, name: str, rows: int, has_header: bool, columns: Iterable[Column]) -> None:
        self.name = name
        self.has_header = has_header
        self.columns = tuple(columns)
        self._rows = rows

    def __len__(self) -> int:
        return self._rows

    def __getitem__(self, column: str | int) -> NDArray[Any]:
        return self.column(column).to_numpy()

    __iter__ = None  # It could mean the rows or the columns.

    def __repr__(self) -> str:
        lines = [f"<Table {self.name!r}: {self._rows:,} rows, {len(self.columns):,} columns>"]
        lines += [f"  {column!r}" for column in self.columns[:30]]
        return "\n".join([*lines, "  ..."] if len(self.columns) > 30 else lines)

    def column(self, column: str | int) -> Column:
        if not isinstance(column, str | int | np.integer):
            raise TypeError(
                f"a column is a name or a position, not {type(column).__name__}. "
                "To select rows, use .to_pandas()."
            )
        names = [each.name for each in self.columns]
        wanted = encodable(str(column))
        return self.columns[_core.find_column(names, wanted, self.name, self.has_header)]

    def drop(self, *columns: str | int) -> Table:
        """The table without these columns. It shares its values with this one."""
        dropped = [self.column(column) for column in columns]
        kept = [column for column in self.columns if column not in dropped]
        return Table(self.name, self._rows, self.has_header, kept)

    def to_pandas(self) -> Any:
        import pandas as pd

        return pd.DataFrame(
            {
                column.name: pd.Categorical.from_codes(column.values, column.levels)
                if column.kind == "category" and (column._declared or not column.reason)
                else column.to_numpy()
                for column in self.columns
            }
        )

    def _add_to(self, frame: _core.Frame) -> None:
        frame.rows = self._rows
        frame.has_names = self.has_header
        for column in self.columns:
            if column.kind in ("number", "date"):
                frame.add_numbers(column.name, column.values, dates=column.kind == "date")
                if column._format:  # So that a model of the table reads the file as it was read.
                    frame.set_format(column._format)
            else:
                role: Any = "categories" if column._declared else "cells"
                add_codes(frame, column.name, role, column.levels, column.values)


def read_csv(path: Path | Sequence[Path] | IO[Any], **options: Unpack[ReadOptions]) -> Table:
    """Reads a table as people save it, and as `sprat train` does.

    It may be delimited text, Parquet, Arrow IPC, Excel or JSON Lines: a file, a list of files, or
    a folder of parts.

    The layout, the encoding and each column's kind are detected. A guess that could change a value
    draws a `SpratWarning`, and a keyword overrides each: `header`, `delimiter`, `decimal`,
    `encoding`, `skip_lines`, `comment`, `keep_totals`, `date_order`, `missing`, `numeric`,
    `categorical`, `dates`, `text`, `sheet`.
    """
    checked = for_engine("read_csv", options, ReadOptions.__annotations__)
    with Watch() as watch:
        name, rows, has_header, columns = _core.read_table(as_file(path), checked, watch)
    return Table(name, rows, has_header, (Column(*fields) for fields in columns))

"""Going through a table's rows with little memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sprat._errors import Error, SpratWarning, warn
from sprat._table import Column, Table


@dataclass(frozen=True)
class Block:
    """A run of a table's rows, and which of them have a target."""

    run: slice
    kept: Any
    count: int

    def of(self, column: Column) -> NDArray[Any]:
        values: NDArray[Any] = column.values[self.run][self.kept]
        return values


class LabelledRows:
    """The rows that have a target. A table may be on disk, so they are taken a block at a time."""

    def __init__(self, target: Column, table: Table, memory: int) -> None:
        where = f"{table.name}: the target, column {target.name!r},"
        if target.missing == len(table):
            raise Error(f"{where} has no values.")
        if target.kind == "date":
            raise Error(f"{where} holds dates.", "Name the column to predict in `target`.")
        if target.missing:
            share = f"{target.missing:,} of {len(table):,} rows"
            message = f"{where} has no value in {share}, which are left out."
            warn(SpratWarning(message, "rows_without_target"))
        self.count = len(table) - target.missing
        self._target, self._end, self._memory = target, len(table), memory

    def blocks(self, row_bytes: int = 0) -> Iterator[Block]:
        """`row_bytes` is what the caller takes for a row, beside a few arrays of numbers."""
        size = max(min(self._memory // 16, 16 << 20) // (row_bytes + 64), 1)
        for start in range(0, self._end, size):
            run = slice(start, min(start + size, self._end))
            if not self._target.missing:
                yield Block(run, slice(None), run.stop - start)
                continue
            values = self._target.values[run]
            kept = ~np.isnan(values) if self._target.kind == "number" else values >= 0
            if kept.any():
                yield Block(run, kept, int(kept.sum()))

    def numbers(self, column: Column) -> Iterator[NDArray[np.float64]]:
        """Those that are not missing. No array is empty."""
        for block in self.blocks():
            values = block.of(column).astype(np.float64)
            if len(present := values[~np.isnan(values)]):
                yield present

    def distinct(self, column: Column) -> NDArray[Any]:
        """Sorted."""
        found = column.values[:0]
        for block in self.blocks():
            found = np.union1d(found, block.of(column))
        return found

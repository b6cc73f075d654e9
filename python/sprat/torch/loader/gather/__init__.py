"""Whole batches in one call, from a dataset that only indexes arrays."""

from ._disk import Shuffler
from ._samplers import Rows, as_rows, only_shuffles
from ._table import Gather, Table, TableEpoch, as_table, column_gatherer
from ._tracing import Column

__all__ = [
    "Column",
    "Gather",
    "Rows",
    "Shuffler",
    "Table",
    "TableEpoch",
    "as_rows",
    "as_table",
    "column_gatherer",
    "only_shuffles",
]

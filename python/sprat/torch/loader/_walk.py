"""A loader over a table, as the whole table and each epoch's order of rows."""

from typing import Any

import numpy as np
import torch
import torch.utils.data
from torch.utils.data import BatchSampler, SequentialSampler

from ._count import given_workers
from ._gathering import table_of
from ._loader import DataLoader
from ._overrides import behaves_as, is_plain
from .gather import Column, Rows, as_rows, column_gatherer, only_shuffles


class TableWalk:
    """It draws from the same generators as the loader, by the same amounts."""

    def __init__(self, loader: Any, table: Any) -> None:
        self.table = table  # One batch of all rows.
        self.batch_size: int = loader.batch_sampler.batch_size
        self._loader = loader
        self._rows = len(loader.dataset)
        self._sampler = loader.batch_sampler.sampler
        self._count = len(self._sampler) if hasattr(self._sampler, "__len__") else self.batch_size
        self._seed = torch.empty((), dtype=torch.int64)
        self._generator = torch.Generator()
        self._drops_last = loader.batch_sampler.drop_last
        self._only_shuffles = only_shuffles(loader.batch_sampler)
        self._in_order = behaves_as(self._sampler, SequentialSampler, "__iter__")

    @classmethod
    def of(cls, loader: Any) -> "TableWalk | None":
        """None unless the batches are sure to be runs of rows from arrays in memory."""
        kinds = torch.utils.data.DataLoader, DataLoader
        if not any(
            isinstance(loader, one) and type(loader).__iter__ is one.__iter__ for one in kinds
        ):
            return None
        if not behaves_as(loader.batch_sampler, BatchSampler, "__iter__"):
            return None
        table = table_of(loader)
        if (
            isinstance(table, str)
            or table.is_on_disk()
            or getattr(loader, "device", None) is not None
        ):
            return None
        if not hasattr(loader.dataset, "__len__") or (count := len(loader.dataset)) == 0:
            return None
        if not all(is_plain(column.values) for column in table.columns()):
            return None

        def whole(column: Column) -> Any:
            if table.subsets or column.casts or len(column.values) != count:
                return column_gatherer(column)
            return lambda rows: column.values

        try:
            return cls(loader, table.gatherer(whole)(np.arange(count, dtype=np.int64)))
        except IndexError:  # The loader itself is to say which row is missing.
            return None

    def batch_sizes(self) -> list[int]:
        """Those that an epoch has, if its sampler says."""
        count = self._count
        sizes = [self.batch_size] if count >= self.batch_size else []
        return sizes + ([] if self._drops_last else list(filter(None, [count % self.batch_size])))

    def order(self) -> Rows:
        """The rows of the next epoch."""
        if self._starts_an_iterator():
            self._seed.random_(generator=self._loader.generator)
        if self._in_order:
            order = np.arange(self._count, dtype=np.int64)
        elif self._only_shuffles:
            order = self._shuffled()
        else:
            listed = list(self._sampler)
            rows = as_rows(listed)
            order = np.array([int(row) for row in listed], np.int64) if rows is None else rows
            order = np.where(order < 0, order + self._rows, order)
        return order[: len(order) - len(order) % self.batch_size] if self._drops_last else order

    def _shuffled(self) -> Rows:
        count, generator = self._count, self._sampler.generator
        if generator is None:
            self._generator.manual_seed(self._seed.random_().item())  # type: ignore[arg-type]
        order = torch.randperm(count, generator=generator or self._generator).numpy()
        if generator is not None:
            torch.randperm(count, generator=generator)  # As torch does, and uses none of it.
        return order

    def _starts_an_iterator(self) -> bool:
        """Each draws a seed for workers. A loader with persistent workers makes only one."""
        loader = self._loader
        if not (loader.persistent_workers and given_workers(loader)):
            return True
        has_begun = loader._iterator is not None or vars(loader).get("_walked", False)
        vars(loader)["_walked"] = True
        return not (has_begun or (isinstance(loader, DataLoader) and loader._state.has_begun))

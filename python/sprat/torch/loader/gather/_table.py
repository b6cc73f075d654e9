"""A dataset that is known to be rows of tensors, and the gathering of its batches."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils.data import Subset

from sprat import _gather

from .._count import given_workers
from .._epoch import Epoch
from .._nested import map_leaves
from .._overrides import behaves_as, is_plain
from ._disk import DiskTensor, disk_tensors
from ._samplers import Rows, as_rows, default_batches
from ._tracing import Column, trace_item

Gather = Callable[[Rows], Any]


@dataclass(frozen=True, eq=False)
class Table:
    fields: Any  # A Column, or nested lists and dicts of them.
    subsets: tuple[Rows, ...]  # Each maps a row to one of the next, outermost first.

    def columns(self) -> list[Column]:
        columns: list[Column] = []
        map_leaves(columns.append, self.fields)
        return columns

    def is_on_disk(self) -> bool:
        """All of its tensors are, or none."""
        return isinstance(self.columns()[0].values, DiskTensor)

    def gatherer(self, gather_column: Callable[[Column], Gather]) -> Gather:
        """A function from rows to a batch. It raises IndexError for a row that is not there."""
        gather = _nested(self.fields, gather_column)
        if not self.subsets:
            return gather

        def gather_subset(rows: Rows) -> Any:
            for subset in self.subsets:
                rows = subset[rows]
            return gather(rows)

        return gather_subset


def as_table(dataset: Any) -> Table | None:
    """The dataset as it stands now, or None unless it certainly only indexes arrays."""
    chain = []
    while behaves_as(dataset, Subset, "__getitem__", "__getitems__"):
        if not {"indices", "dataset"} <= vars(dataset).keys():
            return None
        chain.append(dataset.indices)
        dataset = dataset.dataset
    by_tensor = bool(chain) and isinstance(chain[-1], torch.Tensor)
    on_disk: tuple[Any, ...] = disk_tensors(dataset)
    fields = [Column(tensor) for tensor in on_disk] or trace_item(dataset, by_tensor)
    if fields is None:
        return None
    subsets = tuple(rows for rows in map(as_rows, chain) if rows is not None)
    return Table(fields, subsets) if len(subsets) == len(chain) else None


def _nested(fields: Any, gather_column: Callable[[Column], Gather]) -> Gather:
    if isinstance(fields, Column):
        return gather_column(fields)
    if isinstance(fields, dict):
        named = [(key, _nested(part, gather_column)) for key, part in fields.items()]
        return lambda rows: {key: gather(rows) for key, gather in named}
    parts = [_nested(part, gather_column) for part in fields]
    if len(parts) == 2:  # The usual batch, without a comprehension's frame.
        inputs, targets = parts
        return lambda rows: [inputs(rows), targets(rows)]
    return lambda rows: [gather(rows) for gather in parts]


def column_gatherer(column: Column, pin: bool = False) -> Gather:
    """A function from rows to a new tensor, so that no batch is ever overwritten."""
    values: Any = column.values
    gather: Gather
    if isinstance(values, DiskTensor):
        gather = values.gather
    else:
        gather = (
            _copier(values, pin and not column.casts) if is_plain(values) else _selector(values)
        )
    if not column.casts and not pin:
        return gather

    def gather_and_convert(rows: Rows) -> torch.Tensor:
        batch: torch.Tensor = gather(rows)
        for dtype in column.casts:
            batch = batch.to(dtype)
        return batch.pin_memory() if pin and batch.is_cpu else batch

    return gather_and_convert


def _copier(values: torch.Tensor, pin: bool) -> Gather:
    copy = _gather.Layout(values.shape, values.stride(), values.element_size()).gather
    address, row_shape = values.data_ptr, tuple(values.shape[1:])
    # torch is quicker to make a tensor like another as one of a given shape.
    like, size, pattern = torch.empty_like, -1, values

    def gather(rows: Rows) -> torch.Tensor:
        nonlocal size, pattern
        if len(rows) != size:
            size, pattern = len(rows), values.new_empty((len(rows), *row_shape))
        batch = pattern.new_empty(pattern.shape, pin_memory=True) if pin else like(pattern)
        # The address is read each time: share_memory_() moves a tensor's storage.
        copy(address(), rows, batch.data_ptr())
        return batch

    return gather


def _selector(values: torch.Tensor) -> Gather:
    """For tensors on another device, and those that autograd follows."""

    def gather(rows: Rows) -> torch.Tensor:
        # On a GPU, a bad index would end the process's use of the device.
        count, lowest = len(values), rows.min()
        if lowest < -count or rows.max() >= count:
            raise IndexError("a row is outside the tensor")
        index = torch.from_numpy(rows % count if lowest < 0 else rows.copy())
        if values.is_cuda:
            index = index.pin_memory()
        return values.index_select(0, index.to(values.device, non_blocking=values.is_cuda))

    return gather


class TableEpoch(Epoch):
    """Gathers each batch whole. Set `gather` before the first."""

    gather: Gather
    device: torch.device | None = None  # Where `gather` puts batches, if not where the dataset is.

    def __init__(self, loader: Any) -> None:
        super().__init__(loader)
        default = default_batches(self._index_sampler)
        self._yields_rows = default is not None
        self._indices: Iterator[Any] = default or self._sampler_iter
        if given_workers(loader):
            # With workers torch starts the sampler here, before the loop can draw anything.
            first = list(itertools.islice(self._indices, 1))
            self._indices = itertools.chain(first, self._indices)

    def next_batch(self) -> Any:
        indices = next(self._indices)
        if self._yields_rows:
            rows = indices
        else:  # The items of a tensor of indices are tensors, which the trace did not assume.
            rows = None if isinstance(indices, torch.Tensor) else as_rows(indices)
        if rows is not None and len(rows):
            try:
                return self.gather(rows)
            except IndexError:
                indices = rows.tolist()
        # Indices of another kind get torch's result, and bad ones get its error.
        batch = self.fetcher.fetch(indices)
        if self.device is None:
            return self.pinned(batch)
        return map_leaves(lambda tensor: tensor.to(self.device), batch)

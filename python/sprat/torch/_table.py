"""A dataset that is known to be rows of tensors, and the gathering of its batches."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils.data import Subset, TensorDataset

from sprat import _gather
from sprat.torch._disk import DiskTensor
from sprat.torch._order import Rows, as_rows
from sprat.torch._proof import Column, prove
from sprat.torch._stock import behaves_as

Gather = Callable[[Rows], Any]


@dataclass(frozen=True, eq=False)
class Table:
    fields: Any  # A Column, or nested lists and dicts of them.
    subsets: tuple[Rows, ...]  # Each maps a row to one of the next, outermost first.

    def columns(self) -> list[Column]:
        return _flattened(self.fields)

    def on_disk(self) -> list[DiskTensor]:
        """All of its tensors, or none."""
        tensors: list[Any] = [column.values for column in self.columns()]
        return [tensor for tensor in tensors if isinstance(tensor, DiskTensor)]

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
    """The dataset as it stands now, or None unless it provably only indexes arrays."""
    chain = []
    while behaves_as(dataset, Subset, "__getitem__", "__getitems__"):
        if not {"indices", "dataset"} <= vars(dataset).keys():
            return None
        chain.append(dataset.indices)
        dataset = dataset.dataset
    by_tensor = bool(chain) and isinstance(chain[-1], torch.Tensor)
    fields = _disk_columns(dataset) or prove(dataset, by_tensor)
    if fields is None:
        return None
    subsets = tuple(rows for rows in map(as_rows, chain) if rows is not None)
    return Table(fields, subsets) if len(subsets) == len(chain) else None


def _disk_columns(dataset: Any) -> list[Column]:
    if not behaves_as(dataset, TensorDataset, "__getitem__") or hasattr(dataset, "__getitems__"):
        return []
    tensors = vars(dataset).get("tensors", ())
    on_disk = type(tensors) is tuple and all(type(each) is DiskTensor for each in tensors)
    return [Column(each) for each in tensors] if on_disk else []


def _flattened(fields: Any) -> list[Column]:
    if isinstance(fields, Column):
        return [fields]
    parts = fields.values() if isinstance(fields, dict) else fields
    return [column for part in parts for column in _flattened(part)]


def _nested(fields: Any, gather_column: Callable[[Column], Gather]) -> Gather:
    if isinstance(fields, Column):
        return gather_column(fields)
    if isinstance(fields, dict):
        named = [(key, _nested(part, gather_column)) for key, part in fields.items()]
        return lambda rows: {key: gather(rows) for key, gather in named}
    parts = [_nested(part, gather_column) for part in fields]
    return lambda rows: [gather(rows) for gather in parts]


def is_plain(tensor: torch.Tensor) -> bool:
    """Whether the bytes at the tensor's address are all there is to it."""
    return tensor.is_cpu and not (tensor.requires_grad or tensor.is_conj() or tensor.is_neg())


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
    address, allocate, row_shape = values.data_ptr, values.new_empty, tuple(values.shape[1:])

    def gather(rows: Rows) -> torch.Tensor:
        shape = (len(rows), *row_shape)
        batch = allocate(shape, pin_memory=True) if pin else allocate(shape)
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

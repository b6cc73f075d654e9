"""Puts batches on a device: by keeping the table there, or by copying one batch ahead."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import torch

from ._nested import map_leaves
from ._overrides import is_plain
from .gather import Column, Gather, Table, column_gatherer
from .tuning.snapshot import checksum


def _bytes_for_table(device: torch.device) -> float:
    """The bytes that a table may take. The other half of a GPU is left for the model."""
    return torch.cuda.mem_get_info(device)[0] / 2 if device.type == "cuda" else float("inf")


class ResidentColumns:
    """Copies of a table's columns on a device. One is made again only when its source changed."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self._copies: dict[object, torch.Tensor] = {}

    def gatherer(self, table: Table) -> Gather | None:
        """None if the table cannot stay on the device."""
        if any(column.values.requires_grad for column in table.columns()):
            return None  # The loop may update it after any batch.
        keys = {column: _version(column.values) for column in table.columns()}
        self._copies = {key: self._copies[key] for key in keys.values() if key in self._copies}
        missing = {key: column.values for column, key in keys.items() if key not in self._copies}
        needed = sum(values.nbytes for values in missing.values() if is_plain(values))
        try:
            if needed > _bytes_for_table(self.device):
                raise MemoryError
            self._copies |= {key: values.to(self.device) for key, values in missing.items()}
        except (MemoryError, torch.cuda.OutOfMemoryError):
            self._copies.clear()
            return None

        def gather_column(column: Column) -> Gather:
            return column_gatherer(replace(column, values=self._copies[keys[column]]))

        return table.gatherer(gather_column)


def _version(values: torch.Tensor) -> object:
    if not is_plain(values):
        return object()  # Moved again in each epoch, which costs nothing if it is already there.
    return values.data_ptr(), values.dtype, values.shape, values.stride(), checksum(values)


class Prefetcher:
    """Hands out another iterator's batches on a device, while the next one is on its way."""

    def __init__(self, batches: Any, device: torch.device) -> None:
        self._batches = batches
        self._device = device
        self._stream: Any = None
        if device.type == "cuda":
            self._stream = torch.cuda.Stream(device)  # type: ignore[no-untyped-call]
        self._ahead: tuple[Any, list[torch.Tensor]] | Exception | None = None

    def __iter__(self) -> Iterator[Any]:
        return self

    def __len__(self) -> int:
        return len(self._batches)

    def __next__(self) -> Any:
        ready, self._ahead = self._ahead or self._start_copy(), None
        if isinstance(ready, StopIteration):
            raise StopIteration
        if isinstance(ready, Exception):
            raise ready
        batch, tensors = ready
        if self._stream is not None:
            consumer = torch.cuda.current_stream(self._device)
            consumer.wait_stream(self._stream)
            for tensor in tensors:  # Or the allocator could reuse it while the loop still reads.
                tensor.record_stream(consumer)
        if self._device.type != "cpu":
            self._ahead = self._start_copy()
        return batch

    def _start_copy(self) -> tuple[Any, list[torch.Tensor]] | Exception:
        """An exception, the epoch's end among them, waits until its batch is asked for."""
        copied: list[torch.Tensor] = []

        def move(leaf: Any) -> Any:
            if not isinstance(leaf, torch.Tensor):  # Packed sequences and graphs have `to` too.
                return leaf.to(self._device) if callable(getattr(leaf, "to", None)) else leaf
            if self._stream is None or leaf.layout is not torch.strided or not is_plain(leaf):
                return leaf.to(self._device)
            with torch.cuda.stream(self._stream):
                copied.append(leaf.pin_memory().to(self._device, non_blocking=True))
            return copied[-1]

        try:
            return map_leaves(move, next(self._batches)), copied
        except StopIteration:
            return StopIteration()  # Without a traceback, which would keep the loader alive.
        except Exception as error:
            return error

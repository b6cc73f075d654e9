"""Tensors whose rows are on disk, and shuffling them without a read for each row."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

import numpy as np
import torch
from numpy.typing import NDArray

from sprat import _core


def _as_bytes(rows: torch.Tensor) -> NDArray[np.uint8]:
    return rows.numpy().reshape(len(rows), -1).view(np.uint8)


class DiskTensor:
    """Stands in for a tensor that does not fit in memory. Indexing it reads those rows.

    Its file has no name, and goes when this object or the process does.
    """

    is_cpu = True

    def __init__(self, shape: Sequence[int], dtype: torch.dtype, memory: int) -> None:
        self.shape = torch.Size(shape)
        self.dtype = dtype
        self.memory = memory  # The limit that it was made under.
        self.row_bytes = self.shape[1:].numel() * dtype.itemsize
        self._file = _core.RowFile(len(self) * self.row_bytes)

    def __len__(self) -> int:
        return self.shape[0]

    def size(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]

    def __repr__(self) -> str:
        return f"<{self.dtype} tensor of shape {tuple(self.shape)}, on disk>"

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(
            f"these rows are on disk, so they have no {name!r}. Index them to get a tensor "
            "([:] reads them all), or allow the CsvDataset more `memory`."
        )

    def __reduce__(self) -> NoReturn:
        raise TypeError("these rows are on disk. Pickle their CsvDataset, or index them first.")

    def __getitem__(self, key: Any) -> torch.Tensor:
        index, *rest = key if type(key) is tuple else (key,)
        rows = np.arange(*index.indices(len(self))) if type(index) is slice else np.asarray(index)
        if rows.dtype == bool and rows.shape == (len(self),):
            rows = np.flatnonzero(rows)
        if rows.size and rows.dtype.kind not in "iu":
            raise IndexError(f"rows on disk are chosen by whole numbers, not by {index!r}")
        if rows.ndim and type(index) is not slice and not all(type(key) is slice for key in rest):
            raise IndexError("choose the rows on disk first, and then index the tensor")
        found = self.gather(rows.astype(np.int64).ravel()).reshape(*rows.shape, *self.shape[1:])
        return found[(*[slice(None)] * rows.ndim, *rest)] if rest else found

    def gather(self, rows: NDArray[np.int64]) -> torch.Tensor:
        found = torch.empty((len(rows), *self.shape[1:]), dtype=self.dtype, device="cpu")
        if len(rows):
            if rows.min() < -len(self) or rows.max() >= len(self):
                raise IndexError(f"a row is outside the {len(self):,} that there are")
            self._file.gather(rows % len(self), _as_bytes(found))
        return found

    def write(self, first: int, rows: torch.Tensor) -> None:
        if len(rows):
            self._file.write(first, _as_bytes(rows.contiguous()))


class Piles:
    """A second copy of some tensors' rows, dealt at random onto piles that fit in memory.

    Each pile has its share of every stretch of the rows, however they are sorted.
    """

    def __init__(self, tensors: Sequence[DiskTensor]) -> None:
        generator = torch.Generator().manual_seed(
            0
        )  # An epoch's order then depends on its seed alone.
        self.sources = tuple(tensors)
        self._copies = [DiskTensor(each.shape, each.dtype, each.memory) for each in tensors]
        total = len(tensors[0])
        row_bytes = sum(each.row_bytes for each in tensors) + 24  # With the indices.
        hand = max(min(tensors[0].memory // 8, 64 << 20) // row_bytes, 1)
        count = -(-total // hand)

        def heights(dealt: int) -> NDArray[np.int64]:
            return (dealt + count - 1 - np.arange(count)) // count

        self._bounds: list[int] = [0, *np.cumsum(heights(total)).tolist()]
        for start in range(0, total, hand):
            stop = min(start + hand, total)
            order = torch.randperm(stop - start, generator=generator, device="cpu")
            firsts = (self._bounds[:-1] + heights(start)).tolist()
            shares = (heights(stop) - heights(start)).tolist()
            for source, copy in zip(tensors, self._copies, strict=True):
                for first, rows in zip(
                    firsts, source[start:stop][order].split(shares), strict=True
                ):
                    copy.write(first, rows)

    def batches(
        self, size: int, drop_last: bool, generator: torch.Generator
    ) -> Iterator[list[torch.Tensor]]:
        """One epoch: the piles in a new order, each shuffled anew."""
        spans = list(itertools.pairwise(self._bounds))
        left = [copy[:0] for copy in self._copies]
        for pile in torch.randperm(len(spans), generator=generator, device="cpu").tolist():
            start, stop = spans[pile]
            order = torch.randperm(stop - start, generator=generator, device="cpu")
            left = [
                torch.cat([rest, copy[start:stop][order]])
                for rest, copy in zip(left, self._copies, strict=True)
            ]
            whole = len(left[0]) // size * size
            for first in range(0, whole, size):
                # A copy, so that a batch that is kept does not keep its pile.
                yield [rows[first : first + size].clone() for rows in left]
            left = [rows[whole:].clone() for rows in left]
        if len(left[0]) and not drop_last:
            yield left

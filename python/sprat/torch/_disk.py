"""Tensors whose rows are on disk."""

from __future__ import annotations

from collections.abc import Sequence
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
        found = self.gather(rows.astype(np.int64).ravel()).reshape((*rows.shape, *self.shape[1:]))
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

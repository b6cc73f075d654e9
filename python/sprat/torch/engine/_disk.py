"""Tensors whose rows are on disk."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

import numpy as np
import torch
from numpy.typing import NDArray

from sprat import _core


class DiskTensor:
    """Stands in for a tensor that does not fit in memory. Indexing it reads those rows.

    Its values are the floats from `column` on in each of the stream's rows. Their file has no name,
    and goes when the stream or the process does.
    """

    is_cpu = True

    def __init__(
        self,
        stream: _core.RowStream,
        column: int,
        row_shape: Sequence[int],
        dtype: torch.dtype = torch.float32,
    ) -> None:
        self.stream = stream
        self.shape = torch.Size([stream.rows, *row_shape])
        self.dtype = dtype
        self.columns = slice(column, column + self.shape[1:].numel())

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
        if len(rows) and (rows.min() < -len(self) or rows.max() >= len(self)):
            raise IndexError(f"a row is outside the {len(self):,} that there are")
        found = np.empty((len(rows), self.shape[1:].numel()), np.float32)
        self.stream.gather(rows % len(self), self.columns.start, found)
        return self.typed(found)

    def typed(self, floats: NDArray[np.float32]) -> torch.Tensor:
        return torch.from_numpy(floats).reshape(len(floats), *self.shape[1:]).to(self.dtype)


def shuffled_batches(
    copy: _core.RowStream,
    tensors: Sequence[DiskTensor],
    size: int,
    drop_last: bool,
    generator: torch.Generator,
) -> Iterator[list[torch.Tensor]]:
    """One epoch over a `shuffled_copy` of the tensors' stream, without a read for each row.

    As in training, the epoch has its own order of blocks, and a window of them is shuffled anew.
    """

    def batch(rows: NDArray[np.float32]) -> list[torch.Tensor]:
        # A copy, so that a batch that is kept does not keep its window.
        return [tensor.typed(rows[:, tensor.columns].copy()) for tensor in tensors]

    random = np.random.default_rng(int(torch.randint(2**62, (), generator=generator, device="cpu")))
    # The short block always ends the order. From a fixed start, drop_last would always drop it.
    epoch, start = random.integers([2**62, copy.rows]).tolist()
    length = copy.window_rows(8)  # Each row has an index.
    left = copy.window(epoch, 0, 0)
    for done in range(0, copy.rows, length):
        window = copy.window(epoch, start + done, length)[: copy.rows - done]
        left = np.concatenate([left, window.take(random.permutation(len(window)), axis=0)])
        whole = len(left) // size * size
        yield from (batch(left[first : first + size]) for first in range(0, whole, size))
        left = left[whole:].copy()
    if len(left) and not drop_last:
        yield batch(left)

"""Shuffling rows that are on disk, without a read for each."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from sprat.torch._disk import DiskTensor


class Piles:
    """A second copy of some tensors' rows, dealt at random onto piles that fit in memory.

    Each pile has its share of every stretch of the rows, however they are sorted.
    """

    def __init__(self, tensors: Sequence[DiskTensor]) -> None:
        # With a fixed deal, an epoch's order depends on its own seed alone.
        generator = torch.Generator().manual_seed(0)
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
                parts = torch.split(source[start:stop][order], shares)
                for first, rows in zip(firsts, parts, strict=True):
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

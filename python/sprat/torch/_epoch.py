"""The iterators' common part, and the iterator for tables."""

import itertools
from collections.abc import Iterator
from typing import Any

import torch
from torch.autograd import profiler
from torch.utils.data._utils.fetch import _MapDatasetFetcher
from torch.utils.data._utils.pin_memory import pin_memory
from torch.utils.data.dataloader import _BaseDataLoaderIter

from sprat.torch._nested import map_leaves
from sprat.torch._order import as_rows, generator_for, stock_batches
from sprat.torch._piles import Piles
from sprat.torch._table import Gather


class Epoch(_BaseDataLoaderIter):
    """One pass over a map-style dataset. torch's constructor draws the seed and checks pinning."""

    def __init__(self, loader: Any) -> None:
        super().__init__(loader)
        self.fetcher: Any = _MapDatasetFetcher(
            self._dataset, self._auto_collation, self._collate_fn, self._drop_last
        )

    def __next__(self) -> Any:
        # torch labels every batch for the profiler, which can take longer than gathering one.
        if profiler._is_profiler_enabled:
            with profiler.record_function(self._profile_name):
                batch = self.next_batch()
        else:
            batch = self.next_batch()
        self._num_yielded += 1
        return batch

    def next_batch(self) -> Any:
        raise NotImplementedError

    def pinned(self, batch: Any) -> Any:
        return pin_memory(batch) if self._pin_memory else batch  # type: ignore[no-untyped-call]


class PileEpoch(Epoch):
    """Shuffles rows that are on disk, a pile at a time."""

    def __init__(self, loader: Any, piles: Piles) -> None:
        super().__init__(loader)
        batches = loader.batch_sampler
        self._batches = piles.batches(
            batches.batch_size, batches.drop_last, generator_for(batches.sampler)
        )

    def next_batch(self) -> Any:
        return self.pinned(next(self._batches))


class TableEpoch(Epoch):
    """Gathers each batch whole. Set `gather` before the first."""

    gather: Gather
    device: torch.device | None = None  # Where `gather` puts batches, if not where the dataset is.

    def __init__(self, loader: Any) -> None:
        super().__init__(loader)
        stock = stock_batches(self._index_sampler)
        self._is_stock = stock is not None
        self._indices: Iterator[Any] = stock or self._sampler_iter
        if loader.num_workers > 0:
            # With workers torch starts the sampler here, before the loop can draw anything.
            first = list(itertools.islice(self._indices, 1))
            self._indices = itertools.chain(first, self._indices)

    def next_batch(self) -> Any:
        indices = next(self._indices)
        if self._is_stock:
            rows = indices
        else:  # The items of a tensor of indices are tensors, which the proof did not assume.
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

"""The iterators' common part."""

from typing import Any

from torch.autograd import profiler
from torch.utils.data._utils.fetch import _MapDatasetFetcher
from torch.utils.data._utils.pin_memory import pin_memory
from torch.utils.data.dataloader import _BaseDataLoaderIter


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

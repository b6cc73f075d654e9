"""Tables whose rows are on disk."""

from collections.abc import Iterator
from typing import Any

from torch.utils.data import TensorDataset

from sprat.torch._disk import DiskTensor as DiskTensor
from sprat.torch._piles import Piles

from .._epoch import Epoch
from .._overrides import behaves_as
from ._samplers import generator_for, only_shuffles


def disk_tensors(dataset: Any) -> tuple[DiskTensor, ...]:
    """Those of a TensorDataset that has no others."""
    if not behaves_as(dataset, TensorDataset, "__getitem__") or hasattr(dataset, "__getitems__"):
        return ()
    tensors = vars(dataset).get("tensors", ())
    on_disk = type(tensors) is tuple and all(type(each) is DiskTensor for each in tensors)
    return tensors if on_disk else ()


class _ShuffledEpoch(Epoch):
    batches: Iterator[Any]

    def next_batch(self) -> Any:
        return self.pinned(next(self.batches))


class Shuffler:
    """Does `shuffle=True` without a read for each row. It keeps a shuffled copy between epochs."""

    _copy: Piles | None = None

    def epoch(self, loader: Any) -> Epoch | None:
        """None if the loader wants another order, or a part of the rows."""
        tensors, batches = disk_tensors(loader.dataset), loader.batch_sampler
        if not (
            tensors and only_shuffles(batches) and batches.sampler.data_source is loader.dataset
        ):
            return None
        if self._copy is None or self._copy.sources != tensors:
            self._copy = Piles(tensors)
        epoch = _ShuffledEpoch(loader)
        generator = generator_for(batches.sampler)
        epoch.batches = self._copy.batches(batches.batch_size, batches.drop_last, generator)
        return epoch

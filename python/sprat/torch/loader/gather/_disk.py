"""Tables whose rows are on disk."""

from collections.abc import Iterator
from typing import Any

from torch.utils.data import TensorDataset

from sprat._core import RowStream
from sprat.torch.engine import DiskTensor as DiskTensor
from sprat.torch.engine import shuffled_batches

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

    _source: RowStream | None = None
    _copy: RowStream

    def epoch(self, loader: Any) -> Epoch | None:
        """None if the loader wants another order, or a part of the rows."""
        tensors, batches = disk_tensors(loader.dataset), loader.batch_sampler
        streams = {tensor.stream for tensor in tensors}
        if len(streams) != 1 or not only_shuffles(batches):
            return None
        if batches.sampler.data_source is not loader.dataset:
            return None
        if self._source is not (stream := streams.pop()):
            self._source, self._copy = stream, stream.shuffled_copy()
        epoch = _ShuffledEpoch(loader)
        generator = generator_for(batches.sampler)
        epoch.batches = shuffled_batches(
            self._copy, tensors, batches.batch_size, batches.drop_last, generator
        )
        return epoch

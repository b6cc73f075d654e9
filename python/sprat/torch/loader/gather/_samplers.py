"""The rows of each batch as arrays, in the order that torch's samplers give."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import BatchSampler, RandomSampler, SequentialSampler

from sprat import _gather

from .._overrides import behaves_as, has_default_device

Rows = NDArray[np.int64]


def as_rows(indices: object) -> Rows | None:
    """The indices as an array. None unless each is sure to select one row, as an int does."""
    if type(indices) is list:
        rows = np.empty(len(indices), np.int64)
        return rows if _gather.read_rows(indices, rows, np.int64) else None
    if type(indices) is tuple:
        return as_rows(list(indices))
    if type(indices) is range:
        return np.arange(indices.start, indices.stop, indices.step, dtype=np.int64)
    if type(indices) is torch.Tensor and indices.dtype in (torch.int64, torch.int32):
        return as_rows(indices.numpy()) if indices.is_cpu else None
    if type(indices) is np.ndarray and indices.ndim == 1 and indices.dtype.kind == "i":
        return np.ascontiguousarray(indices, np.int64)
    return None


def default_batches(batches: Any) -> Iterator[Rows] | None:
    """What a default batch sampler yields, without an object for each row. None for any other.

    It draws from the same generators as torch's, by the same amounts and at the same moments.
    """
    if not behaves_as(batches, BatchSampler, "__iter__"):
        return None
    sampler = batches.sampler
    if behaves_as(sampler, SequentialSampler, "__iter__"):
        return _in_order(sampler, batches.batch_size, batches.drop_last)
    if only_shuffles(batches):
        return _shuffled(sampler, batches.batch_size, batches.drop_last)
    return None


def only_shuffles(batches: Any) -> bool:
    """Whether this is the batch sampler that `shuffle=True` makes."""
    return bool(
        behaves_as(batches, BatchSampler, "__iter__")
        and behaves_as(batches.sampler, RandomSampler, "__iter__")
        and not batches.sampler.replacement
        and batches.sampler.num_samples == len(batches.sampler.data_source) > 0
        and not has_default_device()
    )


def generator_for(sampler: RandomSampler) -> torch.Generator:
    """The one that the sampler would use for an epoch."""
    generator: torch.Generator | None = sampler.generator
    if generator is None:
        generator = torch.Generator()
        generator.manual_seed(int(torch.empty((), dtype=torch.int64).random_().item()))
    return generator


def _in_order(sampler: SequentialSampler, size: int, drop_last: bool) -> Iterator[Rows]:
    count = len(sampler.data_source)
    for start in range(0, count - count % size if drop_last else count, size):
        yield np.arange(start, min(start + size, count), dtype=np.int64)


def _shuffled(sampler: RandomSampler, size: int, drop_last: bool) -> Iterator[Rows]:
    count = len(sampler.data_source)
    generator = generator_for(sampler)
    order = torch.randperm(count, generator=generator).numpy()
    whole = count - count % size
    for start in range(0, whole, size):
        yield order[start : start + size]
    if sampler.generator is not None:
        torch.randperm(count, generator=generator)  # torch draws a second one, and uses none of it.
    if whole < count and not drop_last:
        yield order[whole:]

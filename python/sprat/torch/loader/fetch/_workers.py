"""Worker processes that outlive an epoch, on top of torch's own.

torch starts and stops them, orders their results, and brings back their errors and their deaths.
This adds a seed and a stopwatch for each batch, and a quicker way home for small tensors.
"""

import io
import os
import pickle
import warnings
import weakref
from collections.abc import Callable, Iterator
from multiprocessing.reduction import ForkingPickler
from typing import Any, NamedTuple

import torch
import torch.utils.data

from .._overrides import is_plain
from ..tuning.clock import Stopwatch
from ..tuning.starting import start_method, worker_setup
from . import _seeds

# Passing shared memory to another process costs as much as sending this through a pipe.
_INLINE_BYTES = 1 << 17


class Task(NamedTuple):
    seed: int
    indices: Any


class Result(NamedTuple):
    batch: Any
    seconds: float  # That the fetch took, less any wait for a core.
    busy: float  # Of those, on a core.


def _rebuild(data: bytearray, dtype: torch.dtype, shape: tuple[int, ...]) -> torch.Tensor:
    return torch.frombuffer(data, dtype=dtype).view(shape).clone()


def _is_dense(value: Any) -> bool:
    return (
        type(value) is torch.Tensor
        and value.layout is torch.strided
        and not (value.is_nested or value.is_quantized)
        and is_plain(value)
    )


class _Packer(ForkingPickler):
    inline_bytes: float = _INLINE_BYTES

    def reducer_override(self, value: Any) -> Any:
        if not _is_dense(value) or vars(value) or not 0 < value.nbytes <= self.inline_bytes:
            return NotImplemented
        data = bytearray(value.nbytes)
        torch.frombuffer(data, dtype=value.dtype).view(value.shape).copy_(value)
        return _rebuild, (data, value.dtype, tuple(value.shape))


class _Pickled:
    """Unpickles as its contents. Packing them at once makes a failure an error of the fetch:
    in the queue's own thread it would leave the loop waiting for ever."""

    def __init__(self, contents: Any, inline_bytes: float) -> None:
        file = io.BytesIO()
        packer = _Packer(file, pickle.HIGHEST_PROTOCOL)
        packer.inline_bytes = inline_bytes
        packer.dump(contents)
        self._data = file.getvalue()

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self._data,)


class _ByteCounter(pickle.Pickler):
    tensor_bytes = 0

    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return NotImplemented
        if not value.is_cpu or value.requires_grad:
            raise pickle.PicklingError
        self.tensor_bytes += value.nbytes if _is_dense(value) else 0
        return tuple, ()


def bytes_to_send(batch: Any) -> int | None:
    """None if a worker could not send such a batch."""
    file = io.BytesIO()
    counter = _ByteCounter(file, pickle.HIGHEST_PROTOCOL)
    try:
        counter.dump(batch)
    except Exception:  # Whatever an object's own __reduce__ chose to raise.
        return None
    return counter.tensor_bytes + file.tell()


class _TaskDataset(torch.utils.data.Dataset[_Pickled]):
    """What a worker holds. torch takes it for a dataset whose indices are tasks."""

    def __init__(self, fetcher: Any, init: Callable[[int], None] | None, kept: bool) -> None:
        self._fetcher = fetcher
        self._init = init
        # Shared memory holds a file descriptor for as long as its tensor is kept.
        self._inline_bytes = float("inf") if kept else _INLINE_BYTES

    def __getitem__(self, task: Task) -> _Pickled:
        _seeds.seed_all(task.seed)
        stopwatch = Stopwatch()
        batch = self._fetcher.fetch(task.indices)
        return _Pickled(Result(batch, *stopwatch.read()), self._inline_bytes)


def _start_worker(worker_id: int) -> None:
    info: Any = torch.utils.data.get_worker_info()
    job = info.dataset
    object.__setattr__(info, "dataset", job._fetcher.dataset)  # The script expects its own.
    if job._init is not None:
        job._init(worker_id)


def _unchanged(result: Any) -> Any:
    return result


class _Feed:
    """The sampler of the workers' loader."""

    def __init__(self) -> None:
        self.tasks: Iterator[Task] = iter(())

    def __iter__(self) -> Iterator[Task]:
        return self.tasks


class Workers:
    def __init__(self, count: int, loader: Any, fetcher: Any, seed: int, pin: bool) -> None:
        """Returns when all are ready. Raises what starting them raises."""
        self.count = count
        self._feed = _Feed()
        # A cache relies on an item's first fetch coming back first. torch 2.6 added `in_order`.
        ordering: Any = {} if loader.in_order or loader.cache else {"in_order": False}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "This DataLoader will create|Got pickle error")
            self._loader = torch.utils.data.DataLoader(
                # Each task brings its seed, which would undo a function that only seeds.
                _TaskDataset(fetcher, worker_setup(loader), loader.cache),
                batch_size=None,
                sampler=self._feed,
                num_workers=count,
                collate_fn=_unchanged,
                pin_memory=pin,
                timeout=loader.timeout,
                worker_init_fn=_start_worker,
                multiprocessing_context=loader.multiprocessing_context or start_method(loader),
                generator=torch.Generator().manual_seed(seed),
                prefetch_factor=loader.prefetch_factor,
                persistent_workers=True,
                **ordering,
            )
            self._iterator: Any = iter(self._loader)
        # This keeps torch's iterator out of any garbage cycle that the loader is in. There its
        # queues would close first, and stopping each worker would take a five-second timeout.
        self.close = weakref.finalize(self, _stop, self._iterator, os.getpid())
        try:
            iter(self._loader)  # From the second epoch on, torch waits to hear from each worker.
        except BaseException:
            self.close()
            raise

    def run(self, tasks: Iterator[Task]) -> Iterator[Result]:
        """Drops what is left of the run before."""
        self._feed.tasks = tasks
        return iter(self._loader)

    def respond(self) -> bool:
        """Whether all can take another run. After Ctrl-C they look alive for a moment more."""
        if not all(worker.is_alive() for worker in self._iterator._workers):
            return False
        try:
            self.run(iter(()))
        except RuntimeError:
            return False
        return True


def _stop(iterator: Any, parent: int) -> None:
    if os.getpid() == parent:  # A later fork inherits the object, but not the children.
        iterator._shutdown_workers()


class Pool:
    """Keeps workers between epochs. It holds no loader, so that they end with theirs."""

    def __init__(self, count: int, keeps_workers: bool) -> None:
        self.count = count
        self._keeps_workers = keeps_workers
        self._idle: Workers | None = None

    def acquire(self, loader: Any, fetcher: Any, seed: int, pin: bool) -> Workers | None:
        """`count` workers. Epochs that overlap get a set each."""
        if self._idle is not None and not (self._idle.count == self.count and self._idle.respond()):
            self.close()
        workers, self._idle = self._idle, None
        return workers or Workers(self.count, loader, fetcher, seed, pin)

    def release(self, workers: Workers) -> None:
        if self._keeps_workers and self._idle is None and workers.count == self.count:
            self._idle = workers
        else:
            workers.close()

    def end_epoch(self) -> None:
        """Called when one has given its last batch."""

    def close(self) -> None:
        workers, self._idle = self._idle, None
        if workers is not None:
            workers.close()

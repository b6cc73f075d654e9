"""The DataLoader. It picks an iterator at the start of each epoch."""

import operator
from collections.abc import Callable, Iterable, Sized
from functools import cached_property, partial
from typing import Any, Literal, TypeVar

import torch
import torch.utils.data
from torch.utils.data import Dataset, IterableDataset, MapDataPipe, Sampler
from torch.utils.data.dataloader import _SingleProcessDataLoaderIter

from . import _accelerate
from ._count import Count, given_workers, is_auto
from ._device import Prefetcher, ResidentColumns
from ._gathering import begin_epoch, has_own_iterator, table_of
from ._log import Log
from ._overrides import Overridden
from .fetch import AutoPool, Cache, FetchedEpoch, Pool, TunedEpoch
from .gather import Shuffler, Table, TableEpoch, column_gatherer

T_co = TypeVar("T_co", covariant=True)
_OWN_OPTIONS = ("device", "cache", "verbose")


class _State:
    """What a loader carries from one epoch to the next. A copy of the loader starts without it."""

    def __init__(self) -> None:
        self.log = Log()
        self.pool: Pool | None = None
        self.cache: Cache | None = None
        self.resident: ResidentColumns | None = None
        self.shuffler = Shuffler()
        self.has_begun = False


class DataLoader(torch.utils.data.DataLoader[T_co]):
    """torch's DataLoader, with nothing to tune.

    A dataset that only indexes tensors or arrays is gathered a batch at a time, with no worker
    processes. For any other, the loader measures whether workers pay, and how many.

    Args:
        num_workers: A count as in torch, or "auto".
        device: Where batches are wanted. A table stays there if it fits. Otherwise each batch is
            copied while the loop works on the one before.
        cache: Fetch each item once and keep it. This freezes any random augmentation.
        verbose: Say what was chosen, in one line on standard error. See also `choice`.

    The other arguments are those of `torch.utils.data.DataLoader`.
    """

    def __init__(
        self,
        dataset: Dataset[T_co],
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Sampler[Any] | Iterable[Any] | None = None,
        batch_sampler: Sampler[list[Any]] | Iterable[list[Any]] | None = None,
        num_workers: int | Literal["auto"] = "auto",
        collate_fn: Callable[[list[Any]], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], None] | None = None,
        multiprocessing_context: Any = None,
        generator: torch.Generator | None = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        pin_memory_device: str = "",
        in_order: bool = True,
        device: torch.device | str | int | None = None,
        cache: bool = False,
        verbose: bool = True,
    ) -> None:
        if cache and isinstance(dataset, IterableDataset | MapDataPipe):
            raise ValueError(
                f"cache=True keeps items by their index, so it cannot serve "
                f"{type(dataset).__name__}, an iterable dataset or a data pipe"
            )
        chooses = is_auto(num_workers)
        if chooses and prefetch_factor is not None and prefetch_factor < 1:
            raise ValueError(f"prefetch_factor must be 1 or more, but is {prefetch_factor}")
        self.in_order = in_order
        super().__init__(
            dataset,
            batch_size,
            shuffle,
            sampler,
            batch_sampler,
            1 if chooses else operator.index(num_workers),  # type: ignore[arg-type]
            collate_fn,
            pin_memory,
            drop_last,
            timeout,
            worker_init_fn,
            multiprocessing_context,
            generator,
            prefetch_factor=prefetch_factor,
            persistent_workers=persistent_workers,
            pin_memory_device=pin_memory_device,
            **({} if in_order else {"in_order": False}),  # torch has it from 2.6.
        )
        if chooses:  # torch has checked the other arguments as for one worker.
            self.num_workers = "auto"
            self.prefetch_factor = prefetch_factor
        self.device = None if device is None else _usable(torch.device(device))
        self.cache = cache
        self.verbose = verbose

    @property
    def num_workers(self) -> int:
        """The count that was given, or under "auto" the one in use now."""
        count = self._asked_workers
        is_under_accelerate = _accelerate.keep_loaders(DataLoader)
        if count is not None and not is_under_accelerate:
            return count
        options = {name: vars(self)[name] for name in _OWN_OPTIONS if name in vars(self)}
        if count is not None:
            return Count(count, is_auto=False, options=options)
        in_use = self._state.pool.count if self._state.pool else 0
        # A library may build a loader of torch's from these attributes.
        return Count(max(in_use, self._has_worker_options()), is_auto=True, options=options)

    @num_workers.setter
    def num_workers(self, count: int | Literal["auto"]) -> None:
        # As a number under its own name, since Lightning makes loaders and wrappers from vars().
        vars(self)["num_workers"] = Count(0) if is_auto(count) else int(count)
        self._state.pool = None

    def _has_worker_options(self) -> bool:
        """Whether it was given any that torch refuses to a loader with no workers."""
        names = "persistent_workers", "prefetch_factor", "timeout", "multiprocessing_context"
        return any(getattr(self, name, None) for name in names)

    @property
    def _asked_workers(self) -> int | None:
        count = vars(self)["num_workers"]
        return None if is_auto(count) else int(count)

    @property
    def _iterator(self) -> Any:
        return vars(self)["_iterator"]

    @_iterator.setter
    def _iterator(self, iterator: Any) -> None:
        """Where torch keeps persistent workers. Lightning clears it to end them after a run."""
        vars(self)["_iterator"] = iterator
        if iterator is None:
            self._state.has_begun = False
            if self._state.pool is not None:
                self._state.pool.close()

    @cached_property
    def _state(self) -> _State:
        return _State()

    @property
    def choice(self) -> str:
        """What the loader has chosen, and why. Empty until it has."""
        return self._state.log.choice

    def check_worker_number_rationality(self) -> None:
        # torch also asks in its constructor, when it is not yet known whether any will start.
        if self._state.has_begun:
            super().check_worker_number_rationality()

    def __getstate__(self) -> dict[str, Any]:
        settings = {name: value for name, value in vars(self).items() if name != "_state"}
        return settings | {"_iterator": None}

    def __iter__(self) -> Any:
        self._state.log.verbose = self.verbose
        table = table_of(self)
        if isinstance(table, Table) and not table.is_on_disk():
            return self._gather(table)
        batches = self._stream(table) if isinstance(table, Table) else self._fetch()
        return batches if self.device is None else Prefetcher(batches, torch.device(self.device))

    def _gather(self, table: Table) -> Any:
        state = self._state
        keeps_workers = bool(self.persistent_workers and given_workers(self) and state.has_begun)
        state.has_begun, state.pool = True, None
        epoch = begin_epoch(self, keeps_workers)
        choice = "no workers: the dataset only indexes arrays, so batches are gathered whole"
        device = None if self.device is None else torch.device(self.device)
        if device is None or device.type == "cpu":
            epoch.gather = table.gatherer(partial(column_gatherer, pin=epoch._pin_memory))
            state.log.chose(choice)
            if device is None or all(column.values.is_cpu for column in table.columns()):
                return epoch
            return Prefetcher(epoch, device)

        if state.resident is None or state.resident.device != device:
            state.resident = ResidentColumns(device)
        resident = state.resident.gatherer(table)
        choice += f" on {device}" if resident else f" and copied to {device} one ahead"
        state.log.chose(choice)
        if resident is None:
            epoch.gather = table.gatherer(partial(column_gatherer, pin=device.type == "cuda"))
            return Prefetcher(epoch, device)
        epoch.gather, epoch.device = resident, device
        return epoch

    def _stream(self, table: Table) -> Any:
        state = self._state
        state.has_begun, state.pool = True, None
        if (shuffled := state.shuffler.epoch(self)) is not None:
            state.log.chose("no workers: the rows are on disk, and are streamed in shuffled blocks")
            return shuffled
        state.log.chose("no workers: the rows are on disk, and each batch is read whole")
        epoch = TableEpoch(self)
        epoch.gather = table.gatherer(partial(column_gatherer, pin=epoch._pin_memory))
        return epoch

    def _fetch(self) -> Any:
        state = self._state
        state.has_begun = True
        chooses = self._asked_workers is None
        if has_own_iterator(self) or not (chooses or self.cache):
            return super().__iter__()
        if isinstance(self.dataset, IterableDataset | MapDataPipe):
            state.log.chose("no workers: each might repeat the items of an iterable dataset")
            return _SingleProcessDataLoaderIter(Overridden(self, num_workers=0, timeout=0))

        if self.cache and state.cache is None:
            state.cache = Cache(state.log.note)
        cache = state.cache if self.cache else None
        if cache and isinstance(self.dataset, Sized) and len(cache) == len(self.dataset):
            state.pool = None
            state.log.chose("no workers: every item is in the cache")
            return FetchedEpoch(self, Pool(0, keeps_workers=False), cache)
        if state.pool is None:
            state.pool = (
                AutoPool(state.log)
                if chooses
                else Pool(given_workers(self), self.persistent_workers)
            )
        if isinstance(state.pool, AutoPool):
            return TunedEpoch(self, state.pool, cache)
        return FetchedEpoch(self, state.pool, cache)


def _usable(device: torch.device) -> torch.device:
    if device.type != "cuda":
        return device
    count = torch.cuda.device_count()
    if (device.index or 0) >= count:
        raise ValueError(
            f"device={str(device)!r} is not there: torch {torch.__version__} finds {count} CUDA "
            f"device{'' if count == 1 else 's'}. `sprat devices` lists what this machine has."
        )
    return device

"""The DataLoader. It picks an iterator at the start of each epoch."""

import operator
from collections.abc import Callable, Iterable, Sized
from functools import cached_property, partial
from typing import Any, Literal, TypeVar

import torch
import torch.utils.data
from torch.utils.data import Dataset, IterableDataset, MapDataPipe, Sampler
from torch.utils.data.dataloader import _SingleProcessDataLoaderIter

from ._device import Prefetcher, ResidentColumns
from ._gathering import begin_epoch, has_own_iterator, table_of
from ._log import Log
from ._overrides import Overridden
from .fetch import AutoPool, Cache, FetchedEpoch, Pool, TunedEpoch
from .gather import Shuffler, Table, TableEpoch, column_gatherer

T_co = TypeVar("T_co", covariant=True)


class _Chosen(int):
    """`num_workers` under "auto". Libraries read it as a number, and some build a new loader from
    it, which should choose too."""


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
        is_auto = _is_auto(num_workers)
        if is_auto and prefetch_factor is not None and prefetch_factor < 1:
            raise ValueError(f"prefetch_factor must be 1 or more, but is {prefetch_factor}")
        self.in_order = in_order
        super().__init__(
            dataset,
            batch_size,
            shuffle,
            sampler,
            batch_sampler,
            1 if is_auto else operator.index(num_workers),  # type: ignore[arg-type]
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
        if is_auto:  # torch has checked the other arguments as for one worker.
            self.num_workers = "auto"
            self.prefetch_factor = prefetch_factor
        self.device = None if device is None else _usable(torch.device(device))
        self.cache = cache
        self.verbose = verbose

    @property
    def num_workers(self) -> int:
        """The count that was given, or under "auto" the one in use now."""
        if self._asked_workers is not None:
            return self._asked_workers
        return _Chosen(self._state.pool.count if self._state.pool else 0)

    @num_workers.setter
    def num_workers(self, count: int | Literal["auto"]) -> None:
        # Under its own name, since Lightning builds a loader anew from vars().
        vars(self)["num_workers"] = "auto" if _is_auto(count) else count
        self._state.pool = None

    @property
    def _asked_workers(self) -> int | None:
        count = vars(self)["num_workers"]
        return None if count == "auto" else int(count)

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
        table = table_of(self, has_workers=bool(self._asked_workers))
        if isinstance(table, Table) and not table.is_on_disk():
            return self._gather(table)
        batches = self._stream(table) if isinstance(table, Table) else self._fetch()
        return batches if self.device is None else Prefetcher(batches, torch.device(self.device))

    def _gather(self, table: Table) -> Any:
        state = self._state
        keeps_workers = bool(self.persistent_workers and self._asked_workers and state.has_begun)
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
        is_auto = self._asked_workers is None
        if has_own_iterator(self) or not (is_auto or self.cache):
            return super().__iter__()
        if isinstance(self.dataset, IterableDataset | MapDataPipe):
            state.log.chose("no workers: each might repeat the items of an iterable dataset")
            return _SingleProcessDataLoaderIter(Overridden(self, timeout=0))

        if self.cache and state.cache is None:
            state.cache = Cache(state.log.note)
        cache = state.cache if self.cache else None
        if cache and isinstance(self.dataset, Sized) and len(cache) == len(self.dataset):
            state.pool = None
            state.log.chose("no workers: every item is in the cache")
            return FetchedEpoch(self, Pool(0, keeps_workers=False), cache)
        if state.pool is None:
            state.pool = (
                AutoPool(state.log) if is_auto else Pool(self.num_workers, self.persistent_workers)
            )
        if isinstance(state.pool, AutoPool):
            return TunedEpoch(self, state.pool, cache)
        return FetchedEpoch(self, state.pool, cache)


def _is_auto(num_workers: object) -> bool:
    if isinstance(num_workers, str) and num_workers != "auto":
        raise ValueError(f'num_workers must be a count or "auto", but is {num_workers!r}')
    return isinstance(num_workers, str | _Chosen)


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

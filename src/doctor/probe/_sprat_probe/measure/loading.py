"""Each DataLoader's settings, and the time that the loop spends waiting for it."""

from __future__ import annotations

import functools
import sys
import threading
import time
import weakref
from types import FrameType
from typing import TYPE_CHECKING, Any, Callable, Hashable

from ..core import channel, clock, patches, script, source, stacks
from .loader_facts import bytes_in, length_of, settings_of

if TYPE_CHECKING or script.MODE != "watch":  # Most runs only watch, and need not load it.
    from . import gathering, retuning

MOST_LOADERS = 32
TOTALS = (
    *("epochs", "starts", "batches", "batch_bytes", "start_seconds", "first_wait_seconds"),
    *("wait_seconds", "wait_cpu_seconds", "between_seconds"),
)
GATHERED = {"workers": 0, "persistent": False, "per_item": False}
sites: weakref.WeakKeyDictionary[Any, source.Site] = weakref.WeakKeyDictionary()


class Loader:
    """The totals of all loaders made by one line for one size of dataset."""

    def __init__(self, index: int, site: source.Site) -> None:
        self.index = index
        self.place = source.place(site)
        self.opened = self.place
        self.settings: dict[str, Any] = {}
        self.tuning: retuning.Tuning | None = None
        self.gathering: gathering.Gathering | None = None
        self.thread = threading.get_ident()
        self.epochs = self.starts = self.batches = self.batch_bytes = 0
        self.start_seconds = self.first_wait_seconds = 0.0
        self.wait_seconds = self.wait_cpu_seconds = self.between_seconds = 0.0
        self.due = self.timing_due = 0.0
        self.followed = 0  # The batches that wait_cpu_seconds covers.
        self.fetch = clock.FetchClock()

    def describe(self, step_thread: int) -> dict[str, Any]:
        return {
            **self.settings,
            **(self.gathering.describe() if self.gathering else {}),
            **({"tuning": self.tuning.describe()} if self.tuning else {}),
            "place": self.place,
            "opened": self.opened,
            "background": self.thread not in (step_thread, threading.main_thread().ident),
            **{name: getattr(self, name) for name in TOTALS},
            "fetch": self.fetch.totals(),
        }


class Epoch:
    """One pass over a loader."""

    def __init__(
        self, loader: Loader, worker_count: int, fresh: bool, is_routine: bool = False
    ) -> None:
        self.loader = loader
        self.is_routine = is_routine  # Just like the last, and with torch's iterator.
        self.in_process = worker_count == 0
        self.fresh = fresh
        self.cold_batches = worker_count if fresh else 0  # These wait for a worker to start.
        self.began, self.began_cpu = time.perf_counter(), 0.0
        self.returned = 0.0
        self.waiting = self.finished = False
        self.due = 0.0 if fresh else loader.due  # From then on, a batch is followed closely.
        self.close = False
        self.iterate: Callable[[], Any] | None = None  # In place of torch's `__iter__`.
        self.after_iter: Callable[[], Any] | None = None

    def charge(self) -> float:
        now = time.perf_counter()
        script.current.waited += now - self.began
        self.returned = now
        return now - self.began

    @channel.guarded
    def opened(self, iterator: Any) -> None:
        if self.is_routine:
            self.loader.epochs += 1
            self.loader.wait_seconds += self.charge()
            iterator._sprat_epoch = self
            return
        if self.after_iter is not None:
            self.after_iter()
            self.after_iter = None
        script.inherited()["sprat_loader"] = None
        self.loader.epochs += 1
        is_sprats = type(iterator).__module__.startswith("sprat.")
        self.loader.settings["self_tuning"] &= is_sprats  # With a count given, it may use torch's.
        if self.loader.settings["self_tuning"]:
            self.fresh, self.cold_batches = False, 0
        if self.fresh:
            self.loader.starts += 1
            self.loader.start_seconds += self.charge()
        else:
            self.loader.wait_seconds += self.charge()
        if is_sprats:
            time_batches(iterator.__class__)
        base = script.torch.utils.data.dataloader._BaseDataLoaderIter
        if is_sprats or isinstance(iterator, base):
            iterator._sprat_epoch = self
        self.iterate = None
        script.current.worked(self.began, self.returned)

    @channel.guarded
    def before_batch(self) -> None:
        self.close = True
        if self.in_process:
            self.loader.fetch.start()
        else:
            self.began_cpu = clock.cpu()

    @channel.guarded
    def after_batch(self, batch: Any, error: BaseException | None) -> None:
        loader, close = self.loader, self.close
        self.waiting = self.close = False
        self.finished = isinstance(error, StopIteration)
        if error is None:
            loader.batches += 1
            if self.in_process:
                loader.fetch.stop()
            if loader.batches == 1:
                loader.batch_bytes = bytes_in(batch)
        seconds = self.charge()
        if self.cold_batches > 0:
            self.cold_batches -= 1
            loader.first_wait_seconds += seconds
            loader.followed = loader.batches
        else:
            loader.wait_seconds += seconds
            if close and not self.in_process:  # It stands for the batches since the last.
                used = clock.cpu() - self.began_cpu
                loader.wait_cpu_seconds += used * (loader.batches - loader.followed)
                loader.followed = loader.batches
        if close and self.cold_batches == 0 and loader.batches > 16:
            self.due = loader.due = script.current.next_look(self.returned)
        stacks.board[stacks.BATCHES] += 1
        script.current.worked(self.began, self.returned)
        if isinstance(error, Exception) and not isinstance(error, StopIteration):
            script.current.facts["error"] = channel.describe_without_data(error)
            script.current.send()

    @channel.guarded
    def stopped_workers(self, seconds: float, cpu_seconds: float) -> None:
        """Their end is part of what it costs to start them again."""
        self.loader.start_seconds += seconds
        script.current.waited += seconds
        if self.waiting:
            self.began += seconds
            self.began_cpu += cpu_seconds


def record_of(loader: Any) -> Loader:
    known: dict[tuple[source.Site, int], Loader] = script.current.loaders
    site = sites.get(loader) if isinstance(loader, Hashable) else None
    key = (site or source.caller(), length_of(loader))
    if key not in known and len(known) >= MOST_LOADERS:
        key = next((other for other in known if other[0] == key[0]), next(reversed(known)))
    if key not in known:
        known[key] = Loader(len(known), key[0])
    return known[key]


def try_workers(first: Any) -> None:
    """Ends the process. The first loader to be used may be for validation, so larger ones count."""
    larger = [loader for loader in sites if length_of(loader) > length_of(first)]
    for loader in [first, *sorted(larger, key=length_of, reverse=True)[:2]]:
        record = record_of(loader)
        if record.tuning is None:
            record.settings = settings_of(loader)
            record.tuning = retuning.Tuning(loader, thorough=True)
    script.end_process()


@channel.guarded
def begin_epoch(loader: Any, is_sprats: bool, caller: FrameType) -> Epoch | None:
    if script.in_worker or str(caller.f_globals.get("__name__")).startswith("sprat.torch.loader"):
        return None  # sprat's loader has torch's as a part.
    # An epoch may be as short as a millisecond, so most take what the last one found.
    reference, known = script.current.last_loader
    if reference() is loader and time.perf_counter() < known.due and loader.num_workers == 0:
        return Epoch(known, 0, fresh=False, is_routine=True)
    if script.MODE == "try":
        if is_sprats:  # It measures and chooses for itself.
            return None
        try_workers(loader)
    record = record_of(loader)
    iterate = after_iter = None
    if script.MODE == "apply" and not is_sprats:
        record.gathering = record.gathering or gathering.Gathering()
        iterate = record.gathering.apply(loader)
        if iterate is None:
            record.tuning = record.tuning or retuning.Tuning(loader, thorough=False)
            after_iter = record.tuning.apply(loader)
    if iterate is None or record.epochs == 0:
        record.settings = {**settings_of(loader), **(GATHERED if iterate else {})}
        record.settings["self_tuning"] = is_sprats
    count = record.settings["workers"]
    reused = record.settings["persistent"] and getattr(loader, "_iterator", None) is not None
    epoch = Epoch(record, count, fresh=count > 0 and not reused)
    epoch.iterate, epoch.after_iter = iterate, after_iter
    if record.epochs in (0, 8):  # The first may be a look at one batch, before the loop.
        record.opened = source.place(source.caller())
    if record.epochs == 0:
        script.current.send()
    script.current.enter_loop()
    script.inherited()["sprat_last_loader"] = stacks.board[stacks.LOADER] = record.index
    stacks.board[stacks.BATCHES] += 1
    if script.MODE == "watch" and count == 0 and record.epochs > 8 and not is_sprats:
        script.current.last_loader = weakref.ref(loader), record
    epoch.began = time.perf_counter()
    # Timing a worker adds to its start, so of those that start all the time a sample is enough.
    if epoch.fresh and (record.starts < 3 or epoch.began > record.timing_due):
        record.timing_due = epoch.began + 3
        script.inherited()["sprat_loader"] = script.current.name, record.index
    return epoch


@channel.guarded
def note_site(loader: Any, _result: None) -> None:
    if isinstance(loader, Hashable) and not script.in_worker:
        sites[loader] = source.caller()


@functools.lru_cache(maxsize=None)
def time_batches(kind: Any) -> None:
    """Of a class of iterators."""
    plain_next = kind.__next__
    now, board = time.perf_counter, stacks.board

    @functools.wraps(plain_next)
    def next_batch(self: Any) -> Any:
        epoch = getattr(self, "_sprat_epoch", None)
        if epoch is None or epoch.waiting:  # The second, if a base class is timed as well.
            return plain_next(self)
        # Most batches are only counted, here, where it takes no further call.
        loader = epoch.loader
        began = epoch.began = now()
        loader.between_seconds += began - epoch.returned
        epoch.waiting = True
        if not epoch.in_process:
            board[stacks.LOADER] = loader.index
        if began >= epoch.due:
            epoch.before_batch()
        try:
            batch = plain_next(self)
        except BaseException as error:
            epoch.after_batch(None, error)
            patches.hide_frame(error)
            raise
        if epoch.close:
            epoch.after_batch(batch, None)
            return batch
        ended = epoch.returned = now()
        epoch.waiting = False
        loader.batches += 1
        loader.wait_seconds += ended - began
        script.current.waited += ended - began
        script.current.loop_end = ended
        return batch

    patches.replace(kind, "__next__", next_batch)


def time_epochs(kind: Any, is_sprats: bool) -> None:
    """Of a class of loaders."""
    plain_iter = kind.__iter__

    @functools.wraps(plain_iter)
    def iterate(self: Any) -> Any:
        epoch = begin_epoch(self, is_sprats, sys._getframe(1))
        try:
            iterator = epoch.iterate() if epoch and epoch.iterate else plain_iter(self)
        except BaseException as error:
            patches.hide_frame(error)
            raise
        if epoch is not None:
            epoch.opened(iterator)
        return iterator

    patches.replace(kind, "__iter__", iterate)

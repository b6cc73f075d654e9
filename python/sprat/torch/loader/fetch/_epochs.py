"""The iterators for datasets whose items must be fetched one by one."""

import threading
import time
from collections.abc import Hashable, Iterator
from typing import Any

from torch.utils.data import default_collate

from .._epoch import Epoch
from ..tuning.clock import may_have_blocked, queued_seconds, times_blocked
from . import _seeds
from ._auto import AutoPool
from ._cache import Cache, ItemFetcher
from ._trial import Trial
from ._workers import Pool, Result, Task, Workers

# A quicker fetch is not worth asking the system how long it waited for a core.
_SLOW_FETCH = 500e-6


class _Tasks:
    """An epoch's tasks, each handed out once, whether to the workers or to the loop's process."""

    def __init__(
        self,
        indices: Iterator[Any],
        seed: int,
        cache: Cache | None,
        batched: bool,
        rank: int | None,
    ) -> None:
        """`rank` is None outside a distributed run."""
        self.for_workers = False
        self._indices = indices
        self._seed = seed
        self._cache = cache
        self._batched = batched
        self._rank = rank
        self._coming: set[Hashable] = set()
        self._count = 0

    def take(self) -> Task:
        indices = next(self._indices)
        self._count += 1
        seed = _seeds.batch_seed(self._seed, self._count)
        if self._rank is not None:
            first = indices[0] if isinstance(indices, list | tuple) and indices else indices
            seed = _seeds.shard_seed(seed, first, self._rank)
        if self._cache is not None:
            wanted = list(indices) if self._batched else [indices]
            indices = wanted, self._cache.missing(wanted, self._coming)
        return Task(seed, indices)

    def feed(self) -> Iterator[Task]:
        """Tasks for workers, until `for_workers` is cleared."""
        while self.for_workers:
            try:
                task = self.take()
            except StopIteration:
                return
            yield task


class FetchedEpoch(Epoch):
    """Fetches in this process or in the pool's workers, and can change between them at any batch:
    workers first deliver the tasks that they have."""

    _workers: Workers | None = None

    def __init__(self, loader: Any, pool: Pool, cache: Cache | None) -> None:
        super().__init__(loader)
        self._loader = loader
        self._pool = pool
        self._cache = cache
        if cache is not None:
            self.fetcher = ItemFetcher(self._dataset, self._auto_collation)
        self._seed = int(self._base_seed)
        rank = self._rank if self._world_size > 1 else None
        self._tasks = _Tasks(self._sampler_iter, self._seed, cache, self._auto_collation, rank)
        self._results: Iterator[Result] = iter(())
        self._is_over = False

    def __del__(self) -> None:
        self._return_workers()

    def next_batch(self) -> Any:
        if self._is_over:
            raise StopIteration
        try:
            batch = self._next_fetched()
        except StopIteration:
            self._is_over = True
            self._return_workers()
            self._pool.end_epoch()
            raise
        except KeyboardInterrupt:  # It reaches the workers too, and may have cut a message short.
            if self._workers is not None:
                self._workers.close()
            raise
        if self._cache is not None:
            wanted, fetched = batch
            is_copied = self._collate_fn is default_collate
            items = self._cache.complete(wanted, fetched, self.fetcher, copy=not is_copied)
            return self.pinned(self._collate_fn(items if self._auto_collation else items[0]))
        return batch if self._workers else self.pinned(batch)

    def _next_fetched(self) -> Any:
        if self._workers is not None:
            if self._workers.count != self._pool.count:
                self._tasks.for_workers = False
            try:
                return self.receive(self._results)
            except StopIteration:
                if self._tasks.for_workers:
                    raise
            self._return_workers()
        if self._pool.count > 0:
            pin = self._pin_memory and self._cache is None
            self._workers = self._pool.acquire(self._loader, self.fetcher, self._seed, pin)
        if self._workers is None:
            return self.fetch_here(self._tasks)
        self._tasks.for_workers = True
        self._results = self._workers.run(self._tasks.feed())
        return self.receive(self._results)

    def _return_workers(self) -> None:
        workers, self._workers = self._workers, None
        if workers is not None:
            self._tasks.for_workers = False
            self._pool.release(workers)

    def receive(self, results: Iterator[Result]) -> Any:
        return next(results).batch

    def fetch_here(self, tasks: _Tasks) -> Any:
        return self.fetcher.fetch(tasks.take().indices)


class TunedEpoch(FetchedEpoch):
    """Also times the fetches and the loop, for the tuner."""

    def __init__(self, loader: Any, tuner: AutoPool, cache: Cache | None) -> None:
        super().__init__(loader, tuner, cache)
        tuner.begin_epoch(loader)
        self._tuner = tuner
        self._trial: Trial | None = None
        self._last = (_SLOW_FETCH, 0.0, 0.0)  # The last fetch's seconds, busy, and the loop's wait.
        self._left: tuple[float, float] | None = None  # The clocks when the loop got its batch.

    def next_batch(self) -> Any:
        tuner = self._tuner
        left, self._left = self._left, None
        trial, self._trial = self._trial, None
        if left is not None:
            loop, loop_busy = time.perf_counter() - left[0], time.process_time() - left[1]
            if trial is not None:
                tuner.end_trial(trial, self._loader)
            if (self._workers.count if self._workers else 0) == tuner.count:
                window, (fetch, busy, wait) = tuner.window, self._last
                window.fetch += fetch
                window.busy += busy
                window.loop += loop
                window.loop_busy += loop_busy
                window.elapsed += wait + loop
                tuner.batch_done()
        batch = super().next_batch()
        self._left = time.perf_counter(), time.process_time()
        return batch

    def receive(self, results: Iterator[Result]) -> Any:
        start = time.perf_counter()
        batch, seconds, busy = next(results)
        self._last = seconds, busy, time.perf_counter() - start
        return batch

    def fetch_here(self, tasks: _Tasks) -> Any:
        trial = self._tuner.begin_trial(self._loader) if self._tuner.wants_trial else None
        task = tasks.take()
        if trial is None:
            return self._fetch_seeded(task)
        trial.drew_indices(is_first=self._num_yielded == 0)
        batch = self._fetch_seeded(task)
        trial.fetched(batch)
        self._trial = trial
        return batch

    def _fetch_seeded(self, task: Task) -> Any:
        known = self._tuner.generators
        # Borrowing is not free, so an epoch's first batch shows which generators need it.
        generators = known if self._num_yielded else _seeds.GENERATORS
        # In another thread, borrowing would rewind what the loop draws meanwhile.
        if not generators or threading.current_thread() is not threading.main_thread():
            return self._fetch_timed(task)
        with _seeds.borrowed(generators, task.seed):
            if self._num_yielded:
                return self._fetch_timed(task)
            before = _seeds.states()
            batch = self._fetch_timed(task)
            self._tuner.generators = tuple({*known, *_seeds.used_since(before)})
            return batch

    def _fetch_timed(self, task: Task) -> Any:
        is_slow = self._last[0] >= _SLOW_FETCH
        queued = queued_seconds() if is_slow else 0.0
        blocked, start, cpu = times_blocked(), time.perf_counter(), time.thread_time()
        batch = self.fetcher.fetch(task.indices)
        busy, elapsed = time.thread_time() - cpu, time.perf_counter() - start
        seconds = elapsed - (queued_seconds() - queued) if is_slow else elapsed
        self._last = seconds if may_have_blocked(blocked) else busy, busy, elapsed
        return batch

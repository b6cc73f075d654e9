"""One batch and one step of the loop, watched for signs that workers would change the results."""

import multiprocessing
import time
from typing import Any

from ..tuning.snapshot import Snapshot, take_snapshot
from ..tuning.starting import spawn_obstacle, start_method, worker_setup
from . import _seeds
from ._workers import bytes_to_send


def snapshot_of(loader: Any, seconds: float = float("inf")) -> Snapshot:
    """Of all that a worker gets a copy of."""
    collate_fn = None if loader.cache else loader.collate_fn
    return take_snapshot(loader.dataset, collate_fn, worker_setup(loader), seconds=seconds)


def obstacle_to_workers(loader: Any, snapshot: Snapshot) -> str:
    """Why workers must not start now, or ""."""
    if multiprocessing.current_process().daemon:
        return "a daemonic process cannot have children"
    if worker_setup(loader) is not None:
        return "worker_init_fn does more than seed, so workers might give other items"
    if snapshot.obstacle:
        return f"the dataset holds {snapshot.obstacle}"
    method = start_method(loader)
    obstacle = "" if method == "fork" else spawn_obstacle(snapshot.from_main)
    return obstacle and f"they would start by {method}, and {obstacle}"


class Trial:
    """Begins before a batch's indices are drawn, and ends when the loop asks for the next."""

    def __init__(self, loader: Any, seconds: float) -> None:
        start = time.perf_counter()
        self.snapshot = snapshot_of(loader, seconds)
        self.check_seconds = time.perf_counter() - start
        self.batch_bytes = 0
        self._obstacle = obstacle_to_workers(loader, self.snapshot)
        self._states = _seeds.states()
        self._used_by_sampler: tuple[_seeds.Generator, ...] = ()

    def drew_indices(self, is_first: bool) -> None:
        # An epoch's first indices are drawn at the same moment with workers or without.
        self._used_by_sampler = () if is_first else _seeds.used_since(self._states)

    def fetched(self, batch: Any) -> None:
        size = bytes_to_send(batch)
        if size is None and not self._obstacle:
            self._obstacle = "such a batch cannot be sent from one process to another"
        self.batch_bytes = size or 0
        self._states = _seeds.states()

    def obstacle(self, loader: Any) -> str:
        if self._obstacle:
            return self._obstacle
        if set(self._used_by_sampler) & set(_seeds.used_since(self._states)):
            return "the sampler and the loop share a generator, so the order would change"
        if snapshot_of(loader) != self.snapshot:
            return "the dataset changes while it is read, and their copies would drift apart"
        return ""

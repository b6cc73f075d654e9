"""What a loader's worker spends on making batches, and on everything else."""

from __future__ import annotations

import functools
import time
from typing import Any

from ..core import channel, clock, patches, script, stacks


class Worker:
    def __init__(self, process: str, loader: int) -> None:
        self.owner = {"script": process, "loader": loader}
        self.fetch = clock.FetchClock()
        self.made = 0
        self.is_fetching = False
        self.cpu = time.process_time()
        self.due = time.perf_counter() + channel.PERIOD

    @channel.guarded
    def before_fetch(self, _fetcher: Any) -> Worker | None:
        if self.is_fetching:  # sprat's loader puts one fetcher within another.
            return None
        self.is_fetching = True
        self.fetch.start()
        return self

    @channel.guarded
    def after_fetch(self, _batch: Any) -> None:
        fetch, first = self.fetch, self.fetch.cpu_seconds
        fetch.stop()
        self.is_fetching = False
        self.made += 1
        if self.made == fetch.batches == 2:
            # A first batch also warms the process up, which is a cost of having workers.
            fetch.cpu_seconds = min(fetch.cpu_seconds, 2 * (fetch.cpu_seconds - first))
        if time.perf_counter() > self.due:
            self.due = time.perf_counter() + 2 * channel.PERIOD
            if channel.is_read():
                self.send()

    @channel.guarded
    def send(self) -> None:
        """Sends what has been added since the last time."""
        cpu = time.process_time()
        body = {**self.owner, "fetch": self.fetch.totals(), "cpu_seconds": cpu - self.cpu}
        self.fetch, self.cpu = clock.FetchClock(), cpu
        channel.send("worker", body)


@channel.guarded
def become_worker(utilities: Any) -> Worker | None:
    script.in_worker = True
    # The hook on loaders says whose it is, and whether it is to be timed.
    stacks.announce("worker", script.inherited().get("sprat_last_loader", 0))
    owner = script.inherited().get("sprat_loader")
    if owner is None:
        return None
    worker = Worker(*owner)
    for fetcher in (utilities.fetch._MapDatasetFetcher, utilities.fetch._IterableDatasetFetcher):
        patches.wrap(fetcher, "fetch", before=worker.before_fetch, after=Worker.after_fetch)
    return worker


def install(torch: Any) -> None:
    utilities = torch.utils.data._utils
    plain_loop = utilities.worker._worker_loop

    # It keeps its name, by which a spawned process finds it with or without the probe.
    @functools.wraps(plain_loop)
    def worker_loop(*arguments: Any, **keywords: Any) -> None:
        worker = become_worker(utilities)
        try:
            plain_loop(*arguments, **keywords)
        finally:
            if worker is not None:
                worker.send()

    patches.replace(utilities.worker, "_worker_loop", worker_loop)

"""What a loader's worker spends on making batches, and on everything else."""

from __future__ import annotations

import functools
import time
from typing import Any

from ..core import channel, clock, script


class Worker:
    def __init__(self, process: str, loader: int) -> None:
        self.owner = {"script": process, "loader": loader}
        self.fetch = clock.FetchClock()
        self.made = 0
        self.cpu = time.process_time()
        self.due = time.perf_counter() + channel.PERIOD

    @channel.guarded
    def before_fetch(self) -> None:
        self.fetch.start()

    @channel.guarded
    def after_fetch(self) -> None:
        fetch, first = self.fetch, self.fetch.cpu_seconds
        fetch.stop()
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


def time_fetches(fetcher: Any, worker: Worker) -> None:
    plain_fetch = fetcher.fetch

    @functools.wraps(plain_fetch)
    def fetch(self: Any, index: Any) -> Any:
        worker.before_fetch()
        try:
            batch = plain_fetch(self, index)
        except BaseException as error:
            channel.hide_frame(error)
            raise
        worker.after_fetch()
        return batch

    fetcher.fetch = fetch


@channel.guarded
def become_worker(utilities: Any) -> Worker | None:
    script.in_worker = True
    owner = script.inherited().get("sprat_loader")  # The hook on loaders says whose it is.
    if owner is None:
        return None
    worker = Worker(*owner)
    time_fetches(utilities.fetch._MapDatasetFetcher, worker)
    time_fetches(utilities.fetch._IterableDatasetFetcher, worker)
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

    utilities.worker._worker_loop = worker_loop

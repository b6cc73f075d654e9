"""`num_workers="auto"`: measures the batches that the loop asks for anyway, and acts on them."""

import contextlib
import math
import shutil
import time
from dataclasses import dataclass, replace
from typing import Any

from sprat import _core

from .._log import Log, duration
from ..tuning.choice import UNKNOWN_LENGTH, Chooser, Costs, Setting, workers_that_fit
from ..tuning.snapshot import Snapshot
from ..tuning.starting import local_processes, start_method
from . import _seeds
from ._trial import Trial, obstacle_to_workers, snapshot_of
from ._workers import Pool, Workers

# The choice is reviewed after this many seconds, then after twice as many, up to the longest.
_FIRST_WINDOW = 0.01
_LONGEST_WINDOW = 2.0
# An epoch of this many batches can afford to leave its first, a slow one, out of the measurement.
_LONG_EPOCH = 200


@dataclass
class Window:
    """Sums of seconds over some batches."""

    batches: int = 0
    fetch: float = 0.0
    busy: float = 0.0
    loop: float = 0.0
    loop_busy: float = 0.0
    elapsed: float = 0.0

    def costs(self) -> Costs:
        sums = self.busy, max(self.fetch - self.busy, 0.0), self.loop, self.loop_busy
        return Costs(*(seconds / self.batches for seconds in sums))


def _free_shared_memory() -> float:
    try:
        return shutil.disk_usage("/dev/shm").free
    except OSError:  # Other systems have no separate limit.
        return math.inf


class AutoPool(Pool):
    """Starts with no workers. When they promise to pay, a trial must pass before any start."""

    def __init__(self, log: Log) -> None:
        super().__init__(0, keeps_workers=True)
        self.window = Window()
        self.wants_trial = False
        self.generators: tuple[_seeds.Generator, ...] = ()  # Those that items draw from.
        self._log = log
        self._chooser = Chooser()
        self._setting = Setting(
            cores=max(_core.usable_cores() // local_processes(), 1),
            batches=UNKNOWN_LENGTH,
        )
        self._span = _FIRST_WINDOW
        self._seen = 0
        self._costs: Costs | None = None
        self._tried: Snapshot | None = None  # The dataset as it was in the last trial.
        self._has_logged = False
        self._obstacle = ""
        self._copied: Snapshot | None = None  # The dataset as the newest workers got it.
        self._newest: int | None = None

    def begin_epoch(self, loader: Any) -> None:
        batches = self._setting.batches
        with contextlib.suppress(TypeError):  # A sampler need not have a length.
            batches = max(len(loader), 1)
        forks = start_method(loader) == "fork"
        self._setting = replace(self._setting, batches=batches, forks=forks)

    def end_epoch(self) -> None:
        if self._costs is None and self.window.batches:
            self._review()
        if self._costs is not None and not self._has_logged and not self.wants_trial:
            self._announce(self._costs, 0)

    def batch_done(self) -> None:
        """Called once `window` includes the batch."""
        self._seen += 1
        self.window.batches += 1
        if self._seen == 1 and self._setting.batches >= _LONG_EPOCH:
            self.window = Window()
        # Workers deliver in bursts, so a window must cover several rounds of them.
        elif self.window.elapsed >= self._span and self.window.batches >= 4 * self.count:
            self._review()

    def begin_trial(self, loader: Any) -> Trial:
        fetch = self._costs.fetch if self._costs else 0.0
        return Trial(loader, seconds=max(2.0, fetch * self._setting.batches / 2))

    def end_trial(self, trial: Trial, loader: Any) -> None:
        self.wants_trial, self._tried = False, trial.snapshot
        self._obstacle = trial.obstacle(loader)
        share = local_processes()
        most = workers_that_fit(
            _core.available_memory() // share,
            _free_shared_memory() / share,
            forks=self._setting.forks,
            array_bytes=trial.snapshot.array_bytes,
            object_bytes=trial.snapshot.object_bytes,
            queued_bytes=trial.batch_bytes * ((loader.prefetch_factor or 2) + 1),
        )
        if most == 0 and not self._obstacle:
            self._obstacle = "memory is too short for one"
        self._setting = replace(
            self._setting,
            batch_bytes=trial.batch_bytes,
            check_seconds=trial.check_seconds,
            most_workers=most,
        )
        if self._obstacle and self.count > 0:
            self._refuse(self._obstacle)
        self.count = min(self.count, most)

    def acquire(self, loader: Any, fetcher: Any, seed: int, pin: bool) -> Workers | None:
        """Workers whose copy of the dataset is up to date. None if there can be none just now."""
        start = time.perf_counter()
        snapshot = snapshot_of(loader)
        is_changed = self._copied is not None and snapshot != self._copied
        obstacle = obstacle_to_workers(loader, snapshot) if is_changed or not self._idle else ""
        if self._copied and snapshot.ambient != self._copied.ambient and not self._setting.forks:
            obstacle = "the script changes a class or a global, which spawned ones would not see"
        if obstacle:
            self._refuse(obstacle)
            return None
        if is_changed or id(self._idle) != self._newest:
            self.close()
        if is_changed:
            self._log.note("the dataset has changed, so workers start again whenever it does")
        if snapshot != self._tried:
            self.wants_trial = True  # The change may have switched on what workers get wrong.
            return None
        kept = self._idle
        try:
            workers = super().acquire(loader, fetcher, seed, pin)
        except Exception as error:  # Nothing has been fetched, so nothing is lost.
            self._refuse(f"they failed to start ({type(error).__name__}: {error})")
            return None
        if workers is not kept:
            # Spawning moves tensors into shared memory, which changes their snapshot.
            self._copied = self._tried = snapshot if self._setting.forks else snapshot_of(loader)
            self._newest = id(workers)
        if workers is kept or is_changed:
            self._setting = replace(self._setting, check_seconds=time.perf_counter() - start)
        if self._costs is not None:
            self._announce(self._costs, self.count)
        return workers

    def _refuse(self, obstacle: str) -> None:
        self._obstacle, self.count, self.window = obstacle, 0, Window()
        self.close()
        self._has_logged = True
        self._log.chose(
            f"no workers, though they would help: {obstacle}. Give num_workers to overrule."
        )

    def _review(self) -> None:
        window, self.window = self.window, Window()
        is_first, self._costs = self._costs is None, window.costs()
        self._span = min(2 * self._span, _LONGEST_WINDOW)
        setting = self._setting
        if self._obstacle:
            setting = replace(setting, most_workers=max(setting.most_workers, 1))
        step = window.elapsed / window.batches
        count = self._chooser.review(self._costs, step, setting, self.count, self._seen)
        self.wants_trial = count > 0 and self._tried is None
        if count > 0 and self._obstacle:
            self._refuse(self._obstacle)
        elif not self.wants_trial:
            self.count = count
            if count == 0:
                self.close()
                if not is_first and not (self._obstacle and self._has_logged):
                    self._announce(self._costs, 0)

    def _announce(self, costs: Costs, count: int) -> None:
        reason = f"a batch takes {duration(costs.fetch)} to fetch"
        if costs.waiting > costs.busy:
            reason += ", mostly waiting,"
        reason += f" and {duration(costs.loop)} to use"
        if count == 0 and self._chooser.gave_up:
            reason = "the loop was slower with them"
        elif count == self._setting.most_workers and count > 0:
            reason += ", and memory allows no more"
        self._has_logged = True
        self._log.chose(f"{count or 'no'} worker{'' if count == 1 else 's'}: {reason}", topic=count)

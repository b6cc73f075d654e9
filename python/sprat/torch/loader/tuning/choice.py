"""How many workers to use. Nothing here reads a clock.

The loader cannot stop the loop, so it predicts each count's time from the batches that it fetches
anyway (`Chooser`). The doctor can, and times each count (`search`). `fewest` picks for both.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Callable

# Seconds that it takes to pass a batch from a worker, on each side, and to copy a byte of it.
_RECEIVE = 150e-6
_SEND = 350e-6
_PER_BYTE = 0.2e-9
HANDOVER = _RECEIVE + _SEND
# A change must promise to save this share of the time.
_MARGIN = 0.05
_TRIAL_MARGIN = 0.1  # Trials are short, and vary by more.
_TRIAL_EPOCHS = 10  # Over which a trial spreads the start of persistent workers.
_MOST_WORKERS = 64
_MOST_PER_CORE = 8  # A worker that is blocked needs no core, so one core serves several.
UNKNOWN_LENGTH = 1000  # Batches in an epoch.
_MIB = 1 << 20


@dataclass(frozen=True)
class Costs:
    """Seconds for each batch."""

    busy: float  # Fetching, on a core.
    waiting: float  # Fetching, blocked on a disk, a network or a sleep.
    loop: float  # The loop's own work.
    loop_busy: float  # The same, summed over the cores that it used.

    @property
    def fetch(self) -> float:
        return self.busy + self.waiting


@dataclass(frozen=True)
class Setting:
    cores: int
    batches: int  # In an epoch.
    forks: bool = True
    batch_bytes: int = 0
    check_seconds: float = 0.0  # To find out, once an epoch, whether the dataset has changed.
    most_workers: int = 1 << 30  # That memory allows.


def workers_that_fit(
    free_memory: int,
    free_shared_memory: float,
    *,
    forks: bool,
    array_bytes: int,
    object_bytes: int,
    queued_bytes: int,
) -> int:
    """Workers may take half of what is free. `queued_bytes` are those of one's batches."""
    # Python objects take several times their pickled size, and a fork copies those that it reads.
    each = 4 * object_bytes + queued_bytes + (32 * _MIB if forks else 384 * _MIB + array_bytes)
    return int(min(free_memory / 2 / each, free_shared_memory / 2 / max(queued_bytes, 1)))


def step_seconds(workers: int, costs: Costs, setting: Setting) -> float:
    """The time from one batch to the next."""
    if workers == 0:
        return costs.fetch + costs.loop
    receive = _RECEIVE + setting.batch_bytes * _PER_BYTE
    steady = max(
        costs.loop + receive,
        (costs.fetch + _SEND) / min(workers, setting.batches),
        (costs.busy + _SEND + receive + costs.loop_busy) / setting.cores,
    )
    # An epoch starts with the check and a wait for its first batch.
    return steady + (setting.check_seconds + costs.fetch) / setting.batches


def start_seconds(workers: int, setting: Setting) -> float:
    if workers == 0:
        return 0.0
    if setting.forks:
        return 0.02 + 0.015 * workers
    return 3.0 * math.ceil(workers / setting.cores)  # Each imports torch.


def fewest(seconds: list[float], margin: float) -> int:
    """Of times in the order of their workers, the first that is within the margin of the best."""
    enough = min(seconds) * (1 + margin)
    return next(place for place, time in enumerate(seconds) if time <= enough)


def useful_workers(busy: float, waiting: float, cores: int) -> int:
    """The most that fetches can use, given their seconds on a core and blocked.

    More than that can seem faster on a busy machine, but only by taking other programs' share.
    """
    if waiting < busy:
        return min(cores, _MOST_WORKERS)
    per_core = min(_MOST_PER_CORE, 1 + waiting / busy if busy else math.inf)
    return min(round(cores * per_core), _MOST_WORKERS)


def choose(costs: Costs, setting: Setting, current: int, horizon: int) -> int:
    """The count that gets through the next `horizon` batches soonest, or one nearly as good:
    the current one for preference, and else the smallest."""
    most = min(useful_workers(costs.busy, costs.waiting, setting.cores), setting.most_workers)
    # Twice the waiting, so that a count near the limit does not come and go.
    is_excessive = current > useful_workers(costs.busy, 2 * costs.waiting, setting.cores)

    def total(workers: int) -> float:
        start = 0.0 if workers == current else start_seconds(workers, setting)
        return start + horizon * step_seconds(workers, costs, setting)

    totals = [total(workers) for workers in range(most + 1)]
    is_settled = not is_excessive and total(current) * (1 - _MARGIN) <= min(totals)
    return current if is_settled else fewest(totals, _MARGIN / 2)


class Chooser:
    """Follows `choose`, but gives workers up if they prove slower than having none."""

    def __init__(self) -> None:
        self._alone = math.inf  # The last measured step with no workers.
        self._strikes = 0
        self._failed_at: float | None = None  # The step with workers, when they were given up.
        self._retry_at = 0  # What slowed them may pass, so they get another try after this batch.

    @property
    def gave_up(self) -> bool:
        return self._failed_at is not None

    def review(self, costs: Costs, step: float, setting: Setting, current: int, seen: int) -> int:
        """`step` is the time from batch to batch that was measured with `current` workers."""
        if current == 0:
            self._alone, self._strikes = step, 0
            if self._failed_at is not None and step <= self._failed_at and seen < self._retry_at:
                return 0
            self._failed_at = None
        else:
            self._strikes = self._strikes + 1 if step > 1.1 * self._alone else 0
            if self._strikes == 2:
                self._failed_at, self._retry_at = step, 2 * seen
                return 0
        # A loop is taken to go on for two epochs, or for twice as long as it has.
        return choose(costs, setting, current, 2 * max(setting.batches, seen))


def trial_seconds(trial: dict[str, Any]) -> float:
    """What a batch costs, by a trial as the doctor records it."""
    if "error" in trial:
        return math.inf
    seconds: float = trial["batch_seconds"]
    if trial["workers"] == 0:
        # Workers also let the loop compute meanwhile, which a trial does not show.
        return seconds * 1.25 if seconds > 4 * HANDOVER else seconds
    start = trial["start_seconds"] if trial["persistent"] else 0.0
    return seconds + float(start / (_TRIAL_EPOCHS * (trial["length"] or UNKNOWN_LENGTH)))


def search(measure: Callable[[int], float], cores: int, most: int, thorough: bool) -> None:
    """Doubles the workers while that helps, up to `most`. A thorough search forgives one miss."""
    workers, best, misses = 1, math.inf, 0
    while True:
        latest = measure(workers)
        misses = 0 if latest * (1 + _TRIAL_MARGIN) < best else misses + 1
        best = min(best, latest)
        if workers >= most or misses > (thorough and workers < cores):
            break
        workers = min(cores if workers < cores < 2 * workers else 2 * workers, most)


def best_trial(trials: list[dict[str, Any]], most: int) -> dict[str, Any]:
    """Of those with up to `most` workers, if there are any. Of two with one count, the earlier
    unless it is too slow."""
    useful = [trial for trial in trials if trial["workers"] <= most]
    ordered = sorted(useful or trials, key=lambda trial: trial["workers"])
    return ordered[fewest(list(map(trial_seconds, ordered)), _TRIAL_MARGIN)]

"""--try-workers and --apply: runs the tuner's trials on a script's loader, and sets the result."""

from __future__ import annotations

import multiprocessing
import os
import time
import weakref
from functools import partial
from typing import Any, Callable

from ..core import clock, script
from ..tuning import choice, starting
from . import trial

RECORDED = ("workers", "persistent", "given_workers", "given_persistent", "trials", "left_alone")


def usable_cores() -> int:
    cores = int(os.environ.get("SPRAT_DOCTOR_CORES", "1"))
    if hasattr(os, "sched_getaffinity"):
        cores = min(cores, len(os.sched_getaffinity(0)))
    return max(cores // starting.local_processes(), 1)


def obstacle(loader: Any) -> str:
    """Why no trial can be run."""
    if multiprocessing.current_process().daemon:
        return "unmeasured"
    if starting.start_method(loader) != "fork" and starting.spawn_obstacle({}):
        return "unguarded"
    return "" if trial.can_fork() or trial.packed(loader) else "no_fork"


def dependence(loader: Any) -> str:
    """How its batches can be seen, without making one, to depend on its workers."""
    if script.is_stream(loader):
        return "stream"
    if starting.worker_setup(loader) is not None:
        return "worker_init"
    return "open_file" if trial.snapshot_of(loader, reads_arrays=False).holds_handle else ""


class Tuning:
    """The trials of one loader, and what came of them."""

    def __init__(self, loader: Any, thorough: bool) -> None:
        """Measures the script's own settings and all candidates, or as little as will decide."""
        self.workers = self.given_workers = int(loader.num_workers)
        self.persistent = self.given_persistent = bool(getattr(loader, "persistent_workers", False))
        self.thorough = thorough
        self.trials: list[dict[str, Any]] = []
        # For each loader that has been changed, its dataset as its workers got it.
        self.states: weakref.WeakKeyDictionary[Any, object] = weakref.WeakKeyDictionary()
        # Looking for changes must miss none, and cost less than new workers. 0 once it has not.
        self.check_limit = 0.0
        self.most_workers = usable_cores()

        began = time.perf_counter()
        self.left_alone = ("" if thorough else dependence(loader)) or obstacle(loader)
        if not self.left_alone:
            self.search(loader)
            self.settle()
        if not thorough:
            script.current.set_aside(began)

    def describe(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in RECORDED}

    def measure(self, loader: Any, workers: int, persistent: bool, seconds: float) -> float:
        result = trial.run(loader, workers, persistent, seconds)
        self.left_alone = self.left_alone or result.pop("dependence", "")
        # Another count would give other random numbers to a script that takes care to seed them.
        if result.pop("draws", workers == 0) and loader.worker_init_fn and not self.thorough:
            self.left_alone = self.left_alone or "worker_init"
        passed, busy = result.pop("stopwatch", (0.0, 0.0))
        if workers == 0:
            self.most_workers = choice.useful_workers(busy, passed - busy, usable_cores())
        result["length"] = 0 if script.is_stream(loader) else script.length(loader)
        self.trials.append(result)
        return choice.trial_seconds(result)

    def search(self, loader: Any) -> None:
        thorough = self.thorough
        if thorough:  # Its trials are shown even if nothing can be advised.
            self.left_alone = dependence(loader)
        alone = self.measure(loader, 0, False, 1.0 if thorough else 0.1)
        if thorough or (alone > choice.HANDOVER and not self.left_alone):
            each = partial(self.measure, loader, persistent=True, seconds=1.0 if thorough else 0.4)
            choice.search(each, usable_cores(), self.most_workers, thorough)
        given = (self.given_workers, self.given_persistent)
        if thorough and given not in [(one["workers"], one["persistent"]) for one in self.trials]:
            self.measure(loader, *given, 1.0)

    def settle(self) -> None:
        sound = [each for each in self.trials if "error" not in each]
        if not sound or (self.given_workers > 0 and len(sound) == 1 < len(self.trials)):
            self.left_alone = self.left_alone or "unmeasured"
        if not self.left_alone:
            best = choice.best_trial(sound, self.most_workers)
            self.workers, self.persistent = best["workers"], best["persistent"]
            self.check_limit = max(best["start_seconds"], 0.25)

    def apply(self, loader: Any) -> Callable[[], Any] | None:
        """Called before each epoch. What it returns is called once the iterator is made.

        A new iterator draws a seed for its workers and a persistent one does not. This keeps the
        script's random numbers, and so its shuffling, as they would have been.
        """
        if (self.workers, self.persistent) == (self.given_workers, self.given_persistent):
            return None
        is_first = loader not in self.states
        if is_first:
            if dependence(loader):
                return None
            trial.configure(loader, self.workers, self.persistent)
            self.states[loader] = None
        if self.given_persistent and not self.persistent and not is_first:
            generator = loader.generator or script.torch.default_generator
            saved = generator.get_state()
            return lambda: generator.set_state(saved)
        if self.persistent and not self.given_persistent:
            if not self.can_keep_workers(loader):
                loader._iterator = None
                return lambda: self.note_state(loader)  # Spawning moves tensors to shared memory.
            script.torch.empty((), dtype=script.torch.int64).random_(generator=loader.generator)
        return None

    def can_keep_workers(self, loader: Any) -> bool:
        """The script counts on new workers to see what it changes between epochs, and on a second
        pass not to restart one that is under way."""
        epoch, state = getattr(loader._iterator, "_sprat_epoch", None), self.states[loader]
        return bool(epoch and epoch.finished and state and state == trial.snapshot_of(loader))

    def note_state(self, loader: Any) -> None:
        began = clock.cpu()
        state = self.states[loader] = trial.snapshot_of(loader) if self.check_limit else None
        if state and (
            state.is_partial or state.holds_handle or clock.cpu() - began > self.check_limit
        ):
            self.states[loader], self.check_limit = None, 0.0

"""--try-workers and --apply: which counts of workers to measure, and which to take."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import re
import sys
import time
import weakref
from typing import Any, Callable, NoReturn

from . import script, source

HANDOVER = 0.0005  # Seconds. A worker cannot pass on a batch in less.
MARGIN = 1.1  # More workers must be this much faster.
ASSUMED_EPOCHS = 10  # Over which the start of persistent workers is spread.
MOST_WORKERS = 64


def is_stream(loader: Any) -> bool:
    return isinstance(loader.dataset, script.torch.utils.data.IterableDataset)


def start_method(loader: Any) -> str:
    """Asking multiprocessing outright would fix its choice."""
    context = loader.multiprocessing_context or multiprocessing
    chosen = context.get_start_method(allow_none=True)
    return str(chosen or multiprocessing.get_all_start_methods()[0])


def usable_cores() -> int:
    cores = int(os.environ.get("SPRAT_DOCTOR_CORES", "1"))
    if hasattr(os, "sched_getaffinity"):
        cores = min(cores, len(os.sched_getaffinity(0)))
    return max(cores // int(os.environ.get("LOCAL_WORLD_SIZE", "1")), 1)


def obstacle(loader: Any) -> str:
    """Why no trial can be run."""
    from . import trial

    if multiprocessing.current_process().daemon:
        return "unmeasured"
    guarded = re.search(r"""__name__\s*==\s*["']__main__""", source.main_source())
    if start_method(loader) != "fork" and not guarded:
        return "unguarded"
    return "" if trial.can_fork() or trial.packed(loader) else "no_fork"


def dependence(loader: Any) -> str:
    """How its batches can be seen, without making one, to depend on its workers."""
    from . import state

    if is_stream(loader):
        return "stream"
    if loader.worker_init_fn is not None:
        return "worker_init"
    return "open_file" if state.holds_handle(loader) else ""


class Choice:
    """The trials of one loader, and what came of them."""

    def __init__(self, loader: Any) -> None:
        self.workers = self.given_workers = int(loader.num_workers)
        self.persistent = self.given_persistent = bool(getattr(loader, "persistent_workers", False))
        self.trials: list[dict[str, Any]] = []
        self.left_alone = ""
        self.fingerprints: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()

    def describe(self) -> dict[str, Any]:
        names = (
            "workers",
            "persistent",
            "given_workers",
            "given_persistent",
            "trials",
            "left_alone",
        )
        return {"tuning": {name: getattr(self, name) for name in names}}

    def measure(self, loader: Any, workers: int, persistent: bool, seconds: float) -> float:
        """Returns the trial's cost, for comparison."""
        from . import trial

        settings = {"workers": workers, "persistent": persistent}
        result = trial.run(loader, {**settings, "start_method": start_method(loader)}, seconds)
        self.left_alone = self.left_alone or result.pop("dependence", "")
        result["length"] = 0 if is_stream(loader) else trial.batches_in(loader)
        self.trials.append(result)
        return cost(result)

    def search(self, loader: Any, seconds: float, thorough: bool) -> None:
        """Doubles the workers while that helps. Only workers that wait can outnumber the cores."""
        cores = usable_cores()
        workers, best, misses = 1, float("inf"), 0
        while workers <= min(MOST_WORKERS, 8 * cores):
            latest = self.measure(loader, workers, True, seconds)
            misses = 0 if latest * MARGIN < best else misses + 1
            best = min(best, latest)
            if misses > (thorough and workers < cores):
                break
            workers = cores if workers < cores < 2 * workers else 2 * workers

    def settle(self) -> None:
        sound = [each for each in self.trials if "error" not in each]
        if not sound or (self.given_workers > 0 and len(sound) == 1 < len(self.trials)):
            self.left_alone = self.left_alone or "unmeasured"
            return
        if self.left_alone:
            return
        best = min(map(cost, sound))
        chosen = min(
            (each for each in sound if cost(each) <= best * MARGIN),
            key=lambda each: each["workers"],
        )
        self.workers, self.persistent = chosen["workers"], chosen["persistent"]

    def apply(self, loader: Any) -> None:
        """Called before each epoch."""
        from . import state, trial

        if (self.workers, self.persistent) == (self.given_workers, self.given_persistent):
            return
        if loader not in self.fingerprints:
            if not dependence(loader):
                trial.configure(loader, self.workers, self.persistent)
                keeps = self.persistent and not self.given_persistent
                self.fingerprints[loader] = state.fingerprint(loader) if keeps else None
        elif self.persistent and not self.given_persistent:
            # The script counts on new workers to see what it changes between epochs, and on a
            # second pass not to restart one that is under way.
            fingerprint = state.fingerprint(loader)
            epoch = getattr(loader._iterator, "_sprat_epoch", None)
            if fingerprint != self.fingerprints[loader] or not (epoch and epoch.finished):
                self.fingerprints[loader] = fingerprint
                loader._iterator = None
            else:
                draw_seed(loader)
        elif self.given_persistent and not self.persistent:
            generator = loader.generator or script.torch.default_generator
            saved = generator.get_state()
            pending.append(lambda: generator.set_state(saved))


def cost(trial: dict[str, Any]) -> float:
    if "error" in trial:
        return float("inf")
    seconds: float = trial["batch_seconds"]
    if trial["workers"] == 0:
        # Workers also let the loop compute meanwhile, which a trial does not show.
        return seconds * 1.25 if seconds > 4 * HANDOVER else seconds
    start = trial["start_seconds"] if trial["persistent"] else 0.0
    return seconds + float(start / (ASSUMED_EPOCHS * (trial["length"] or 1000)))


# A new iterator draws a seed for its workers and a persistent one does not. These two keep the
# script's random numbers, and so its shuffling, as they would have been.
pending: list[Callable[[], Any]] = []


def draw_seed(loader: Any) -> None:
    script.torch.empty((), dtype=script.torch.int64).random_(generator=loader.generator)


def after_iter() -> None:
    while pending:
        pending.pop()()


def survey(loader: Any) -> Choice:
    """Measures the script's own settings and all candidates."""
    choice = Choice(loader)
    choice.left_alone = obstacle(loader)
    if not choice.left_alone:
        choice.left_alone = dependence(loader)
        choice.measure(loader, 0, False, 1.0)
        choice.search(loader, 1.0, thorough=True)
        given = (choice.given_workers, choice.given_persistent)
        if given not in [(each["workers"], each["persistent"]) for each in choice.trials]:
            choice.measure(loader, *given, 1.0)
        choice.settle()
    return choice


def choose(loader: Any) -> Choice:
    """Measures as little as will decide it."""
    began = time.perf_counter()
    choice = Choice(loader)
    choice.left_alone = dependence(loader) or obstacle(loader)
    if not choice.left_alone:
        if choice.measure(loader, 0, False, 0.1) > HANDOVER and not choice.left_alone:
            choice.search(loader, 0.4, thorough=False)
        choice.settle()
    if script.current.loop_start is not None:
        script.current.trial_seconds += time.perf_counter() - began
    return choice


def end_process() -> NoReturn:
    """Runs none of the script's handlers: one might save an untrained model over a good one."""
    script.current.facts["ended_early"] = True
    script.current.steps = 0
    script.current.send()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    os._exit(0)

"""Times a loader with other settings. That happens in a fork, or without one in a new process with
a copy of the loader, so the script's random numbers, sampler and dataset stay as they were."""

from __future__ import annotations

import contextlib
import copy
import itertools
import multiprocessing
import multiprocessing.connection
import os
import pickle
import sys
import time
import warnings
from types import FrameType
from typing import Any

from ..core import channel, script
from ..tuning import clock, seeding, snapshot, starting

PATIENCE = 300.0  # Seconds after which a trial counts as stuck.


def configure(loader: Any, workers: int, persistent: bool) -> None:
    """A loader refuses to have some of these set once it is made."""
    settings = vars(loader)
    settings.update(num_workers=workers, persistent_workers=persistent, _iterator=None)
    if workers == 0:
        settings["timeout"] = 0
    elif not settings.get("prefetch_factor"):
        settings["prefetch_factor"] = 2


def snapshot_of(loader: Any, reads_arrays: bool = True) -> snapshot.Snapshot:
    """Of all that a worker gets a copy of."""
    return snapshot.take_snapshot(loader.dataset, loader.collate_fn, reads_arrays=reads_arrays)


def time_batches(loader: Any, seconds: float) -> dict[str, float]:
    """The mean time of a batch, with the cost of starting workers if every epoch pays it."""
    wave = max(loader.num_workers, 1)  # Batches arrive that many at a time.
    once = loader.persistent_workers or loader.num_workers == 0
    length = script.length(loader)
    began = time.perf_counter()
    first = 0.0
    epochs: list[tuple[float, int]] = []
    while not first or time.perf_counter() - first < seconds or (once and len(epochs) < 2):
        opened, count = time.perf_counter(), 0
        for count, _ in enumerate(loader, 1):
            now = time.perf_counter()
            first = first or now
            if not epochs and count > wave and count % wave == 1 % wave:
                enough = now - first > (seconds if count > 2 * wave else 5 * seconds)
                if enough and (once or count < length / 2 or not length):
                    start = 0 if once else (first - began) / (length or count)
                    each = (now - first) / (count - 1) + start
                    return {"batch_seconds": each, "start_seconds": first - began}
        if count == 0:
            raise ValueError("the loader gives no batches")
        epochs.append((time.perf_counter() - opened, count))
    means = sorted(length / count for length, count in epochs[once:])
    return {"batch_seconds": means[len(means) // 2], "start_seconds": first - began}


def dependence(loader: Any) -> str:
    """Makes two batches, and says how they turned out to depend on their worker, if they did."""
    data = script.torch.utils.data
    asked = []

    def watch(frame: FrameType, event: str, _argument: Any) -> None:
        if event == "call" and frame.f_code is data.get_worker_info.__code__ and frame.f_back:
            asked.append(frame.f_back.f_globals["__name__"])

    before = snapshot_of(loader)
    sys.setprofile(watch)
    try:
        list(itertools.islice(loader, 1))
    finally:
        sys.setprofile(None)
    list(itertools.islice(loader, 1))
    if any(not module.startswith("torch.utils.data._utils") for module in asked):
        return "worker_info"
    return "stateful" if snapshot_of(loader) != before else ""


def can_fork() -> bool:
    return "fork" in multiprocessing.get_all_start_methods()


def packed(loader: Any) -> bytes | None:
    """None if it cannot be pickled. The pickler of multiprocessing would move the script's tensors
    to shared memory, away from any array that views them."""
    bare = copy.copy(loader)
    vars(bare)["_iterator"] = None
    try:
        return pickle.dumps(bare, pickle.HIGHEST_PROTOCOL)
    except Exception:
        return None


def in_child(pipe: Any, original: Any, settings: dict[str, Any], seconds: float) -> None:
    channel.active = False
    silence = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(silence, stream)
    result: dict[str, Any] = {}
    try:
        if isinstance(original, bytes):
            original = pickle.loads(original)
        script.torch.set_num_threads(1)  # OpenMP's threads do not survive a fork.
        script.torch.default_generator.seed()  # Or the last trial has cached this one's rows.
        if "multiprocessing.forkserver" in sys.modules:
            sys.modules["multiprocessing.forkserver"]._forkserver.__init__()
        multiprocessing.set_start_method(settings["start_method"], force=True)
        loader = copy.copy(original)
        configure(loader, settings["workers"], settings["persistent"])
        loader.pin_memory = False  # Nor does CUDA.
        if settings["workers"] == 0:
            result["dependence"] = dependence(loader)
            result["draws"] = bool(loader.worker_init_fn) and seeding.draws_random_numbers(loader)
        result["began"], stopwatch = time.time(), clock.Stopwatch()
        result.update(time_batches(loader, seconds), stopwatch=stopwatch.read())
        result["ended"] = time.time()
    except Exception as error:
        result["error"] = channel.describe_without_data(error)
    pipe.send(result)


def run(loader: Any, workers: int, persistent: bool, seconds: float) -> dict[str, Any]:
    method = starting.start_method(loader)
    settings = {"workers": workers, "persistent": persistent, "start_method": method}
    context: Any = multiprocessing.get_context("fork" if can_fork() else "spawn")
    given = loader if can_fork() else packed(loader)
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=in_child, args=(sender, given, settings, seconds))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of forking a process that has threads.
        process.start()
    result = {"error": "the trial did not finish"}
    try:
        if receiver in multiprocessing.connection.wait([receiver, process.sentinel], PATIENCE):
            result = receiver.recv()
            process.join(30)
    finally:
        with contextlib.suppress(OSError):
            process.kill()
        process.join()
        receiver.close()
        sender.close()
    return {**settings, **result}

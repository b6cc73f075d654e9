"""Tells work and waiting apart from time that is lost to other processes."""

from __future__ import annotations

import os
import sys
import time

if sys.platform == "linux":
    import resource

    time.sleep(1e-4)  # So that `times_blocked` is not 0 where the system keeps count.


def scheduled(folder: str) -> tuple[float, float]:
    """Seconds for which a thread has run, and waited for a core. 0 if the system does not say."""
    if os.name == "nt":
        return 0.0, 0.0
    try:
        with open(folder + "/schedstat", "rb", buffering=0) as file:
            ran, queued = file.read(80).split()[:2]
        return int(ran) * 1e-9, int(queued) * 1e-9
    except (OSError, ValueError):
        return 0.0, 0.0


def queued_seconds() -> float:
    """How long this thread has been ready to run without a core."""
    return scheduled("/proc/thread-self")[1]


def times_blocked() -> int:
    """How often this thread has given up its core to wait. 0 if the system does not say."""
    return resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw if sys.platform == "linux" else 0


def may_have_blocked(times_before: int) -> bool:
    """If not, all its time off a core was lost to others, even what a hypervisor took."""
    return times_before == 0 or times_blocked() > times_before


class Stopwatch:
    """Of the thread that makes it, in a process that does nothing else."""

    def __init__(self) -> None:
        self._blocked = times_blocked()
        self._began = queued_seconds(), time.perf_counter(), time.process_time()

    def read(self) -> tuple[float, float]:
        """The seconds that have passed, less any wait for a core, and those spent on one."""
        queued, start, cpu = self._began
        busy = time.process_time() - cpu
        passed = time.perf_counter() - start - (queued_seconds() - queued)
        return passed if may_have_blocked(self._blocked) else min(passed, busy), busy

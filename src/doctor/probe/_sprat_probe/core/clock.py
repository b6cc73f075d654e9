"""Time, told apart into running, waiting for a core, and waiting for something else."""

from __future__ import annotations

import threading
import time

from ..tuning import clock

cpu = getattr(time, "thread_time", time.process_time)


def unqueued() -> float:
    """A clock that other programs' load does not advance."""
    return time.perf_counter() - clock.queued_seconds()


def crowded_out() -> float:
    """Seconds that this thread has waited for a core, or may have waited for Python's lock."""
    own = threading.current_thread()
    others = [each for each in threading.enumerate() if each is not own][:4]
    seconds = sum(sum(clock.scheduled(f"/proc/self/task/{each.native_id}")) for each in others)
    return seconds + clock.queued_seconds()


class FetchClock:
    """Adds up the making of batches. Why one was slow is costly to ask, so that is sampled."""

    SAMPLE_EVERY = 0.03  # Seconds of fetching.

    def __init__(self) -> None:
        self.batches = 0
        self.seconds = self.cpu_seconds = 0.0
        self.sampled_seconds = self.blocked_seconds = self.sample_due = 0.0
        self.began = self.began_cpu = 0.0
        self.began_crowded: float | None = None

    def start(self) -> None:
        self.began_crowded = crowded_out() if self.seconds >= self.sample_due else None
        self.began = time.perf_counter()
        self.began_cpu = cpu()

    def stop(self) -> None:
        used, took = cpu() - self.began_cpu, time.perf_counter() - self.began
        if self.began_crowded is not None:
            self.sample_due = self.seconds + self.SAMPLE_EVERY
            self.sampled_seconds += took
            crowded = max(crowded_out() - self.began_crowded, 0.0)
            self.blocked_seconds += max(took - used - crowded, 0.0)
        self.batches += 1
        self.seconds += took
        self.cpu_seconds += used

    def totals(self) -> dict[str, float]:
        share = self.blocked_seconds / self.sampled_seconds if self.sampled_seconds else 0.0
        return {
            "batches": self.batches,
            "seconds": self.seconds,
            "cpu_seconds": self.cpu_seconds,
            "blocked_seconds": min(share * self.seconds, max(self.seconds - self.cpu_seconds, 0.0)),
        }

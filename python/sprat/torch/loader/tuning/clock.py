"""Tells work and waiting apart from time that is lost to other processes."""

from __future__ import annotations

import os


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

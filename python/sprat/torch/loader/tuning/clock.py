"""Times a fetch, telling work and waiting apart from time lost to other processes."""

from pathlib import Path

_SCHEDULE = Path("/proc/thread-self/schedstat")


def queued_seconds() -> float:
    """How long this thread has been ready to run without a core. 0 where the system doesn't say."""
    try:
        with _SCHEDULE.open("rb", buffering=0) as file:
            return int(file.read(100).split()[1]) * 1e-9
    except (OSError, IndexError, ValueError):
        return 0.0

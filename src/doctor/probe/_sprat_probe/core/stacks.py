"""Tells the watcher whose stack to sample, and where it lies in memory.

The watcher reads it from outside. That takes no lock and runs no code here, so a native call is
charged in full, whether or not it lets other threads run.
"""

from __future__ import annotations

import ctypes
import os
import sys
import time

from ..tuning import libraries
from . import layout

FOLDER = os.path.normpath(os.path.join(__file__, "..", "..", "..", "threads"))

# The watcher reads these with each sample. By the token it knows that it has the right process.
TOKEN, STEPS, BATCHES, LOADER, TRACING = range(5)
memory = (ctypes.c_int64 * 5)(time.time_ns())
board = memoryview(memory).cast("B").cast("q")  # Quicker to write to.
offsets = layout.measure()


def cells() -> dict[str, tuple[str, str]]:
    """A notebook's code has no files. For each name that stands for one, a label and the text."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if shell is None:
        return {}
    found = {}
    for path, entry in list(sys.modules["linecache"].cache.items()):
        name = getattr(shell.compile, "format_code_name", lambda _: None)(path)
        if name and len(entry) == 4:
            found[path] = name[1], "".join(entry[2])
    return found


def announce(role: str, loader: int = 0) -> None:
    """Of this thread. Its role is "script", "loop", or "worker" for a loader of that number."""
    if not offsets:
        return
    fields: list[tuple[str, object]] = [
        *offsets.items(),
        *(("process", os.getpid()), ("role", role), ("loader", loader)),
        *(("thread", layout.thread_state()), ("board", ctypes.addressof(memory))),
        ("token", board[TOKEN]),
        *(("library", folder) for folder in libraries.folders()),
    ]
    path = os.path.join(FOLDER, f"{os.getpid()}-{time.perf_counter_ns():020}")
    try:
        if role != "worker":
            fields += [("cell", "\n".join((name, *cell))) for name, cell in cells().items()]
            fields.append(("folder", os.getcwd()))
        # Not JSON, which would load a dozen modules into every Python that starts.
        text = "\0".join(f"{key}={value}" for key, value in fields)
        with open(path + ".part", "wb") as file:
            file.write(text.encode("utf-8", "surrogateescape"))
        os.rename(path + ".part", path + ".thread")
    except (OSError, UnicodeError):
        return

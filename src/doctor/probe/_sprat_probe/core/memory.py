"""How much memory this process holds, and how much of that it still uses."""

from __future__ import annotations

import ctypes
import functools
import os
import sys
from typing import Any

OBJECT_BYTES = 56  # About that of a small Python object.


class MallocInfo(ctypes.Structure):
    """glibc's struct mallinfo2."""

    _fields_ = tuple(
        (name, ctypes.c_size_t)
        for name in (
            *("arena", "ordblks", "smblks", "hblks", "hblkhd"),
            *("usmblks", "fsmblks", "uordblks", "fordblks", "keepcost"),
        )
    )


def resident() -> int:
    """Bytes that no file backs; 0 if the system does not say."""
    if sys.platform == "win32":
        # PROCESS_MEMORY_COUNTERS. The least of the working set and the commit is the watcher's too.
        words = (ctypes.c_uint64 * 9)()
        ctypes.WinDLL("kernel32").K32GetProcessMemoryInfo(ctypes.c_void_p(-1), words, 72)
        return min(words[2], words[7])
    try:
        with open("/proc/self/statm", "rb") as file:
            pages, shared = map(int, file.read().split()[1:3])
        return (pages - shared) * os.sysconf("SC_PAGE_SIZE")
    except OSError:
        return 0


@functools.lru_cache(maxsize=None)
def malloc_info() -> Any:
    function = getattr(ctypes.CDLL(None), "mallinfo2", None) if sys.platform == "linux" else None
    if function is not None:
        function.restype = MallocInfo
    return function


def allocated() -> int:
    """Bytes not yet freed; 0 if that is unknown.

    A healthy loop's resident memory may creep up by hundreds of megabytes as the heap fragments.
    This does not.
    """
    if malloc_info() is None:
        return 0
    info = malloc_info()()
    return int(info.uordblks + info.hblkhd) + OBJECT_BYTES * sys.getallocatedblocks()

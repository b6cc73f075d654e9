"""Messages to the watcher: small JSON files, which it reads and removes.

The probe has no thread and keeps no file open, so forking and exiting stay as they were.
"""

from __future__ import annotations

import contextlib
import functools
import json
import os
import re
import time
from typing import Any, Callable, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

PERIOD = 0.25  # Seconds between routine messages.
FOLDER = os.path.normpath(os.path.join(__file__, "..", "..", "..", "messages"))

MACHINE_ERROR = re.compile(
    r"^[\w.]*(Memory|Runtime|OS|Assertion|Accelerator)Error\b.*"
    r"(?i:memory|alloc|</torch_|No space|DataLoader worker|CUDA|NVIDIA|paging file|open files)"
    r"|^[\w.]*MemoryError"
)

active = True  # Once false, every hook only calls what it wraps.
last_path = ""
sent = 0


def send(kind: str, body: dict[str, Any]) -> None:
    global last_path, sent
    sent += 1
    last_path = os.path.join(FOLDER, f"{os.getpid()}-{sent:012}-{time.time_ns()}.json")
    text = json.dumps({"process": os.getpid(), "sent": time.time(), kind: body}, ensure_ascii=False)
    with contextlib.suppress(OSError):
        with open(last_path + ".part", "wb") as file:
            file.write(text.encode("utf-8", "replace"))
        os.rename(last_path + ".part", last_path)


def is_read() -> bool:
    """Routine messages wait for this, so that they cannot pile up."""
    return not os.path.exists(last_path)


def stamp(moment: float) -> float:
    """The time of day at a reading of perf_counter."""
    return time.time() - (time.perf_counter() - moment)


def describe(error: BaseException) -> str:
    """Its type and its last line, which is where an error from a worker has its own text."""
    lines = str(error).strip().splitlines()
    name = type(error).__name__
    if not lines:
        return name
    line = lines[-1] if lines[0].startswith("Caught ") else f"{name}: {lines[0]}"
    return line[:400]


def describe_without_data(error: BaseException) -> str:
    """The script's errors may quote its data, so only those about the machine keep their words."""
    text = describe(error)
    return text if MACHINE_ERROR.search(text) else type(error).__name__


def fail(error: Exception) -> None:
    global active
    if active:
        active = False
        send("fault", {"text": describe(error)})


def raised_by_script(error: Exception) -> bool:
    """A signal handler runs wherever the main thread is, and its error belongs to the script."""
    import signal

    handlers = (signal.getsignal(number) for number in signal.valid_signals())
    codes = {getattr(handler, "__code__", None) for handler in handlers}
    trace = error.__traceback__
    while trace is not None and trace.tb_frame.f_code not in codes:
        trace = trace.tb_next
    return trace is not None


def guarded(function: Function) -> Function:
    """A fault in `function` switches the probe off, and the script goes on. It returns None.

    By the name `guarded_call` the watcher knows a sample of the probe's own work.
    """

    @functools.wraps(function)
    def guarded_call(*arguments: Any) -> Any:
        if not active:
            return None
        try:
            return function(*arguments)
        except Exception as error:
            if raised_by_script(error):
                raise
            fail(error)
            return None

    return cast(Function, guarded_call)

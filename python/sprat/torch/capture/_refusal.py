"""What is raised for a model that the engine cannot run exactly."""

import inspect
import linecache
import sys
import traceback
from types import FrameType
from typing import Any

from sprat._errors import Error

_LIBRARIES = {"torch", "sprat", "_sprat_probe", "numpy", *sys.stdlib_module_names}


class Unsupported(Error):
    """The engine cannot do exactly what PyTorch would, so it has done nothing.

    `reason` names the operation or setting. `file` and `line` are where your code reaches it, and
    may be None.
    """

    _of_one_batch = False  # Then the next batch of its shape may do.

    def __init__(self, reason: str, file: str | None = None, line: int | None = None) -> None:
        message = f"{reason}."
        if file is not None and line is not None:
            text = linecache.getline(file, line).strip()
            message = f"{file} line {line}: {message}" + (f"\n    {text}" if text else "")
        super().__init__(message, code="unsupported")
        self.args = (reason, file, line)
        self.reason = reason
        self.file = file
        self.line = line


def is_library(module_name: str | None) -> bool:
    return (module_name or "").partition(".")[0] in _LIBRARIES


def failure_to_trace(error: Exception) -> Unsupported:
    """Blames the user's innermost line that the error came through."""
    reason = f"tracing failed with {error!r}"
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if not is_library(frame.f_globals.get("__name__")):
            return Unsupported(reason, frame.f_code.co_filename, line)
    return refusal(reason)


def refusal(reason: str, culprit: Any = None) -> Unsupported:
    """Blames the user's function `culprit`, or else their innermost line that is running."""
    code = getattr(inspect.unwrap(culprit), "__code__", None) if callable(culprit) else None
    if code is not None and not is_library(culprit.__module__):
        return Unsupported(reason, code.co_filename, code.co_firstlineno)
    frame: FrameType | None = sys._getframe()
    while frame is not None and is_library(frame.f_globals.get("__name__")):
        frame = frame.f_back
    if frame is None:
        return Unsupported(reason)
    return Unsupported(reason, frame.f_code.co_filename, frame.f_lineno)

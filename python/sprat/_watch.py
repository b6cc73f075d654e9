"""What the user sees of an operation: notes, warnings and a progress bar."""

import contextlib
import os
import sys
import time
from collections.abc import Collection

from sprat._errors import SpratWarning, in_python, warn

_QUIET_SECONDS = 0.25  # A bar for less would only flicker.
_REDRAW_SECONDS = 0.08
_LOG_SECONDS = 10.0


def _line_width() -> int:
    """Of standard error, if a line there can be redrawn: a terminal or a notebook. Or else 0."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if hasattr(shell, "kernel"):
        return 100
    try:
        if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
            return 0
    except (AttributeError, ValueError):  # There is none, or it is closed.
        return 0
    try:
        return os.get_terminal_size(sys.stderr.fileno()).columns or 80
    except (AttributeError, OSError, ValueError):
        return 80


def _is_one_of_many() -> bool:
    """Whether this is a worker thread or process, whose bar would run into the others'."""
    threading, processes = sys.modules.get("threading"), sys.modules.get("multiprocessing")
    if threading is not None and threading.current_thread() is not threading.main_thread():
        return True
    return processes is not None and processes.current_process().name != "MainProcess"


class Watch:
    """The engine calls `note`, `warning` and `progress`, reads `width`, and sets `interrupt`."""

    def __init__(self, verbose: bool | None = False, unheard: Collection[str] = ()) -> None:
        wanted = not _is_one_of_many() if verbose is None else verbose
        interactive_width = _line_width() if wanted else 0
        self.width = interactive_width or (80 if verbose else 0)
        self.notes: list[str] = []
        self.interrupt: KeyboardInterrupt | None = None  # What training is winding down for.
        self._verbose = verbose
        self._unheard = unheard
        self._redraws = interactive_width > 0
        self._drawn = 0
        self._next_progress = time.monotonic() + (_QUIET_SECONDS if self._redraws else _LOG_SECONDS)

    def __enter__(self) -> "Watch":
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def note(self, topic: str, text: str) -> None:
        self.notes.append(f"{topic:<7} {in_python(text)}")
        if self._verbose:
            self.clear()
            self._write(self.notes[-1] + "\n")

    def warning(self, code: str, message: str) -> None:
        if code not in self._unheard:
            self.clear()
            warn(SpratWarning(in_python(message), code))

    def is_due(self) -> bool:
        """Whether a line of progress would be shown."""
        return self.width > 0 and time.monotonic() >= self._next_progress

    def progress(self, line: str) -> None:
        if not self.is_due():
            return
        if self._redraws:
            self._next_progress = time.monotonic() + _REDRAW_SECONDS
            cells = len(line) + sum(character >= "\u3000" for character in line)  # Chinese is wide.
            self._drawn = max(self._drawn, cells)
            self._write("\r" + line + " " * (self._drawn - cells))
        else:
            self._next_progress = time.monotonic() + _LOG_SECONDS
            self._write(line + "\n")

    def clear(self) -> None:
        if self._drawn:
            self._write(f"\r{'':<{self._drawn}}\r")
            self._drawn = 0

    @staticmethod
    def _write(text: str) -> None:
        # A terminal that has gone away is no reason to lose a model.
        with contextlib.suppress(AttributeError, OSError, ValueError):
            sys.stderr.write(text)
            sys.stderr.flush()

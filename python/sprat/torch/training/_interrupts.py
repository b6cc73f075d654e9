"""Ctrl-C, kept from coming between a step and the counting of it."""

import contextlib
import signal
import threading
from types import FrameType
from typing import Any


class Uninterrupted:
    """Within `watching()`, a Ctrl-C that comes inside `with self` is handled as that ends."""

    def __init__(self) -> None:
        self._handler: Any = None
        self._is_inside = False
        self._pending: tuple[int, FrameType | None] | None = None

    def watching(self) -> contextlib.ExitStack:
        stack = contextlib.ExitStack()
        self._handler = signal.getsignal(signal.SIGINT)
        if callable(self._handler) and threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGINT, self._handler)
            signal.signal(signal.SIGINT, self._on_signal)
        return stack

    def __enter__(self) -> None:
        self._is_inside = True

    def __exit__(self, *_: object) -> None:
        self._is_inside = False
        pending, self._pending = self._pending, None
        if pending is not None:
            self._handler(*pending)

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if self._is_inside:
            self._pending = number, frame
        else:
            self._handler(number, frame)

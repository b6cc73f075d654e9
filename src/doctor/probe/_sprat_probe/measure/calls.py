"""Which modules a script calls, and with what, seen for a step at a time.

A forward hook would keep a model off the engine, so `Module.__call__` is wrapped instead.
"""

from __future__ import annotations

import functools
import itertools
import sys
import threading
from types import FrameType
from typing import Any, NamedTuple

from ..core import channel, patches, script, source

# A model may lie this deep in wrappers. Deeper inputs are not kept, for they take memory.
DEEPEST = 2
MOST_MODULES = 256
MOST_CALLS = 1000  # An optimiser that takes no step within these may never take another.


class Call(NamedTuple):
    module: Any
    arguments: tuple[Any, ...]
    has_keywords: bool
    depth: int
    site: source.Site
    direct: source.Site | None  # Where the script called a `forward` itself, which made this call.


def direct_call(frame: FrameType | None) -> source.Site | None:
    site = None
    while frame is not None and frame.f_code.co_name == "forward":
        frame = frame.f_back
        site = source.site_of(frame) if frame else None
    return site


class Window:
    """While it is open, each module's latest call that could train it is kept."""

    def __init__(self) -> None:
        self.calls: dict[int, Call] = {}
        self.outer_calls = self.depth = 0
        self.has_other_threads = False
        self.is_open = False
        self.plain: Any = None
        self.wrapper: Any = None

    def open(self) -> None:
        if self.is_open:
            return
        kind = script.torch.nn.Module
        plain, window, main = kind.__call__, self, threading.main_thread().ident

        @functools.wraps(plain)
        def call(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
            is_main = threading.get_ident() == main
            window.has_other_threads |= not is_main
            if is_main and window.is_open and window.depth <= DEEPEST:
                window.note(self, arguments, bool(keywords), sys._getframe(1))
            window.depth += is_main
            try:
                return plain(self, *arguments, **keywords)
            except BaseException as error:
                patches.hide_frame(error)
                raise
            finally:
                window.depth -= is_main

        self.is_open, self.plain, self.wrapper = True, plain, call
        kind.__call__ = call

    def close(self) -> None:
        self.is_open = False
        if script.torch.nn.Module.__call__ is self.wrapper:  # Or something has wrapped it in turn.
            script.torch.nn.Module.__call__ = self.plain

    @channel.guarded
    def note(
        self, module: Any, arguments: tuple[Any, ...], has_keywords: bool, caller: FrameType
    ) -> None:
        if not script.torch.is_grad_enabled():
            return
        is_outer = self.depth == 0
        self.outer_calls += is_outer
        if self.outer_calls > MOST_CALLS:
            self.close()
            self.calls.clear()
        elif id(module) in self.calls or len(self.calls) < MOST_MODULES:
            direct = direct_call(caller) if is_outer else None
            call = Call(module, arguments, has_keywords, self.depth, source.caller(), direct)
            self.calls[id(module)] = call

    def users_of(self, optimizer: Any) -> tuple[list[Call], list[Call]]:
        """The calls of modules that hold any of its weights, and of those that hold all that these
        do. The outermost come first."""
        groups = (group["params"] for group in optimizer.param_groups)
        weights = {id(each) for each in itertools.chain(*groups) if each.requires_grad}
        calls = sorted(self.calls.values(), key=lambda call: call.depth)
        held = [(call, weights & set(map(id, call.module.parameters()))) for call in calls]
        used = set().union(*(some for _, some in held))
        return (
            [call for call, some in held if some],
            [call for call, some in held if some and some == used],
        )

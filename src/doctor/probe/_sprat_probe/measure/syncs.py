"""Finds the lines that make the script wait for its GPU, by watching a few steps in a row."""

from __future__ import annotations

import functools
import sys
from typing import Any

from ..core import channel, patches, script, source
from ..tuning import libraries

HOST = "cpu"  # Reading a tensor there waits for nothing.
STEPS = 6
METHODS = (
    *("item", "tolist", "cpu", "to"),
    *("__bool__", "__float__", "__format__", "__int__", "__repr__"),
)


class Window:
    """While one is open, the methods that copy to the host are wrapped."""

    def __init__(self) -> None:
        self.steps = 0
        self.calls: dict[tuple[source.Site, str], set[int]] = {}
        self.wrapped: list[tuple[Any, str, Any]] = []
        for name in METHODS:
            self.wrap(script.torch.Tensor, name)
        self.wrap(script.torch.cuda, "synchronize")

    def wrap(self, owner: Any, name: str) -> None:
        plain = getattr(owner, name)

        @functools.wraps(plain)
        def call(*arguments: Any, **keywords: Any) -> Any:
            result = plain(*arguments, **keywords)
            self.note(source.site_of(sys._getframe(1)), name, arguments, result)
            return result

        self.wrapped.append((owner, name, vars(owner).get(name, patches.ABSENT)))
        setattr(owner, name, call)

    @channel.guarded
    def note(self, site: source.Site, name: str, arguments: tuple[Any, ...], result: Any) -> None:
        if name != "synchronize" and arguments[0].device.type == HOST:
            return
        if (name != "to" or result.device.type == HOST) and not libraries.is_library(site[0]):
            self.calls.setdefault((site, name), set()).add(self.steps)

    def count_step(self) -> None:
        self.steps += 1
        if self.steps < STEPS:
            return
        end()
        # Half will do: some loops call backward twice in a turn.
        script.current.facts["syncs"] = [
            {"call": name, "place": source.place(site)}
            for (site, name), steps in self.calls.items()
            if 2 * len(steps) >= STEPS
        ][:8]


window: Window | None = None


def is_compiled() -> bool:
    """torch.compile would notice the wrapped methods, and compile again."""
    counters = getattr(sys.modules.get("torch._dynamo.utils"), "counters", {})
    return any(counters.get(group) for group in ("frames", "stats"))


def end() -> None:
    global window
    for owner, name, plain in window.wrapped if window else ():
        patches.restore(owner, name, plain)
    window = None


def begin(device_type: str) -> None:
    global window
    if window is None and device_type != HOST and not is_compiled():
        window = Window()

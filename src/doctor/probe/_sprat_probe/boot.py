"""Waits for a library to be imported, and only then loads the hooks for it.

Starting leaves no module behind that Python had not loaded already: the script may have one of its
own by that name.
"""

from __future__ import annotations

import os
import sys
import time

from . import hooks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any


class ImportWatcher:
    """A finder that finds nothing itself, and installs hooks once their modules have run."""

    def __init__(self, waiting: dict[str, list[str]]) -> None:
        self.waiting = waiting  # The hooks for each module.
        self.searching: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self.waiting or name in self.searching:
            return None
        self.searching.add(name)
        try:
            finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(
                filter(None, (each.find_spec(name, path, target) for each in finders)), None
            )
        finally:
            self.searching.discard(name)
        # Other kinds of loader serve many modules, and are not ours to change.
        if spec is not None and getattr(spec.loader, "name", None) == name:
            self.follow(name, spec.loader)
        return spec

    def follow(self, name: str, loader: Any) -> None:
        def exec_module(module: Any) -> None:
            del loader.exec_module
            began = time.perf_counter()
            loader.exec_module(module)
            self.install(name, module, time.perf_counter() - began)

        loader.exec_module = exec_module

    def install(self, name: str, module: Any, import_seconds: float) -> None:
        try:
            names = self.waiting.pop(name, [])
            if names and name == "torch":
                from .core import script

                script.begin(module, import_seconds)
            for hook in names:
                __import__(f"{hooks.__name__}.{hook}", fromlist=["install"]).install(module)
        except Exception as error:
            try:
                from .core import channel

                channel.fail(error)
            except Exception:
                return


def start(folder: str) -> None:
    is_started = any(isinstance(finder, ImportWatcher) for finder in sys.meta_path)
    if is_started or not os.path.isdir(os.path.join(folder, "messages")):
        return
    waiting: dict[str, list[str]] = {}
    for hook in sorted(name[:-3] for name in os.listdir(hooks.__path__[0]) if name[0] != "_"):
        waiting.setdefault(hooks.TRIGGERS.get(hook, "torch"), []).append(hook)
    watcher = ImportWatcher(waiting)
    sys.meta_path.insert(0, watcher)
    for name in sorted(waiting.keys() & sys.modules.keys(), key=lambda name: name != "torch"):
        watcher.install(name, sys.modules[name], 0.0)

    loaded = set(sys.modules)
    try:
        from .core import stacks

        stacks.announce("script")
    finally:
        for name in sys.modules.keys() - loaded:
            if not name.startswith("_"):
                del sys.modules[name]


def stop(error: BaseException | None) -> None:
    """Ends the probe in a process that goes on, and leaves its libraries as they were."""
    from .core import channel, patches, script, stacks
    from .measure import syncs, tracing

    tracing.abandon()
    syncs.end()
    script.finish(error)
    stacks.announce("script")  # With the cells that have run since.
    channel.active = False
    patches.undo_all()
    sys.meta_path[:] = [each for each in sys.meta_path if not isinstance(each, ImportWatcher)]

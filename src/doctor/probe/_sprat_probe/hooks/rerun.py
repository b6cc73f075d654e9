"""What the script's top level does when spawn or forkserver runs it again in a new process."""

from __future__ import annotations

import builtins
import functools
import os
import sys
import time
from typing import Any, Callable

from ..core import channel, clock, patches, source
from ..tuning import libraries

CODE = (".py", ".pyc", ".so", ".pyd", ".dll", ".dylib", ".pth")
MOST_FILES = 16


class Rerun:
    def __init__(self) -> None:
        self.running = True
        self.files: dict[str, dict[str, Any]] = {}
        self.importing = 0
        self.import_seconds = 0.0
        self.plain_import = builtins.__import__
        self.system = tuple(
            os.path.join(folder, "")
            for folder in ("/proc", "/sys", "/etc", "/usr/share", "/usr/lib", channel.FOLDER)
        )

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and self.running:
            self.running = False  # Reading the source opens files too.
            try:
                self.opened(arguments[0], arguments[2])
            finally:
                self.running = True

    @channel.guarded
    def opened(self, name: Any, flags: int) -> None:
        if isinstance(name, int) or flags & (os.O_WRONLY | os.O_TRUNC):
            return
        path = os.path.abspath(os.fsdecode(name))
        if path in self.files or len(self.files) >= MOST_FILES or not os.path.isfile(path):
            return
        if path.endswith(CODE) or path.startswith(self.system) or libraries.is_library(path):
            return
        top_levels = [frame for frame in source.callers() if frame.f_code.co_name == "<module>"]
        # A library that reads its settings as it is imported is not the script's doing.
        if top_levels and not libraries.is_library(top_levels[0].f_code.co_filename):
            self.files[path] = {
                "name": os.path.basename(path),
                "bytes": os.path.getsize(path),
                "place": source.place(source.site_of(top_levels[0])),
            }

    def timed_import(self, *arguments: Any, **keywords: Any) -> Any:
        if self.importing or not self.running:
            return self.plain_import(*arguments, **keywords)
        self.importing += 1
        began = clock.unqueued()
        try:
            return self.plain_import(*arguments, **keywords)
        finally:
            self.importing -= 1
            self.import_seconds += clock.unqueued() - began

    def run(self, original: Callable[[str], None], name: str) -> None:
        before = sys.modules["__main__"]
        began, unqueued = time.perf_counter(), clock.unqueued()
        sys.addaudithook(self.audit)
        builtins.__import__ = self.timed_import
        try:
            original(name)
        finally:
            self.running = False
            if builtins.__import__ == self.timed_import:
                builtins.__import__ = self.plain_import
        if sys.modules["__main__"] is not before:
            self.report(time.perf_counter() - began, clock.unqueued() - unqueued)

    @channel.guarded
    def report(self, seconds: float, unqueued: float) -> None:
        path = getattr(sys.modules["__main__"], "__file__", None) or ""
        body = {
            "runs": 1,
            "seconds": seconds,
            "work_seconds": max(unqueued - self.import_seconds, 0.0),
            "place": source.place((path, 0)),
            "files": [{**file, "reads": 1} for file in self.files.values()],
        }
        channel.send("rerun", body)


def install(spawn: Any) -> None:
    def fix_up_main(original: Callable[[str], None], name: str) -> None:
        return Rerun().run(original, name) if channel.active else original(name)

    for function in ("_fixup_main_from_path", "_fixup_main_from_name"):
        patches.replace(spawn, function, functools.partial(fix_up_main, getattr(spawn, function)))

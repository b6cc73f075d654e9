"""How workers start, and whether that would break the script.

One that starts afresh, by spawn or forkserver, runs the script's top level again, less
`if __name__ == "__main__":`, and then unpickles the dataset.
"""

from __future__ import annotations

import ast
import logging
import multiprocessing
import os
import re
import sys
import threading
import tokenize
from pathlib import PurePath
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import torch

from .seeding import only_seeds

# What the top level makes again just as it is now, unless the name has been bound to another.
_IMMUTABLE = (
    *(type(None), int, float, str, bytes, PurePath, re.Pattern, torch.dtype, torch.device),
    *(type, FunctionType, BuiltinFunctionType, ModuleType, logging.Logger),
)
_GUARDS = {
    ast.dump(ast.parse(test, mode="eval").body)
    for test in ("__name__ == '__main__'", "'__main__' == __name__")
}


def start_method(loader: Any) -> str:
    """Asking multiprocessing outright would stop the script from setting one later."""
    context = loader.multiprocessing_context or multiprocessing
    chosen = context.get_start_method(allow_none=True)
    return str(chosen or multiprocessing.get_all_start_methods()[0])


def worker_setup(loader: Any) -> Any:
    """Its `worker_init_fn`, or None if that only seeds."""
    function = loader.worker_init_fn
    return None if function is None or only_seeds(function) else function


def local_processes() -> int:
    """The ranks on this machine, each of which has a loader."""
    count = os.environ.get("LOCAL_WORLD_SIZE", "")
    # Lightning does not set it. Ranks that meet on loopback are all here.
    if not count and os.environ.get("MASTER_ADDR") in ("127.0.0.1", "::1", "localhost"):
        has_group = torch.distributed.is_available() and torch.distributed.is_initialized()
        return torch.distributed.get_world_size() if has_group else 1
    return max(int(count), 1) if count.isdecimal() else 1


def spawn_obstacle(from_main: dict[str, object]) -> str:
    """Why workers must not be spawned now, or "". `from_main` is what they need of the script."""
    main = sys.modules["__main__"]
    path = getattr(main, "__file__", None)
    module = getattr(getattr(main, "__spec__", None), "name", "")
    if path is None or module.rpartition(".")[2] == "__main__":  # Then nothing is run again.
        return _unavailable(min(from_main)) if from_main else ""
    try:
        with tokenize.open(path) as file:
            source = file.read()
        # A spawned rank has itself run the top level again, and come through.
        line = None if main.__name__ == "__mp_main__" else _top_level_line(main)
        return script_obstacle(source, line, from_main)
    except (OSError, SyntaxError, ValueError):
        return "the script cannot be read again"


def script_obstacle(source: str, line: int | None, from_main: dict[str, object]) -> str:
    """The same, for a script whose top level has reached this line, or has ended."""
    script = ast.parse(source)
    guards = [
        node for node in script.body if isinstance(node, ast.If) and ast.dump(node.test) in _GUARDS
    ]
    spans = [range(guard.lineno, (guard.body[-1].end_lineno or 0) + 1) for guard in guards]
    if line is not None and not any(line in span for span in spans):
        return 'the loop is not under `if __name__ == "__main__":`'
    rebound = {name for guard in guards for node in ast.walk(guard) for name in _bound_by(node)}
    rebound.update(*(node.names for node in ast.walk(script) if isinstance(node, ast.Global)))
    for name, value in from_main.items():
        if name in rebound or not _is_immutable(value):
            return _unavailable(name)
    return ""


def _unavailable(name: str) -> str:
    return f"they might not see this process's `{name}`"


def _is_immutable(value: object) -> bool:
    if type(value) is tuple:
        return all(map(_is_immutable, value))
    return isinstance(value, (_IMMUTABLE, getattr(sys.modules.get("numpy"), "ufunc", ())))


def _bound_by(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        return [node.id]
    if isinstance(node, (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)):
        return [node.name]
    if isinstance(node, ast.alias):
        return [node.asname or node.name.partition(".")[0]]
    if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
        return [node.value.id] if isinstance(node.value, ast.Name) else []
    return []


def _top_level_line(main: ModuleType) -> int:
    frame = sys._current_frames().get(threading.main_thread().ident or 0)
    line = 0
    while frame is not None:
        if frame.f_globals is vars(main) and frame.f_code.co_name == "<module>":
            line = frame.f_lineno
        frame = frame.f_back
    return line

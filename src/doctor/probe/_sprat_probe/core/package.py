"""sprat's Python package, which --apply uses if the script's Python has it."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import os
import time
from typing import Any

from . import channel, script


def is_installed() -> bool:
    """A file of the script's own may be called sprat.py, and must not be run."""
    try:
        folders = getattr(importlib.util.find_spec("sprat"), "submodule_search_locations", None)
    except ValueError:
        return False
    return any(os.path.isfile(os.path.join(each, "torch", "__init__.py")) for each in folders or ())


@functools.lru_cache(maxsize=None)
def load() -> Any:
    """`sprat.torch`, or None. The recording says which, and why."""
    began = time.perf_counter()
    module, state = None, "missing"
    try:
        if is_installed():
            module = importlib.import_module("sprat.torch")
            is_new = hasattr(module, "accelerate") and hasattr(module.loader, "gathering")
            state = "used" if is_new else "old"
    except Exception as error:
        if channel.raised_by_script(error):
            raise
        state, script.library["package_fault"] = "broken", channel.describe(error)
    script.library["package"] = state
    script.current.set_aside(began)
    return module if state == "used" else None

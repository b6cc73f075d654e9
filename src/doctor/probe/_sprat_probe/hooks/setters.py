"""Notes which line changes each of torch's settings.

`Module.to` has no hook, since torch.compile would refuse a model that calls it.
"""

from __future__ import annotations

from typing import Any, Callable

from ..core import channel, patches
from ..measure import settings


def install(torch: Any) -> None:
    def follow(owner: Any, function: str, name: str, sets: Callable[[Any], object]) -> None:
        @channel.guarded
        def after(first: Any, _result: Any) -> None:
            if sets(first):
                settings.note_setter(name)

        if hasattr(owner, function):
            patches.wrap(owner, function, after)

    def is_double_by_default(_value: Any) -> bool:
        return bool(torch.get_default_dtype() == torch.float64)

    follow(torch, "set_anomaly_enabled", "anomaly", bool)
    follow(torch, "set_num_threads", "threads", bool)
    follow(torch, "set_default_dtype", "float64", is_double_by_default)
    follow(torch, "set_default_tensor_type", "float64", is_double_by_default)
    follow(torch.autograd.profiler.profile, "__init__", "profiler", lambda made: made.enabled)

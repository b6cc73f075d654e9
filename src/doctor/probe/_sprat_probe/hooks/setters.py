"""Notes which line changes each of torch's settings."""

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

    def has_become_double(module: Any) -> bool:
        first = next(module.parameters(), None)
        return first is not None and first.dtype == torch.float64 and not is_double_by_default(None)

    follow(torch, "set_anomaly_enabled", "anomaly", bool)
    follow(torch, "set_num_threads", "threads", bool)
    follow(torch, "set_default_dtype", "float64", is_double_by_default)
    follow(torch, "set_default_tensor_type", "float64", is_double_by_default)
    follow(torch.nn.Module, "double", "float64", has_become_double)
    follow(torch.nn.Module, "to", "float64", has_become_double)
    follow(torch.autograd.profiler.profile, "__init__", "profiler", lambda made: made.enabled)

"""What kind of numbers a model's weights are: doubles, or denormals. It changes none."""

from __future__ import annotations

import time
import weakref
from typing import Any

from ..core import script

MOST_TENSORS = 16
SAMPLE = 2048  # Of each tensor's values.

largest: list[weakref.ref[Any]] = []
due = 0.0


def is_readable(weight: Any) -> bool:
    torch = script.torch
    if type(weight) not in (torch.Tensor, torch.nn.Parameter) or weight.layout != torch.strided:
        return False
    if weight.is_nested or weight.device.type not in ("cpu", "cuda") or not weight.is_contiguous():
        return False
    # Sharding and offloading free it between passes.
    return bool(0 < weight.numel() * weight.element_size() <= weight.untyped_storage().nbytes())


def sample_of(weight: Any, count: int) -> Any:
    """About that many of its values, evenly spread."""
    return weight.detach().view(-1)[:: weight.numel() // count | 1]


def follow(weights: list[Any]) -> None:
    global largest, due
    torch = script.torch
    sizes = [(each.numel(), each.dtype == torch.float64) for each in weights]
    doubles = sum(size for size, is_double in sizes if is_double)
    script.current.extra["float64_share"] = doubles / max(sum(size for size, _ in sizes), 1)
    plain = [each for each in weights if (each.device.type, each.dtype) == ("cpu", torch.float32)]
    plain.sort(key=lambda each: -each.numel())
    largest, due = [weakref.ref(each) for each in plain[:MOST_TENSORS]], 0.0


def denormal_slowdown() -> float:
    """Of a product on this CPU. Some take a hundred times as long, and some no longer."""
    torch = script.torch
    plain = torch.ones(32, 32, dtype=torch.float32, device="cpu")

    def seconds(other: Any) -> float:
        began = time.perf_counter()
        torch.mm(plain, other)
        return time.perf_counter() - began

    denormal = plain * 1e-41
    return min(seconds(denormal) for _ in range(9)) / min(seconds(plain) for _ in range(9))


def look(now: float) -> None:
    """Weights decay slowly, so a look now and then will do."""
    global due
    if now < due:
        return
    torch, extra = script.torch, script.current.extra
    denormals = total = 0.0
    variables: list[Any] = [reference() for reference in largest]
    for each in variables:
        if not is_readable(each):
            continue
        values = sample_of(each, SAMPLE).abs()
        tiny = (values > 0) & (values < torch.finfo(torch.float32).tiny)
        denormals += int(tiny.sum()) / len(values) * each.numel()
        total += each.numel()
    extra["denormal_share"] = max(denormals / max(total, 1), extra.get("denormal_share", 0))
    if denormals and "denormal_slowdown" not in extra:
        extra["denormal_slowdown"] = denormal_slowdown()
    due = now + max(2.0, 1000 * (time.perf_counter() - now))

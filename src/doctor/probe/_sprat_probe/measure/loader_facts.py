"""What a DataLoader's attributes and batches say of it."""

from __future__ import annotations

from typing import Any

from ..core import script
from ..tuning import starting


def bytes_in(batch: Any, depth: int = 4) -> int:
    if isinstance(batch, script.torch.Tensor):
        return int(batch.numel() * batch.element_size())
    if isinstance(batch, (str, bytes)):
        return len(batch)
    if type(batch).__name__ == "ndarray":
        return int(batch.nbytes)
    if isinstance(batch, dict):
        batch = list(dict.values(batch))
    elif not isinstance(batch, (list, tuple)):
        batch = list(getattr(batch, "__dict__", {}).values())
    return sum(bytes_in(part, depth - 1) for part in batch) if batch and depth else 8


def length_of(loader: Any) -> int:
    """Rows, or 0 if that is unknown. Asking a stream has side effects."""
    return 0 if script.is_stream(loader) else script.length(loader.dataset)


def is_shuffled(loader: Any) -> bool:
    """Samplers may be wrapped in others. One that is not known to keep the order may shuffle."""
    sampler = loader.sampler if loader.batch_sampler is None else loader.batch_sampler
    for _ in range(8):
        inner = getattr(sampler, "batch_sampler", getattr(sampler, "sampler", None))
        if inner is None:
            break
        sampler = inner
    in_order = isinstance(sampler, (script.torch.utils.data.SequentialSampler, range))
    return not in_order and getattr(sampler, "shuffle", True) is not False


def settings_of(loader: Any) -> dict[str, Any]:
    data = script.torch.utils.data
    dataset = loader.dataset
    while type(dataset) is data.Subset:
        dataset = dataset.dataset
    batch_size = loader.batch_size or getattr(loader.batch_sampler, "batch_size", 0)
    return {
        "dataset": type(dataset).__name__,
        "rows": length_of(loader),
        "batch_size": batch_size if isinstance(batch_size, int) else 0,
        "workers": int(loader.num_workers),
        "persistent": bool(getattr(loader, "persistent_workers", False)),
        "prefetch": int(getattr(loader, "prefetch_factor", 2) or 0),
        "pinned": bool(loader.pin_memory),
        "shuffled": is_shuffled(loader),
        "stream": script.is_stream(loader),
        "per_item": loader.batch_sampler is not None and not getattr(dataset, "__getitems__", None),
        "start_method": starting.start_method(loader),
    }

"""Tells torch's own behaviour from a script's override or patch of it."""

from pathlib import Path
from types import FunctionType
from typing import Any

import torch.utils.data
from torch.utils.data._utils import collate

_FOLDER = str(Path(torch.utils.data.dataloader.__file__).parent)


def is_unpatched(function: object) -> bool:
    """Whether torch.utils.data defined this function. A wrapper may copy its name, not its code."""
    return type(function) is FunctionType and function.__code__.co_filename.startswith(_FOLDER)


def behaves_as(instance: object, kind: type, *methods: str) -> bool:
    """Whether `instance` is a `kind` of torch's, with these methods as torch wrote them."""
    if not isinstance(instance, kind):
        return False
    own = getattr(instance, "__dict__", ())
    for name in methods:
        method = getattr(type(instance), name, None)
        if name in own or method is not getattr(kind, name, None):
            return False
        if method is not None and not is_unpatched(method):
            return False
    return True


def is_default_collation(collate_fn: Any) -> bool:
    return (
        collate_fn is collate.default_collate
        and is_unpatched(collate_fn)
        and is_unpatched(collate.collate)
        and all(map(is_unpatched, collate.default_collate_fn_map.values()))
    )


def is_plain(tensor: torch.Tensor) -> bool:
    """Whether the bytes at the tensor's address are all there is to it."""
    return tensor.is_cpu and not (tensor.requires_grad or tensor.is_conj() or tensor.is_neg())


def has_default_device() -> bool:
    """Or any other mode that changes what torch's functions do."""
    return torch._C._len_torch_function_stack() > 0


class Overridden:
    """A loader as torch's iterators should see it: the same, but for some settings."""

    def __init__(self, loader: object, **settings: object) -> None:
        vars(self).update(settings, _loader=loader)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

"""Batches and items are arrays inside tuples, lists and dicts."""

import copy
from collections.abc import Callable, Mapping, MutableMapping
from typing import Any

from torch.nn.utils.rnn import PackedSequence


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    """New containers of the same types, with `function` applied to everything else."""
    if isinstance(value, PackedSequence):  # A tuple, but one of its parts must stay on the CPU.
        return function(value)
    if isinstance(value, Mapping):
        mapped = {key: map_leaves(function, part) for key, part in value.items()}
        if not isinstance(value, MutableMapping):
            return mapped
        clone = copy.copy(value)
        clone.update(mapped)
        return clone
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return type(value)(*(map_leaves(function, part) for part in value))
    if type(value) in (tuple, list):
        return type(value)([map_leaves(function, part) for part in value])
    return function(value)

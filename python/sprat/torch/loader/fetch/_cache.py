"""`cache=True`: each item is fetched once, and kept in the loop's process."""

import operator
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import torch

from sprat import _core

from .._nested import map_leaves

_ITEMS_BETWEEN_MEMORY_CHECKS = 256


def _key(index: Any) -> Hashable:
    if isinstance(index, torch.Tensor | np.ndarray):  # A tensor hashes by its identity.
        index = index.tolist()
    if isinstance(index, list):
        return list, tuple(map(_key, index))
    if isinstance(index, slice):
        return slice, index.start, index.stop, index.step
    return operator.index(index) if isinstance(index, np.integer) else index


def _copied(leaf: Any) -> Any:
    if isinstance(leaf, torch.Tensor):
        return leaf.clone()
    return leaf.copy() if isinstance(leaf, np.ndarray) else leaf


class ItemFetcher:
    """Fetches items as torch does, and pairs them with their indices instead of collating them."""

    def __init__(self, dataset: Any, in_batches: bool) -> None:
        self.dataset = dataset
        self._in_batches = in_batches

    def fetch(self, task: tuple[list[Any], list[Any]]) -> tuple[list[Any], list[tuple[Any, Any]]]:
        """Of a batch's indices, and those of them that are missing from the cache."""
        wanted, missing = task
        return wanted, self.pairs(missing)

    def pairs(self, indices: list[Any]) -> list[tuple[Any, Any]]:
        if not (indices and self._in_batches and getattr(self.dataset, "__getitems__", None)):
            return [(index, self.dataset[index]) for index in indices]
        items = self.dataset.__getitems__(indices)
        if not isinstance(items, list) or len(items) != len(indices):
            raise TypeError(
                f"cache=True needs {type(self.dataset).__name__}.__getitems__ to return a list "
                "with one item for each index"
            )
        return list(zip(indices, items, strict=True))


class Cache:
    def __init__(self, note: Callable[[str], None]) -> None:
        self._items: dict[Hashable, Any] = {}
        self._note = note
        self._reserve = _core.available_memory() // 4
        self._is_full = False

    def __len__(self) -> int:
        return len(self._items)

    def missing(self, indices: list[Any], coming: set[Hashable]) -> list[Any]:
        """Those that are neither kept nor `coming`. They are added to the latter."""
        missing = []
        for index in indices:
            key = _key(index)
            if key not in self._items and key not in coming:
                coming.add(key)
                missing.append(index)
        return missing

    def complete(
        self,
        indices: list[Any],
        fetched: list[tuple[Any, Any]],
        fetcher: ItemFetcher,
        copy: bool,
    ) -> list[Any]:
        """The items at `indices`, after keeping the `fetched` pairs of an index and its item.
        `copy` protects the kept ones from a caller that may write to what it gets."""
        fresh = {_key(index): item for index, item in fetched}
        # An item is lost if the earlier batch that was to bring it failed, is late or overflowed.
        lost = self.missing(indices, set(fresh))
        fresh.update((_key(index), item) for index, item in fetcher.pairs(lost))
        for key, item in fresh.items():
            self._keep(key, item)
        items = [fresh[key] if key in fresh else self._items[key] for key in map(_key, indices)]
        return [map_leaves(_copied, item) for item in items] if copy else items

    def _keep(self, key: Hashable, item: Any) -> None:
        if self._is_full:
            return
        is_due = len(self._items) % _ITEMS_BETWEEN_MEMORY_CHECKS == 0
        if is_due and _core.available_memory() < self._reserve:
            self._is_full = True
            self._note(f"the cache stops at {len(self._items):,} items: memory is running low")
        else:
            self._items[key] = item

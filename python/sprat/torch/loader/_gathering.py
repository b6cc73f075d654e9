"""Whether a loader's batches can be gathered whole. It may be sprat's loader or torch's own."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch.utils.data

from ._count import given_workers
from ._overrides import Overridden, is_default_collation
from .gather import Table, TableEpoch, as_table, column_gatherer
from .tuning.starting import worker_setup


def has_own_iterator(loader: Any) -> bool:
    """Whether a subclass has put another in place of torch's."""
    return type(loader)._get_iterator is not torch.utils.data.DataLoader._get_iterator


def table_of(loader: Any) -> Table | str:
    """The table that its batches are rows of, or a code for the reason that there is none."""
    if isinstance(loader.dataset, torch.utils.data.IterableDataset):
        return "stream"
    if not loader._auto_collation or not is_default_collation(loader.collate_fn):
        return "collation"
    if has_own_iterator(loader):
        return "own_iterator"
    if given_workers(loader) and worker_setup(loader) is not None:
        return "worker_init"  # It may change a worker's dataset.
    return as_table(loader.dataset) or "not_a_table"


def begin_epoch(loader: Any, keeps_workers: bool) -> TableEpoch:
    """torch draws a seed for each epoch, unless it has workers left from the one before."""
    return TableEpoch(Overridden(loader, generator=torch.Generator()) if keeps_workers else loader)


def gathering(loader: Any, has_begun: bool) -> Callable[[], TableEpoch] | str:
    """What to call in place of `iter(loader)`, for the same batches from a loader of torch's. Or a
    code for the reason that nothing is sure to give them. Asking changes nothing.

    `sprat doctor --apply` calls this, and may be of another version than the package.
    """
    table = table_of(loader)
    if isinstance(table, str):
        return table

    def iterate() -> TableEpoch:
        epoch = begin_epoch(loader, has_begun and loader.persistent_workers)
        epoch.gather = table.gatherer(partial(column_gatherer, pin=epoch._pin_memory))
        return epoch

    return iterate

"""Keeps sprat's loader under Hugging Face's Accelerate.

`prepare` and `skip_first_batches` read a loader's attributes and pass them to the name `DataLoader`
in `accelerate.data_loader`. They take no other class and offer no hook, so that one name is bound
to a stand-in. Sharding, seeding and the gathering of metrics all stay Accelerate's own.
"""

import sys
from typing import Any

from ._count import Count


def keep_loaders(own_class: type) -> bool:
    """Call it before Accelerate has all of a loader's attributes. False if it is not imported."""
    module: Any = sys.modules.get("accelerate.data_loader")
    plain_class = getattr(module, "DataLoader", None)
    if plain_class is None:
        return False
    if not isinstance(plain_class, _StandIn):
        module.DataLoader = _StandIn(plain_class, own_class)
    return True


class _StandIn:
    """Makes sprat's loader from the attributes of one, and is otherwise the class it replaces."""

    def __init__(self, plain_class: type, own_class: type) -> None:
        self._plain_class = plain_class
        self._own_class = own_class

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        count = keywords.get("num_workers")
        if isinstance(count, Count):
            return self._own_class(*arguments, **keywords, **count.options)
        return self._plain_class(*arguments, **keywords)

    def __instancecheck__(self, instance: object) -> bool:
        return isinstance(instance, self._plain_class)

    def __mro_entries__(self, bases: object) -> tuple[type]:
        return (self._plain_class,)

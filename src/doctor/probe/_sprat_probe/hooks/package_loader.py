"""Times sprat's own DataLoader, whose iterators are not torch's."""

from typing import Any

from ..measure import loading


def install(module: Any) -> None:
    loading.time_epochs(module.DataLoader, is_sprats=True)

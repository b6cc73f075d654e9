"""Times sprat's own DataLoader, whose iterators are not torch's."""

from typing import Any

from ..core import script, stacks
from ..measure import loading


def install(module: Any) -> None:
    loading.time_epochs(module.DataLoader, is_sprats=True)
    if not script.current.sampled_thread:
        stacks.announce("script")  # With the package's folder, which may lie anywhere.

"""--apply: has sprat's loader gather the batches of a script's loader.

Only the iterator is sprat's. The loader stays the script's own object, of its own class.
"""

from __future__ import annotations

import weakref
from typing import Any, Callable

from ..core import channel, package


class Gathering:
    """What came of the loaders that one line makes."""

    def __init__(self) -> None:
        self.epochs = self.spared_workers = 0
        self.obstacle = ""
        self.begun: weakref.WeakSet[Any] = weakref.WeakSet()

    def describe(self) -> dict[str, Any]:
        facts = {"epochs": self.epochs, "spared_workers": self.spared_workers}
        return {"gathering": {**facts, "left_alone": self.obstacle}}

    def apply(self, loader: Any) -> Callable[[], Any] | None:
        """Called before each epoch. What it returns makes the iterator."""
        sprat = None if self.obstacle else package.load()
        if sprat is None:
            return None
        try:
            iterate = sprat.loader.gathering(loader, has_begun=loader in self.begun)
            self.begun.add(loader)
        except Exception as error:
            if channel.raised_by_script(error):
                raise
            iterate = "failed"
        if isinstance(iterate, str):
            self.obstacle = iterate
            return None
        self.epochs += 1
        self.spared_workers = int(loader.num_workers)
        return iterate  # type: ignore[no-any-return]

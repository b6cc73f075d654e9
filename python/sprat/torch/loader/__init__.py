"""The DataLoader. `gather` serves datasets that only index arrays, and `fetch` serves the rest."""

from ._gathering import gathering
from ._loader import DataLoader

__all__ = ["DataLoader", "gathering"]

"""The DataLoader. `gather` serves datasets that only index arrays, and `fetch` serves the rest."""

from ._gathering import gathering
from ._loader import DataLoader
from ._walk import TableWalk
from .gather import Rows

__all__ = ["DataLoader", "Rows", "TableWalk", "gathering"]

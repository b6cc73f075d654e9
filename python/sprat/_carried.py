"""The input's columns that `with_` puts beside the predictions."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray


def carried_array(kind: str, cells: list[str | None]) -> NDArray[Any]:
    """`kind` is Arrow's name for the type. What NumPy cannot hold exactly is kept as objects."""
    if kind in ("float", "double"):
        return np.array([float(cell or "nan") for cell in cells], "f4" if kind == "float" else "f8")
    if local := re.fullmatch(r"date\d+\[\w+\]|timestamp\[(\w+)\]", kind):
        return np.array([cell or "NaT" for cell in cells], f"datetime64[{local[1] or 'D'}]")
    if not kind.startswith(("int", "uint", "bool")):
        return np.array(cells, object)
    values = [cell and (cell == "True" if kind == "bool" else int(cell)) for cell in cells]
    return np.array(values, object if None in cells else kind)

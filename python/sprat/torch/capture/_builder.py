"""The graph under construction.

The engine knows only matrices with a row for each row of the batch. A traced tensor of any shape is
therefore kept as the *labels* of its elements: which row, and which column of which layer, each one
is. Whatever only moves elements about is then done by torch itself, to the labels.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from sprat._core import Function, Reduction

from ._refusal import Unsupported, refusal
from ._tensors import require_floats

Shape = tuple[int, ...]
Layer = tuple[Any, ...]  # Its kind, its width, and the fields of src/graph/layers.h.

# Whole numbers are floats in the engine. They are exact up to 2²⁴: an index and its offset.
LARGEST_INDEX = 1 << 23
_ROW = 1 << 40  # A label is (row + 1) × this + column. It has no row if it is the same in all.
_MOST_LAYERS = 4096
# Each row of a batch gets its own copy of a tensor that is not the weight of a layer.
_MOST_BROADCAST = 1 << 14


@dataclass(eq=False)
class Memory:
    """What views of one tensor share."""

    writable: bool = True
    writes: int = 0


@dataclass(eq=False)
class Value:
    shape: Shape
    dtype: torch.dtype
    batched: bool  # Otherwise it comes from parameters and constants alone.
    source: "int | Tensor"  # A layer or tensor that it equals, as one of `_origins`; or its labels.
    memory: Memory = field(default_factory=Memory)
    writes_seen: int = 0

    @property
    def size(self) -> int:
        return math.prod(self.shape)


class Term(NamedTuple):
    layer: int
    scale: float
    reduction: Reduction
    weights: int = 0


@dataclass(eq=False)
class Total:
    """A number that has been reduced over the batch. It can only be scaled and added to."""

    terms: list[Term]
    shape: Shape = ()
    dtype: torch.dtype = torch.float32


@dataclass
class _Origin:
    first_column: int
    width: int
    layer: int | None = None
    tensor: Tensor | None = None  # Its layer is made when it is first needed.


def mixes_rows() -> Unsupported:
    return refusal(
        "this mixes different rows of the batch, which only BatchNorm1d and a loss may do "
        "(shapes such as [N] and [N, 1] broadcast to [N, N])"
    )


class Builder:
    def __init__(self, rows: int) -> None:
        self.rows = rows
        self.layers: list[Layer] = []
        self.tensors: list[Tensor] = []
        self.constants: set[int] = set()  # The ids of tensors that no one else has.
        self.statistics: list[Tensor] = []  # What a forward pass writes to.
        self._origins: list[_Origin] = []
        self._selections: dict[bytes, int] = {}

    def add(self, kind: str, width: int, *fields: Any) -> int:
        if width == 0:
            raise refusal("a layer has no units")
        if len(self.layers) == _MOST_LAYERS:
            raise refusal(f"the model takes more than {_MOST_LAYERS} operations")
        self.layers.append((kind, width, *fields))
        return len(self.layers) - 1

    def width(self, layer: int) -> int:
        width: int = self.layers[layer][1]
        return width

    def unary(
        self, layer: int, function: Function, a: float = 0, b: float = 0, c: float = 0
    ) -> int:
        return self.add("unary", self.width(layer), layer, function, float(a), float(b), float(c))

    def value(
        self, layer: int, shape: Sequence[int], batched: bool, dtype: torch.dtype = torch.float32
    ) -> Value:
        return Value(tuple(shape), dtype, batched, self._origin(self.width(layer), layer=layer))

    def stored(self, tensor: Tensor, dtype: torch.dtype) -> Value:
        origin = self._origin(tensor.numel(), tensor=tensor)
        return Value(tuple(tensor.shape), dtype, False, origin, Memory(writable=False))

    def constant(self, values: Tensor | float) -> Value:
        """A copy of values that never change."""
        tensor = values if isinstance(values, Tensor) else torch.tensor(values, dtype=torch.float32)
        copy = tensor.to(torch.float32, copy=True).contiguous()
        self.constants.add(id(copy))
        return self.stored(copy, tensor.dtype)

    def tensor(self, value: Value | None, what: str, shape: Shape | None = None) -> int | None:
        """The place among the graph's tensors of one that a layer reads whole, as it lies."""
        if value is None:
            return None
        if shape is not None and value.shape != shape:
            raise ValueError(f"{what} has the shape {value.shape}, and not {shape}")
        tensor = self.whole_tensor(value)
        if tensor is None:
            raise refusal(f"{what} is computed or sliced, and is not a parameter as it stands")
        return self._place(tensor)

    def whole_tensor(self, value: Value) -> Tensor | None:
        """The tensor whose elements these are, all of them and in order."""
        if isinstance(value.source, int):
            return self._origins[value.source].tensor
        if value.batched or value.size == 0:
            return None
        origin = self._whole_origin(value.source.reshape(-1).numpy())
        return None if origin is None else origin.tensor

    def largest_constant(self, operand: Any) -> float:
        """In magnitude, among the numbers that it takes straight from Python or from a tensor."""
        if not isinstance(operand, Value):
            return float(abs(operand))
        if operand.batched:
            return 0
        origins = self._origins_of(np.unique(self.labels(operand).numpy()))
        tensors = {id(one.tensor): one.tensor for one in origins if one.tensor is not None}
        return max((float(tensor.abs().max()) for tensor in tensors.values()), default=0)

    def labels(self, value: Value) -> Tensor:
        if not isinstance(value.source, int):
            return value.source
        origin = self._origins[value.source]
        labels = np.arange(origin.first_column, origin.first_column + origin.width)
        if value.batched:
            labels = labels + _ROW * np.arange(1, self.rows + 1)[:, None]
        return torch.from_numpy(labels).view(value.shape)

    def moved(self, value: Value, move: Callable[[Tensor], Tensor]) -> Value:
        labels = move(self.labels(value))
        return Value(tuple(labels.shape), value.dtype, value.batched, labels)

    def layer(self, value: Value, batched: bool | None = None) -> int:
        """One whose rows, end to end, are the value's elements; or each is, if not `batched`."""
        batched = value.batched if batched is None else batched
        if isinstance(value.source, int) and batched == value.batched:
            return self._layer_of(self._origins[value.source])
        labels = self.labels(value)
        columns = self._columns_of_a_row(labels) if batched else labels.reshape(-1).numpy()
        if (origin := self._whole_origin(columns)) is not None:
            return self._layer_of(origin)
        key = columns.tobytes()
        if key not in self._selections:
            self._selections[key] = self._select(columns)
        return self._selections[key]

    def groups(self, layer: int, size: int) -> list[int]:
        """The layer's columns, cut into layers of `size`."""
        width = self.width(layer)
        if width % size:
            raise mixes_rows()
        if width == size:
            return [layer]
        runs = (range(first, first + size) for first in range(0, width, size))
        return [self.add("select", size, tuple((layer, at) for at in run)) for run in runs]

    def join(self, layers: Sequence[int]) -> int:
        if len(layers) == 1:
            return layers[0]
        columns = tuple((layer, at) for layer in layers for at in range(self.width(layer)))
        return self.add("select", len(columns), columns)

    def _origin(self, width: int, layer: int | None = None, tensor: Tensor | None = None) -> int:
        last = self._origins[-1] if self._origins else _Origin(0, 0)
        self._origins.append(_Origin(last.first_column + last.width, width, layer, tensor))
        return len(self._origins) - 1

    def _place(self, tensor: Tensor) -> int:
        for place, known in enumerate(self.tensors):
            if known is tensor:
                return place
        require_floats(tensor, "a parameter or buffer")
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def _layer_of(self, origin: _Origin) -> int:
        if origin.layer is None:
            assert origin.tensor is not None
            if origin.width > _MOST_BROADCAST:
                raise refusal(
                    f"this computes with a tensor of {origin.width:,} elements that is not the "
                    f"weight of a layer, and {_MOST_BROADCAST:,} is the most"
                )
            origin.layer = self.add("broadcast", origin.width, self._place(origin.tensor))
        return origin.layer

    def _columns_of_a_row(self, labels: Tensor) -> np.ndarray[Any, Any]:
        if labels.numel() % self.rows:
            raise mixes_rows()
        # Two rows first, since an accidental broadcast may be too large to spell out.
        counts = [2, self.rows] if labels.shape[:1] == (self.rows,) and self.rows > 2 else [0]
        for count in counts:
            rows = (labels[:count] if count else labels).reshape(count or self.rows, -1).numpy()
            step = np.where(rows[0] >= _ROW, _ROW, 0)
            expected = rows[0] % _ROW + step * np.arange(1, len(rows) + 1)[:, None]
            if not np.array_equal(rows, expected):
                raise mixes_rows()
        columns: np.ndarray[Any, Any] = rows[0] % _ROW
        return columns

    def _origins_of(self, columns: np.ndarray[Any, Any]) -> list[_Origin]:
        firsts = [origin.first_column for origin in self._origins]
        return [self._origins[at] for at in np.searchsorted(firsts, columns, "right") - 1]

    def _whole_origin(self, columns: np.ndarray[Any, Any]) -> _Origin | None:
        for origin in self._origins_of(columns[:1]):
            if np.array_equal(columns, np.arange(origin.width) + origin.first_column):
                return origin
        return None

    def _select(self, columns: np.ndarray[Any, Any]) -> int:
        pairs = zip(self._origins_of(columns), columns.tolist(), strict=True)
        chosen = tuple((self._layer_of(origin), at - origin.first_column) for origin, at in pairs)
        return self.add("select", len(chosen), chosen)

"""Runs the graph in which the engine has recorded a model's encodings."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn

from sprat._errors import Error

if TYPE_CHECKING:
    from collections.abc import Callable

    from sprat._core import Constant, Node

_TYPES = {1: torch.float32, 7: torch.int64, 11: torch.float64}  # By ONNX's numbers.


def _is_real(value: Any) -> bool:
    """torch.result_type would say, but torch.compile cannot trace it."""
    return value.is_floating_point() if isinstance(value, Tensor) else isinstance(value, float)


# ONNX's operators, as src/store/onnx/tensor.h uses them. Attributes arrive as keywords.
_OPERATORS: dict[str, Callable[..., Any]] = {
    "Abs": operator.abs,
    "Add": operator.add,
    "And": operator.and_,
    "Cast": lambda x, to: x.to(_TYPES[to]),
    "Clip": torch.clamp,
    "Concat": lambda *blocks, axis: torch.cat(blocks, axis),
    "Div": lambda a, b: a / b if _is_real(a) or _is_real(b) else a // b,
    "Equal": operator.eq,
    "Gather": lambda x, indices, axis=0: x.index_select(1, indices) if axis else x.take(indices),
    "Identity": lambda x: x,
    "Less": operator.lt,
    "Mod": operator.mod,
    "Mul": operator.mul,
    "Not": operator.invert,
    "SearchSorted": lambda edges, x: torch.searchsorted(
        edges.view(x.shape[1], -1), x.detach().T.contiguous(), right=True
    ).T.contiguous(),
    "Sqrt": torch.sqrt,
    "Sub": operator.sub,
    "Where": torch.where,
}


class Encoding(nn.Module):
    """Gives a dense layer's inputs, or else the rows of the embeddings to sum and their shares.

    Its constants are not buffers, which `module.float()` would round: dates need all their digits.
    """

    def __init__(self, constants: list[Constant], nodes: list[Node], **widths: int) -> None:
        super().__init__()
        self._widths = widths
        self._nodes = nodes
        self._scalars = {name: values[0] for name, shape, values in constants if not shape}
        self._vectors = {
            name: torch.from_numpy(np.array(values)) for name, shape, values in constants if shape
        }
        self._last_use = {name: output for _, names, output, _ in nodes for name in names}
        self.is_dense = any(output == "inputs" for _, _, output, _ in nodes)

    def forward(
        self, numbers: Tensor | None, categories: Tensor | None, ngrams: Tensor | None = None
    ) -> Tensor | tuple[Tensor, Tensor]:
        return self.for_members(self.run(numbers, categories, ngrams))

    def for_members(self, results: dict[str, Tensor]) -> Tensor | tuple[Tensor, Tensor]:
        return results["inputs"] if self.is_dense else (results["rows"], results["shares"])

    def run(
        self, numbers: Tensor | None, categories: Tensor | None, ngrams: Tensor | None
    ) -> dict[str, Tensor]:
        """The graph's results by name. A regression's may include a `shift` and an `exposure`."""
        given = {"numbers": numbers, "categories": categories, "ngrams": ngrams}
        checked = {name: self._checked(name, given[name]) for name in given if self._widths[name]}
        device = next(iter(checked.values())).device
        values: dict[str, Any] = self._scalars | checked
        values |= {name: vector.to(device) for name, vector in self._vectors.items()}
        for operation, names, output, attributes in self._nodes:
            operands = (values[name] for name in names)
            values[output] = _OPERATORS[operation](*operands, **dict(attributes))
            for name in names:  # Each may be as large as the table.
                if self._last_use[name] == output:
                    values.pop(name, None)
        return values

    def _checked(self, name: str, given: Tensor | None) -> Tensor:
        width = self._widths[name]
        if not isinstance(given, Tensor | None):
            raise TypeError(
                f"`{name}` must be a tensor, not {type(given).__name__}. "
                "For a table, call module(*module.inputs(table))."
            )
        if given is None or given.dim() != 2 or given.shape[1] != width:
            found = "nothing" if given is None else f"the shape {tuple(given.shape)}"
            raise Error(
                f"`{name}` needs the shape (rows, {width}), and got {found}.",
                "module.inputs(table) makes them from the text."
                if name == "ngrams"
                else f"module.{name} lists its columns, and module.inputs(table) picks them.",
            )
        if name == "categories" and given.is_floating_point():
            raise Error("`categories` needs whole numbers: indices into each column's levels.")
        return given

"""A model as a PyTorch module. It is built from the model file, as docs/model-format.md has it."""

from __future__ import annotations

import json
import math
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn

from ._graph import Encoding

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import NDArray
    from typing_extensions import Unpack

    from sprat import _core
    from sprat._options import Options

_ACTIVATIONS: dict[str, type[nn.Module]] = {
    "sigmoid": nn.Sigmoid,
    "tanh": nn.Tanh,
    "relu": nn.ReLU,
    "silu": nn.SiLU,
    "gelu": nn.GELU,
    "selu": nn.SELU,
    "identity": nn.Identity,
}


def _unpack(file: bytes) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The description and the tensors of a file that the engine has just written."""
    start = 8 + int.from_bytes(file[:8], "little")
    header = json.loads(file[8:start])
    description = json.loads(header.pop("__metadata__")["model"])
    tensors = {}
    for name, entry in header.items():
        values = np.frombuffer(
            file, "<f4", math.prod(entry["shape"]), start + entry["data_offsets"][0]
        )
        tensors[name] = torch.from_numpy(values.astype(np.float32).reshape(entry["shape"]))
    return description, tensors


class EmbeddingBag(nn.Module):
    """A linear layer over one-hot and piecewise-linear inputs, given only those that are not 0."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.weight = nn.Parameter(weight.T.contiguous())
        self.bias = nn.Parameter(bias)

    def forward(self, terms: tuple[Tensor, Tensor]) -> Tensor:
        rows, shares = terms
        sums = nn.functional.embedding_bag(
            rows, self.weight, mode="sum", per_sample_weights=shares.to(self.weight.dtype)
        )
        return sums + self.bias


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    # On that device the usual random start draws nothing from the user's generator.
    layer = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    layer.weight, layer.bias = nn.Parameter(weight), nn.Parameter(bias)
    return layer


def _member(
    tensors: dict[str, Tensor], prefix: str, bag: dict[str, Any], is_dense: bool
) -> nn.Sequential:
    layers: list[nn.Module] = []
    for layer in range(0, 2 * len(bag["hidden"]) + 1, 2):
        make = _linear if layer > 0 or is_dense else EmbeddingBag
        layers.append(make(tensors[f"{prefix}.{layer}.weight"], tensors[f"{prefix}.{layer}.bias"]))
        layers.append(_ACTIVATIONS[bag["activation"]]())
    return nn.Sequential(*layers[:-1])


class TorchModel(nn.Module):
    """`module(numbers, categories, ngrams)` gives each row's probabilities, or its value.

    `module.inputs(table)` makes those arguments. A model that uses only numbers needs only them.

    Attributes:
        numbers: The names of the columns of `numbers`, which are floats. A date is seconds since
            1970, and NaN is missing.
        categories: The names and the levels of the columns of `categories`, which are indices into
            those levels. -1 is missing, and any index beyond the levels is an unseen category.
        texts: The names of the columns whose hashed n-grams are in `ngrams`.
        labels: The classes, in the order of the probabilities.
        members: An `nn.Sequential` for each member, bag after bag. They take what `encoding` gives.
    """

    def __init__(
        self,
        engine: _core.Model,
        labels: list[Any],
        read_inputs: Callable[..., dict[str, NDArray[Any]]],
    ) -> None:
        super().__init__()
        description, tensors = _unpack(engine.to_bytes())
        inputs = json.loads(engine.export_summary())
        levels = {column["name"]: column["levels"] for column in description["columns"]}
        self.numbers: list[str] = inputs["numbers"]
        self.categories: dict[str, list[str]] = {
            name: levels[name] for name in inputs["categories"]
        }
        self.texts: list[str] = inputs["texts"]
        self.labels = labels
        self.encoding = Encoding(
            *engine.encoding_graph(),
            numbers=len(self.numbers),
            categories=len(self.categories),
            ngrams=sum(text["slots"] for text in description.get("texts", [])),
        )
        self.members = nn.ModuleList()
        bags = description["bags"]
        self._logit_scales: list[float] = []
        self._shares: list[float] = []
        for index, bag in enumerate(bags):
            for member in range(bag["members"]):
                prefix = f"bag{index}.member{member}"
                self.members.append(_member(tensors, prefix, bag, self.encoding.is_dense))
                self._logit_scales.append(bag["sharpness"])
                self._shares.append(bag["weight"] / bag["members"])
        self._is_one_bag = len(bags) == 1
        self._read_inputs = read_inputs
        self._target = description["target"]
        self.eval()

    def inputs(self, data: Any, **options: Unpack[Options]) -> tuple[Tensor | None, ...]:
        """A path or a table, as the arguments of `forward`, on the module's device."""
        arrays = self._read_inputs("inputs", data, options, spelled=False)
        device = next(self.parameters()).device
        return tuple(
            torch.from_numpy(arrays[name]).to(device) if name in arrays else None
            for name in ("numbers", "categories", "ngrams")[
                : 3 if self.texts else 2 if self.categories else 1
            ]
        )

    def forward(
        self,
        numbers: Tensor | None = None,
        categories: Tensor | None = None,
        ngrams: Tensor | None = None,
    ) -> Tensor:
        results = self.encoding.run(numbers, categories, ngrams)
        encoded = self.encoding.for_members(results)
        dtype = next(self.parameters()).dtype
        if isinstance(encoded, Tensor):
            encoded = encoded.to(dtype)
        outputs = torch.stack([member(encoded) for member in self.members]).double()
        target = self._target
        if not self.labels:
            return self._value(outputs, results)
        logits = outputs.new_tensor(self._logit_scales).reshape(-1, 1, 1) * outputs
        if len(self.labels) == 2:
            pair = [torch.zeros_like(logits), logits]
            logits = torch.cat(pair if target["positive"] == 1 else pair[::-1], dim=2)
        return self._mean(logits.softmax(dim=2)).to(dtype)

    def _value(self, outputs: Tensor, results: dict[str, Tensor]) -> Tensor:
        centre, spread, bounds = (self._target[key] for key in ("centre", "spread", "bounds"))
        link = self._target.get("inverse_link")
        values: Tensor = centre + spread * self._mean(outputs.exp() if link else outputs)[:, 0]
        if bounds:
            values = values.clamp(*bounds)
        if "shift" in results:
            shift = results["shift"][:, 0]
            growth = shift.clamp(max=0).expm1() + shift.clamp(min=0)
            values = values + ((values - centre) * growth if link else spread * shift)
            values = values.clamp(
                0 if bounds[0] >= 0 else -math.inf, 0 if bounds[1] <= 0 else math.inf
            )
        return values * results["exposure"][:, 0] if "exposure" in results else values

    def _mean(self, results: Tensor) -> Tensor:
        if self._is_one_bag:
            return results.mean(dim=0)
        return (results.new_tensor(self._shares).reshape(-1, 1, 1) * results).sum(dim=0)

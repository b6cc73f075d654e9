"""The size and shape of a model, read from a loss's autograd graph.

Only shapes are read. Touching a saved tensor could run the script's hooks.
"""

from __future__ import annotations

import math
import re
from typing import Any

MOST_NODES = 20_000
VIEWS = {"Squeeze", "Unsqueeze", "View", "ReshapeAlias", "UnsafeView", "Select", "Alias"}
ACTIVATIONS = {"Sigmoid", "Tanh", "Relu", "Silu", "Gelu"}
# Each loss that `sprat train` has, and what must stand between it and the last layer.
LOSSES = {
    "BinaryCrossEntropy": ["Sigmoid"],
    "BinaryCrossEntropyWithLogits": [],
    "NllLoss": ["LogSoftmax"],
    "MseLoss": [],
}
# In a graph of only these, the linear layers are nearly all of the arithmetic.
DENSE = {"Addmm", "T", "AccumulateGrad", "LogSoftmax", "Add", "Mul", *VIEWS, *ACTIVATIONS, *LOSSES}


def kind(node: Any) -> str:
    return re.sub(r"Backward\d*$", "", type(node).__name__)


def inputs(node: Any) -> list[Any]:
    return [source for source, _ in node.next_functions if source is not None]


def shape(node: Any) -> list[int]:
    """Of what it gave in the forward pass. torch 2.1 tells only of weights and linear layers."""
    try:
        if kind(node) == "AccumulateGrad":
            return list(node.variable.shape)
        if kind(node) == "Addmm" and not hasattr(node, "_input_metadata"):
            return [int(node._saved_mat1_sym_sizes[0]), int(node._saved_mat2_sym_sizes[1])]
        return [int(size) for size in node._input_metadata[0].shape]
    except (AttributeError, IndexError, RuntimeError, TypeError):
        return []


def products(node: Any) -> int:
    """Multiplications in the forward pass."""
    name, result = kind(node), shape(node)
    size = math.prod(result)
    sources = [None if source is None else shape(source) for source, _ in node.next_functions]
    if name in ("Addmm", "Mm", "Bmm", "Baddbmm"):
        left, right = sources[-2:]
        if name == "Addmm" and size and not (left or right):
            left = list(node._saved_mat1_sym_sizes)
        return size * (right[-2] if right else left[-1] if left else 1)
    if "Convolution" in name and len(sources) > 1 and sources[1]:
        return size * math.prod(sources[1][1:])
    if "Attention" in name and len(result) > 1:
        return 2 * size * result[-2]
    if "Rnn" in name or "Lstm" in name:
        matrices = [each for each in sources[1:] if each and len(each) == 2]
        return math.prod(result[:-1]) * sum(map(math.prod, matrices))
    return 0 if name in VIEWS or name in ("T", "AccumulateGrad") else size


def is_opaque(node: Any) -> bool:
    """Whether it stands for a whole graph, as a model on sprat's engine does."""
    maker = getattr(node, "_forward_cls", type(node)).__module__
    return "Compiled" in kind(node) or "Checkpoint" in kind(node) or maker.startswith("sprat.")


def nodes_under(root: Any) -> list[Any]:
    """At most MOST_NODES."""
    seen, pending = {root}, [root]
    while pending and len(seen) < MOST_NODES:
        fresh = set(inputs(pending.pop())) - seen
        seen |= fresh
        pending += fresh
    return list(seen)


def weights_among(nodes: list[Any]) -> list[Any]:
    return [node.variable for node in nodes if kind(node) == "AccumulateGrad"]


def largest_dense_embedding(nodes: list[Any]) -> dict[str, float]:
    """Empty if there is none."""
    found = [(0, 0, 0)]
    for node in nodes:
        if kind(node) == "Embedding" and not getattr(node, "_saved_sparse", True):
            table = next((shape(each) for each in inputs(node)), [])
            if table and shape(node):
                found.append((math.prod(table), table[0], math.prod(shape(node)[:-1])))
    keys = "embedding_weights", "embedding_rows", "embedding_lookups"
    return dict(zip(keys, max(found))) if len(found) > 1 else {}


def measure(seen: list[Any]) -> dict[str, Any]:
    total = sum(map(products, seen))
    variables = weights_among(seen)
    weights = sum(math.prod(each.shape) for each in variables)
    device = min((each.device for each in variables), key=lambda d: d.type == "cpu", default=None)
    is_dense = total > 0 and all(kind(node) in DENSE for node in seen)
    sized = (hasattr(seen[0], "_input_metadata") or is_dense) and len(seen) < MOST_NODES
    opaque = any(map(is_opaque, seen))
    return {
        "device": device,
        "weights": weights,
        "nodes": len(seen),
        # A product and a sum, once forward and twice backward, and the update. 0 is unknown.
        "operations": 6 * total + 2 * weights if sized and not opaque else 0,
    }


def plain_network(root: Any) -> dict[str, Any]:
    """The layers, if the graph is one chain of linear layers with one activation. Else empty."""
    chain: list[str] = []
    layers: list[list[int]] = []
    node, rows = root, 0
    while True:
        name, sources = kind(node), inputs(node)
        if name == "Addmm":
            parts = [part for part, _ in node.next_functions]
            bias, weight = parts[0], parts[2]
            if kind(bias) != "AccumulateGrad" or kind(weight) != "T":
                return {}
            if kind(inputs(weight)[0]) != "AccumulateGrad":
                return {}
            layers.insert(0, shape(inputs(weight)[0]))
            rows = (shape(node) or [0])[0]
            sources = [part for part in parts[1:2] if part is not None]
        if name not in VIEWS:
            chain.append(name)
        if len(sources) != 1 or len(chain) > 100:
            break
        node = sources[0]

    if sources or chain[0:1] not in ([loss] for loss in LOSSES):
        return {}
    head = 1 + len(LOSSES[chain[0]])
    body = chain[head:]
    activations = set(body[1::2]) or {"Relu"}
    if chain[1:head] != LOSSES[chain[0]] or set(body[::2]) != {"Addmm"} or len(body) % 2 == 0:
        return {}
    if len(activations) > 1 or not activations <= ACTIVATIONS:
        return {}
    if chain[0] != "NllLoss" and layers[-1][0] != 1:
        return {}
    return {
        "widths": [layers[0][1], *(layer[0] for layer in layers)],
        "activation": activations.pop().lower(),
        "regression": chain[0] == "MseLoss",
        "batch_size": rows,
    }

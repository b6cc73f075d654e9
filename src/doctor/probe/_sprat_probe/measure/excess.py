"""Parts of a loss's graph that need no gradient: earlier steps', and weights that nothing updates.

The line of each is kept as a setting's is.
"""

from __future__ import annotations

import bisect
import collections
import weakref
from typing import Any, Callable

from ..core import script, source
from . import graph, settings

optimizers: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
# Autograd's next number for a node, at each of the latest steps that were looked at.
marks: collections.deque[int] = collections.deque(maxlen=32)
idle: list[weakref.ref[Any]] = []  # Until the backward pass shows whether they get gradients.


def look_for_earlier_steps(nodes: list[Any], path_of: Callable[[Any], source.Path]) -> None:
    """Several losses may share one old part, so it counts the steps that left some."""
    starts = list(marks)
    steps = len({bisect.bisect_right(starts, node._sequence_nr()) for node in nodes})
    if steps < 4:
        return
    script.current.extra["graph_steps"] = max(steps, script.current.extra.get("graph_steps", 0))
    for node in nodes:
        path = path_of(node)
        if path and any(each._sequence_nr() < starts[-1] for each in graph.inputs(node)):
            settings.setters["carried_graph"] = path[-1]


def look_for_idle_weights(nodes: list[Any], path_of: Callable[[Any], source.Path]) -> None:
    """The line is the outermost that leads to such weights, and to no others."""
    groups = [group for each in optimizers.values() for group in getattr(each, "param_groups", ())]
    held = {id(weight) for group in groups for weight in group["params"]}

    def is_idle(weight: Any) -> bool:
        return isinstance(weight, script.torch.nn.Parameter) and id(weight) not in held

    weights = graph.weights_among(nodes)
    if held.isdisjoint(map(id, weights)):  # An optimiser may hold copies of them all.
        return
    idle.extend(weakref.ref(each) for each in weights if is_idle(each))
    sizes: collections.Counter[source.Path] = collections.Counter()
    training: set[source.Path] = set()
    for node in nodes:
        path = path_of(node)
        for weight in graph.weights_among(graph.inputs(node)):
            if id(weight) in held:
                training.update(path[: depth + 1] for depth in range(len(path)))
            elif is_idle(weight) and path:
                sizes[path] += weight.numel()
    for path, _ in sizes.most_common(1):
        apart = (site for depth, site in enumerate(path) if path[: depth + 1] not in training)
        settings.setters["unused_gradients"] = next(apart, path[-1])


def count_idle_gradients() -> None:
    if idle:
        weights = (reference() for reference in idle)
        script.current.extra["idle_weights"] = sum(
            each.numel() for each in weights if each is not None and each.grad is not None
        )
        idle.clear()

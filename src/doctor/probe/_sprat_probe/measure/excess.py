"""Parts of a loss's graph that need no gradient: earlier steps', and weights that nothing updates.

Each traced step is compared with the one before. The line of each part is kept as a setting's is.
"""

from __future__ import annotations

import collections
import weakref
from typing import Any, Callable

from ..core import script, source
from . import graph, settings, weights

Maker = Callable[[Any], source.Path]  # The lines that made a node, if that was in this step.

optimizers: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
samples: dict[int, list[float]] = {}  # Of each weight's values, by its id. They stay here.
idle: list[weakref.ref[Any]] = []  # Until the backward pass shows whether they get gradients.


def changes(variables: list[Any]) -> dict[int, bool]:
    """For each that the last traced step also had, by its id, whether its values have changed."""
    global samples
    before = samples
    readable = filter(weights.is_readable, variables)
    samples = {id(each): weights.sample_of(each, 64).tolist() for each in readable}
    return {key: values != before[key] for key, values in samples.items() if key in before}


def look_for_earlier_steps(nodes: list[Any], maker_of: Maker, has_updated: bool) -> None:
    """Several losses may share a part before one update, and all steps one that does not grow."""
    inner = [node for node in nodes if graph.kind(node) != "AccumulateGrad"]
    now = script.current.steps, len(nodes)
    step, size = min((node.metadata.setdefault("sprat", now) for node in inner), default=now)
    if not has_updated or len(nodes) < 2 * size:
        return
    extra = script.current.extra
    extra["graph_steps"] = max(now[0] - step + 1, extra.get("graph_steps", 0))
    old = {node for node in inner if not maker_of(node)}
    for node in inner:
        if node not in old and not old.isdisjoint(graph.inputs(node)):
            settings.setters["carried_graph"] = maker_of(node)[-1]


def look_for_idle_weights(nodes: list[Any], maker_of: Maker, changed: dict[int, bool]) -> None:
    """The line is the outermost that leads to such weights, and to no others."""
    groups = [group for each in optimizers.values() for group in getattr(each, "param_groups", ())]
    held = {id(weight) for group in groups for weight in group["params"]}
    if not any(changed.get(key) for key in held):
        return
    still = {key for key, has_changed in changed.items() if not has_changed} - held
    idle.extend(weakref.ref(each) for each in graph.weights_among(nodes) if id(each) in still)
    sizes: collections.Counter[source.Path] = collections.Counter()
    training: set[source.Path] = set()
    for node in nodes:
        path = maker_of(node)
        for weight in graph.weights_among(graph.inputs(node)):
            if id(weight) not in still:
                training.update(path[: depth + 1] for depth in range(len(path)))
            elif path:
                sizes[path] += weight.numel()
    for path, _ in sizes.most_common(1):
        apart = (site for depth, site in enumerate(path) if path[: depth + 1] not in training)
        settings.setters["unused_gradients"] = next(apart, path[-1])


def look(nodes: list[Any], maker_of: Maker) -> None:
    changed = changes(graph.weights_among(nodes))
    look_for_earlier_steps(nodes, maker_of, any(changed.values()))
    look_for_idle_weights(nodes, maker_of, changed)


def count_idle_gradients() -> None:
    if idle:
        variables = (reference() for reference in idle)
        script.current.extra["idle_weights"] = sum(
            each.numel() for each in variables if each is not None and each.grad is not None
        )
        idle.clear()

"""--apply: counts the passes that sprat's engine makes, since it may leave any to PyTorch."""

from __future__ import annotations

from typing import Any

from ..core import channel, script
from ..measure import accelerating


@channel.guarded
def note_pass(node: Any, _result: Any) -> None:
    if node.parameters:  # It has none under no_grad.
        accelerating.count_pass(node._call.model)


def install(nodes: Any) -> None:
    if script.MODE == "apply":
        channel.wrap(nodes.Node, "run", after=note_pass)

"""A forward pass's activations, which its autograd node keeps as `made` until backward."""

from typing import Any

import torch

from sprat import _core

# Where torch cannot say, they are kept until the graph is dropped.
keeps_graph = getattr(torch._C._autograd, "_get_current_graph_task_keep_graph", lambda: True)


def pass_of(context: Any) -> _core.Pass:
    made: _core.Pass | None = context.made
    if made is None:
        raise RuntimeError(
            "Trying to backward through the graph a second time, after its activations were "
            "freed. Pass retain_graph=True to the first backward()."
        )
    return made

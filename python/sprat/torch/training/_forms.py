"""The batches that the extension's `BatchForm` can read by itself."""

import torch
from torch import Tensor

from sprat.torch.capture import Tree, flatten, sources_of


def has_simple_form(tree: Tree, tensors: list[Tensor]) -> bool:
    """Whether the arguments are all positional tensors, of float32 or int64, in whole rows."""
    if tree != flatten((tuple(tensors), {}), []) or not all(map(Tensor.numel, tensors)):
        return False
    return all(
        one.is_contiguous() if one.dtype is torch.int64 else not sources_of([one])[1]
        for one in tensors
    )

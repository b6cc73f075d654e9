"""Counts steps, which are calls of `backward`."""

from typing import Any

from ..core import patches
from ..measure import stepping


def install(torch: Any) -> None:
    patches.replace(torch.autograd, "backward", stepping.counted(torch.autograd.backward))
    patches.wrap(torch.optim.Optimizer, "__init__", after=stepping.note_optimizer)

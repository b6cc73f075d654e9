"""Counts steps, which are calls of `backward`."""

from typing import Any

from ..core import channel
from ..measure import stepping


def install(torch: Any) -> None:
    torch.autograd.backward = stepping.counted(torch.autograd.backward)
    channel.wrap(torch.optim.Optimizer, "__init__", after=stepping.note_optimizer)

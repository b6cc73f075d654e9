"""Dropout in PyTorch, with the engine's masks or with none."""

from collections.abc import Iterator
from typing import Any

from torch import Tensor
from torch.overrides import TorchFunctionMode


def _settings(
    input: Tensor, p: float, training: bool = True, inplace: bool = False, train: bool = True
) -> tuple[Tensor, bool, bool]:
    """The input, whether there is anything to draw, and whether that is done in place."""
    return input, 0 < p < 1 and training and train, inplace


class GivenDropout(TorchFunctionMode):
    """Each mask in turn multiplies a dropout's input. With None, all is kept."""

    def __init__(self, masks: Iterator[Tensor] | None) -> None:
        super().__init__()
        self._masks = masks

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func.__name__ in ("dropout", "dropout_"):
            tensor, draws, in_place = _settings(*args, **kwargs)
            if draws:
                mask = 1.0 if self._masks is None else next(self._masks).view(tensor.shape)
                return tensor.mul_(mask) if in_place or func.__name__[-1] == "_" else tensor * mask
        return func(*args, **kwargs)

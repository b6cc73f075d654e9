"""`loss.backward()` without autograd's engine, which costs several times a small model's step.

The model's output, and a loss made from it, are for a moment of a subclass that sees what is done
to them. If that was only torch's own loss, the graph is a short chain, and its nodes are called one
after another. Anything else makes them plain tensors again, and the graph is whole either way.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from ._loss import SpratLoss

_LOSSES = {
    *(F.binary_cross_entropy, F.binary_cross_entropy_with_logits, F.cross_entropy, F.nll_loss),
    *(F.mse_loss, F.l1_loss, F.smooth_l1_loss, F.huber_loss),
}
# Each has one input that needs a gradient, and gives it in that input's shape.
_FOLLOWED = {
    *(F.log_softmax, F.softmax, *_LOSSES),
    *(Tensor.view, Tensor.reshape, Tensor.float, Tensor.cpu),
    *(
        getattr(owner, name)
        for owner in (torch, Tensor)
        for name in ("squeeze", "unsqueeze", "flatten", "sigmoid", "sqrt", "mean", "sum")
    ),
}
# These only look.
_HARMLESS = {
    *(Tensor.detach, Tensor.size, Tensor.dim, Tensor.numel, Tensor.__len__, Tensor.__float__),
    *(Tensor.argmax, torch.argmax, Tensor.gt, Tensor.ge, Tensor.__gt__, Tensor.__ge__),
    *(getattr(Tensor, name).__get__ for name in ("data", "shape", "dtype", "device", "ndim")),
}
_ONE = torch.ones((), dtype=torch.float32, device="cpu")
_LOSS_NODE: Any = SpratLoss._backward_cls
_unwatched = torch._C.DisableTorchFunctionSubclass


# The model's own node. It has `is_watched`, and its `Node` as `runner`.
Origin = Any


def watch(tensor: Tensor, origin: Origin) -> None:
    tensor.__class__ = Watched
    vars(tensor)["_origin"] = origin


def _release(value: Any) -> None:
    if type(value) is Watched:
        value.__class__ = Tensor  # type: ignore[assignment]
        vars(value).pop("_origin").is_watched = False
    elif isinstance(value, tuple | list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            _release(part)


class Watched(Tensor):
    _origin: Origin

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        first = args[0] if args else None
        is_followed = func in _FOLLOWED
        is_alone = {cls, Tensor}.issuperset(types)  # No other subclass wants a say.
        if type(first) is cls and is_alone and (is_followed or func in _HARMLESS):
            origin = first._origin
            if origin.is_watched:
                with _unwatched():
                    result = None
                    if func in _LOSSES and len(args) == 2 and torch.is_grad_enabled():
                        result = origin.runner.losses.run(func, args, kwargs)
                    if result is None:
                        result = func(*args, **kwargs)
                if is_followed and type(result) is Tensor and result.requires_grad:
                    watch(result, origin)
                return result
        _release((args, kwargs))
        if not is_alone:
            return func(*args, **kwargs)
        with _unwatched():
            return func(*args, **kwargs)

    def item(self) -> Any:
        with _unwatched():
            return Tensor.item(self)

    def backward(self, *args: Any, **kwargs: Any) -> None:
        origin = self._origin
        is_simple = origin.is_watched and not args and not kwargs
        _release(self)
        if not (is_simple and self.ndim == 0 and _walk(self.grad_fn, origin)):
            self.backward(*args, **kwargs)


def _walk(node: Any, origin: Origin) -> bool:
    """Calling a node changes nothing, so autograd can always start afresh."""
    was_enabled = torch.is_grad_enabled()
    torch._C._set_grad_enabled(False)
    try:
        gradient = _ONE
        loss: Any = None
        while node is not origin:
            if node is None or not (functions := node.next_functions):
                return False
            (following, _), *others = functions
            if type(node) is _LOSS_NODE:
                gradient, loss, node = node.runner.gradient(node, gradient), node, following
                continue
            for other, _ in others:
                if other is not None:
                    return False
            try:
                gradient = node(gradient)
            except (RuntimeError, TypeError):
                return False
            gradient, node = gradient[0] if others else gradient, following
        if not origin.runner.accumulate(origin, gradient):
            return False
        if loss is not None:
            loss.made = None
        return True
    finally:
        torch._C._set_grad_enabled(was_enabled)

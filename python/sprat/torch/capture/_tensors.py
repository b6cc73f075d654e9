"""Real tensors: finding them among arguments, and handing their memory to the engine."""

import contextlib
import inspect
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from sprat import _core

from ._refusal import refusal

# Nested containers without their tensors. It can be hashed, unless another of their items cannot.
Tree = Any
_TENSOR = None
_PLAIN = (Tensor, nn.Parameter)


def flatten(value: Any, tensors: list[Any], leaf: Any = Tensor) -> Tree:
    """Appends each `leaf` within `value` to `tensors`."""
    if isinstance(value, leaf):
        tensors.append(value)
        return _TENSOR
    kind = type(value)
    if kind is tuple or kind is list or (isinstance(value, tuple) and hasattr(kind, "_make")):
        return kind, *[flatten(part, tensors, leaf) for part in value]
    if kind is dict or kind is OrderedDict:
        return kind, *[(key, flatten(part, tensors, leaf)) for key, part in value.items()]
    return object, value, kind


def unflatten(tree: Tree, tensors: Iterator[Any]) -> Any:
    if tree is _TENSOR:
        return next(tensors)
    kind, *parts = tree
    if kind is object:
        return parts[0]
    if kind is dict or kind is OrderedDict:
        return kind({key: unflatten(part, tensors) for key, part in parts})
    return getattr(kind, "_make", kind)([unflatten(part, tensors) for part in parts])


def constants_of(tree: Tree) -> Iterator[Any]:
    """All in it that is neither a tensor nor a container."""
    kind, *parts = tree or (tuple,)
    if kind is object:
        yield parts[0]
    else:
        for part in parts:
            yield from constants_of(part[1] if issubclass(kind, dict) else part)


class Call(NamedTuple):
    """What is to be captured: a model's forward pass, and its loss unless that is None."""

    model: nn.Module
    criterion: Callable[..., Any] | None = None
    differentiates_inputs: bool = False  # Those that need a gradient, which are otherwise refused.

    def __call__(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """In PyTorch itself. With a criterion, the last argument is the targets."""
        forward: Any = self.model._call_impl
        if self.criterion is None:
            return forward(*args, **kwargs)
        *inputs, targets = args
        if len(inputs) > 1 and self._takes_one_argument():
            inputs = [tuple(inputs)]
        return self.criterion(forward(*inputs, **kwargs), targets)

    def _takes_one_argument(self) -> bool:
        kinds = [one.kind for one in inspect.signature(self.model.forward).parameters.values()]
        return kinds == [inspect.Parameter.POSITIONAL_OR_KEYWORD]


def is_plain(tensor: Tensor) -> bool:
    """Whether its elements are just what lies at its address."""
    return (
        type(tensor) in _PLAIN
        and tensor.is_cpu
        and tensor.layout is torch.strided
        and not (tensor.is_nested or tensor.is_quantized or tensor.is_complex() or tensor.is_neg())
    )


def require_plain(tensor: Tensor, what: str) -> None:
    if not tensor.is_cpu:
        raise refusal(
            f"{what} is on {tensor.device}. Keep the model and its data on the CPU: "
            "fit(device=...) takes them to a GPU itself"
        )
    if not is_plain(tensor):
        raise refusal(f"{what} is not an ordinary dense tensor")


def require_floats(tensor: Tensor, what: str) -> None:
    """For a tensor on whose own memory the engine works."""
    require_plain(tensor, what)
    if tensor.dtype is not torch.float32:
        raise refusal(f"{what} is {tensor.dtype}, and the engine computes in torch.float32")
    if not tensor.is_contiguous():
        raise refusal(f"{what} is not contiguous in memory")


def watch_tensor(guard: _core.Guard, tensor: Tensor) -> Tensor:
    """Guards where it lies. While the result lives, no other tensor can take that place."""
    guard.call(tensor.data_ptr)
    guard.call(tensor.numel)
    if tensor.ndim > 1:
        guard.call(tensor.is_contiguous)
    return tensor.detach()


@contextlib.contextmanager
def restoring(tensors: Sequence[Tensor]) -> Iterator[None]:
    """Puts their values back afterwards, unseen by autograd."""
    before = [tensor.clone() for tensor in tensors]
    try:
        yield
    finally:
        for tensor, values in zip(tensors, before, strict=True):
            tensor.data.copy_(values)


def sources_of(tensors: Sequence[Tensor]) -> tuple[list[tuple[int, int]], list[Tensor]]:
    """Each as rows of floats for the engine, and the copies that must live while it reads them."""
    places, copies = [], []
    for tensor in tensors:
        if tensor.dtype is not torch.float32 or not _has_whole_rows(tensor):
            tensor = tensor.float().contiguous()
            copies.append(tensor)
        if tensor.numel():
            places.append((tensor.data_ptr(), tensor.stride()[0]))
    return places, copies


def _has_whole_rows(tensor: Tensor) -> bool:
    return tensor.is_contiguous() or (tensor.ndim <= 2 and tensor.stride()[1:] in ((), (1,)))


def _version_counter() -> Callable[[Sequence[Tensor]], None]:
    increment: Any = torch._C._increment_version
    try:
        increment(())
    except RuntimeError:  # An older torch takes one at a time.

        def increment_each(tensors: Sequence[Tensor]) -> None:
            for tensor in tensors:
                increment(tensor)

        return increment_each
    return increment  # type: ignore[no-any-return]


# Tells autograd that tensors have changed, so that it refuses a backward pass that needs them.
mark_written = _version_counter()

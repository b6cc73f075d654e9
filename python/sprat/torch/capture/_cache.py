"""The programs of one model: one for each shape of batch and each state of the model."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor

from sprat import _core

from ._assumptions import Assumptions
from ._program import Program, capture
from ._refusal import Unsupported, refusal
from ._tensors import Call, Tree

Ready = TypeVar("Ready")

_MOST_SHAPES = 64
_MOST_STATES = 4
# A trace takes as long as some tens of PyTorch's steps. They are rationed, so that a model which
# never stays the same ends up no slower than it was.
_FIRST_TRACES = 48
_CALLS_FOR_A_TRACE = 100


class ProgramCache(Generic[Ready]):
    """`open_device` gives the device to check a program on, and adds to the program's guard."""

    def __init__(
        self,
        call: Call,
        open_device: Callable[[_core.Guard], _core.Device],
        prepare: Callable[[Program, _core.Device], Ready],
    ) -> None:
        if not isinstance(call.model, torch.nn.Module):
            raise TypeError(f"the model must be an nn.Module, not {type(call.model).__name__}")
        self.call = call
        self._open_device = open_device
        self._prepare = prepare
        self._known: dict[Any, list[tuple[Callable[[], bool], Ready | Unsupported]]] = {}
        self.calls = 0  # A caller adds those that it has served without asking.
        self._traces = 0

    def find(self, tree: Tree, tensors: Sequence[Tensor]) -> Ready | None:
        """None if there is no program, and there have been too many traces of late."""
        self.calls += 1
        try:
            key = (
                tree,
                torch.is_grad_enabled(),
                *[
                    (type(one), one.shape, one.dtype, one.is_cpu, one.requires_grad, one.layout)
                    for one in tensors
                ],
            )
            states = self._known.get(key, [])
        except (TypeError, RuntimeError):
            raise refusal("an argument is neither an ordinary tensor nor a constant") from None
        for holds, ready in states:
            if holds():
                if isinstance(ready, Unsupported):
                    raise Unsupported(*ready.args)
                return ready
        if self._traces >= _FIRST_TRACES + self.calls // _CALLS_FOR_A_TRACE:
            return None

        self._traces += 1
        if len(self._known) >= _MOST_SHAPES:
            del self._known[next(iter(self._known))]
        assumed = Assumptions(self.call, tree)
        self._known[key] = states = states[: _MOST_STATES - 1]
        device = self._open_device(assumed.guard)
        try:
            ready = self._prepare(capture(self.call, assumed, tree, tensors, device), device)
        except Unsupported as error:
            if not error._of_one_batch:
                for tensor in self.call.model.parameters():
                    assumed.guard.attribute(tensor, "dtype")
                    assumed.guard.attribute(tensor, "is_cpu")
                    assumed.guard.call(tensor.is_contiguous)
                assumed.guard.call(torch._C._len_torch_function_stack)
                states.insert(0, (assumed.guard.holds, Unsupported(*error.args)))
            raise
        states.insert(0, (assumed.guard.holds, ready))
        return ready

    def clear(self) -> None:
        self._known.clear()

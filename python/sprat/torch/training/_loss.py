"""One of torch's own losses as one node of its autograd graph, for `accelerate`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from sprat import _core
from sprat.torch.capture import Call, Program, ProgramCache, Unsupported, flatten

from ._devices import watch_device
from ._forms import has_simple_form
from ._passes import keeps_graph, pass_of

_MOST_LOSSES = 8


class Loss:
    """A loss function with its settings, for an output and a target of one form."""

    def __init__(self, call: Call, program: Program, device: _core.Device) -> None:
        self.criterion: Any = call.criterion
        self.program = program
        self.executor = _core.Executor(device, program.graph(program.trainable))
        self.variables = program.variables()

    def gradient(self, context: Any, entering: Tensor) -> Tensor:
        output, _ = context.saved_tensors
        made = pass_of(context)
        with torch._C.DisableTorchFunctionSubclass():
            gradient = torch.empty_like(output, memory_format=torch.contiguous_format)
        made.backward(self.variables, [entering.data_ptr()], [], [gradient.data_ptr(), 0])
        return gradient


class SpratLoss(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, output: Tensor, target: Tensor, made: Any) -> Tensor:
        context.runner, context.made, result = made
        context.save_for_backward(output, target)
        return result  # type: ignore[no-any-return]

    @staticmethod
    def backward(context: Any, entering: Tensor) -> tuple[Tensor, None, None]:
        if not torch.is_grad_enabled():
            gradient = context.runner.gradient(context, entering)
            if not keeps_graph():
                context.made = None
            return gradient, None, None
        output, target = context.saved_tensors
        loss = context.runner.criterion(output, target)
        return torch.autograd.grad(loss, output, entering, create_graph=True)[0], None, None


class Losses:
    """Those that a model's output has been given to."""

    def __init__(self) -> None:
        self._known: dict[Any, list[tuple[Callable[..., Any], Loss | None]]] = {}
        self._settings: list[Any] = []  # While they live, their ids are theirs.
        self._always = _core.Guard()
        self._scalar = torch.empty((), dtype=torch.float32)

    def run(self, function: Any, pair: tuple[Tensor, Tensor], settings: dict[str, Any]) -> Any:
        """None if it is for PyTorch to do."""
        key = function, *settings, *map(id, settings.values())
        for places_of, loss in self._known.get(key, ()):
            places = places_of(pair, self._always if loss is None else loss.program.guard)
            if places is None:
                continue
            if loss is None:
                return None
            result = torch.empty_like(self._scalar)
            rows = loss.program.rows
            made = loss.executor.forward(loss.variables, places, rows, 0, [result.data_ptr()])
            return made and SpratLoss.apply(*pair, (loss, made, result))
        if len(self._settings) < _MOST_LOSSES:
            self._settings.append(settings)
            self._learn(key, partial(function, **settings), pair)
        return None

    def _learn(self, key: Any, criterion: Any, pair: tuple[Tensor, Tensor]) -> None:
        if type(pair[1]) is not Tensor or pair[1].requires_grad or pair[0].ndim * pair[1].ndim == 0:
            return
        tensors = [pair[0].detach(), pair[1]]
        tree = flatten((tuple(tensors), {}), [])
        if not (pair[1].is_cpu and has_simple_form(tree, tensors)):
            return
        tensors[0].requires_grad_()
        call = Call(nn.Identity(), criterion, differentiates_inputs=True)
        losses = ProgramCache(call, watch_device, partial(Loss, call))
        try:
            loss = losses.find(tree, tensors)
        except Unsupported:
            loss = None
        if loss is not None and loss.program.parameters:
            loss = None
        self._known.setdefault(key, []).append((_core.BatchForm(list(pair)).places, loss))

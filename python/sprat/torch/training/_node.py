"""A model as one node of torch's autograd graph."""

from typing import Any

import torch
from torch import Tensor

from sprat import _core
from sprat.torch.capture import (
    Call,
    GivenDropout,
    Program,
    draw_seed,
    flatten,
    refusal,
    restoring,
    unflatten,
)

from ._loss import Losses
from ._passes import keeps_graph, pass_of
from ._watched import watch

Arguments = tuple[tuple[Any, ...], dict[str, Any]]

_address = Tensor.data_ptr


def _is_distributed() -> bool:
    return torch.distributed.is_available() and torch.distributed.is_initialized()


class Fault(Exception):
    """An index is out of range. PyTorch is to say so."""


class Node:
    def __init__(
        self, call: Call, precision: _core.Precision, program: Program, device: _core.Device
    ) -> None:
        self.losses = Losses()
        self.program = program
        self._call = call
        self._device = device
        if not any(program.trainable):  # As under no_grad: a prediction is never rounded.
            precision = _core.Precision.float32
        graph = program.graph(program.trainable, precision=precision)
        self._executor = _core.Executor(device, graph)
        self._variables = self.program.variables()
        self._templates = [torch.empty(shape, dtype=torch.float32) for shape in program.shapes]
        self._places = [at for at, trainable in enumerate(program.trainable) if trainable]
        self.parameters = [program.tensors[at] for at in self._places]

        # What may happen between a forward pass and its backward pass.
        located, unhooked = _core.Guard(), _core.Guard()
        for tensor in program.tensors:
            located.call(tensor.data_ptr)
        for tensor in self.parameters:
            unhooked.attribute(tensor, "requires_grad")
        unhooked.call(torch.is_anomaly_enabled)
        program.watch_for_hooks(unhooked)
        self._is_located, self._is_unhooked = located.holds, unhooked.holds

        self.constant_outputs = [at for at, row in enumerate(program.reaches) if not any(row)]
        # A backward pass reads these again, so autograd is to refuse one after they have changed.
        self.saved = [
            program.tensors[fields[1]]
            for kind, _, *fields in program.layers
            if kind in ("linear", "batch_norm", "layer_norm")
            and fields[1] is not None
            and graph.needs_gradient(fields[0])
        ]

    def run(self, arguments: Arguments, places: list[tuple[int, int]]) -> Any:
        """The model's result. The program's guard must hold. Raises `Fault`."""
        seed = draw_seed() if self.program.uses_dropout else 0
        if not self.parameters:
            outputs = self.forward(places, seed)[1]
        else:
            outputs = SpratModel.apply(self, (arguments, seed), places, *self.parameters)
            if len(outputs) == 1:
                watch(outputs[0], outputs[0].grad_fn)
        tree = self.program.tree
        return outputs[0] if tree is None else unflatten(tree, iter(outputs))

    def forward(
        self, places: list[tuple[int, int]], seed: int
    ) -> tuple[_core.Pass, tuple[Tensor, ...]]:
        program = self.program
        outputs = tuple(map(torch.empty_like, self._templates))
        addresses = list(map(_address, outputs))
        made = self._executor.forward(self._variables, places, program.rows, seed, addresses)
        if made is None:
            raise Fault
        if program.counters:
            program.count(1)
        return made, outputs

    def gradients(self, made: _core.Pass, entering: list[int]) -> list[Tensor]:
        """`entering` has the address of each output's gradient, or 0."""
        variables = self._variables if self._is_located() else self.program.variables()
        gradients = list(map(torch.empty_like, self.parameters))
        made.backward(variables, entering, list(map(_address, gradients)), [])
        return gradients

    def backward(self, made: _core.Pass, entering: tuple[Tensor | None, ...]) -> list[Any]:
        kept = [None if one is None else one.resolve_neg().contiguous() for one in entering]
        gradients = self.gradients(made, [0 if one is None else one.data_ptr() for one in kept])
        if all(one is not None for one in entering):
            return gradients
        # An optimiser skips a parameter that has no gradient, but not one whose gradient is 0.
        used = [
            row for row, one in zip(self.program.reaches, entering, strict=True) if one is not None
        ]
        pairs = zip(self._places, gradients, strict=True)
        return [gradient if any(row[place] for row in used) else None for place, gradient in pairs]

    def accumulate(self, context: Any, entering: Tensor) -> bool:
        """Does all that autograd would from this node on. False, with nothing done, if it may do
        more: a parameter may have got a hook, and DistributedDataParallel's cannot be seen."""
        made = context.made
        if made is None or not self._is_unhooked() or _is_distributed():
            return False
        if entering.shape != self.program.shapes[0] or entering.dtype is not torch.float32:
            return False
        context.saved_tensors  # noqa: B018 (It raises if one has changed.)
        entering = entering.contiguous()
        gradients = self.gradients(made, [entering.data_ptr()])
        context.given = context.made = None
        for parameter, new in zip(self.parameters, gradients, strict=True):
            old = parameter.grad
            if old is None or old.is_sparse:
                parameter.grad = new if old is None else new.add_(old)
            else:
                old.add_(new)
        return True

    def backward_in_torch(
        self, arguments: Arguments, seed: int, entering: tuple[Tensor | None, ...]
    ) -> Any:
        """For gradients that are to be differentiated in turn."""
        if not self.program.guard.holds():
            raise refusal("create_graph=True is not covered once the model has changed")
        results: list[Tensor] = []
        masks = self.program.masks(seed, self._device)
        with restoring(self.program.written), GivenDropout(iter(masks)):
            flatten(self._call(*arguments), results)
        pairs = [pair for pair in zip(results, entering, strict=True) if pair[1] is not None]
        outputs, gradients = zip(*pairs, strict=True)
        return torch.autograd.grad(
            outputs, self.parameters, gradients, create_graph=True, allow_unused=True
        )


class SpratModel(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, node: Node, given: tuple[Arguments, int], places: Any, *_: Tensor
    ) -> tuple[Tensor, ...]:
        context.runner, context.given, context.is_watched = node, given, True
        context.made, outputs = node.forward(places, given[1])
        context.save_for_backward(*node.saved)
        if len(outputs) > 1:
            context.set_materialize_grads(False)
        if node.constant_outputs:
            context.mark_non_differentiable(*[outputs[at] for at in node.constant_outputs])
        return outputs

    @staticmethod
    def backward(context: Any, *entering: Tensor | None) -> tuple[Any, ...]:
        context.saved_tensors  # noqa: B018 (It raises if one has changed.)
        node, given, made = context.runner, context.given, pass_of(context)
        if not keeps_graph():
            context.given = context.made = None
        if torch.is_grad_enabled():
            return None, None, None, *node.backward_in_torch(*given, entering)
        return None, None, None, *node.backward(made, entering)

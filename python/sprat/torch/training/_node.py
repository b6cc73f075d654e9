"""A model as one node of torch's autograd graph."""

from typing import Any

import torch
from torch import Tensor

from sprat import _core
from sprat.torch.capture import (
    Call,
    Program,
    Tree,
    draw_seed,
    flatten,
    refusal,
    require_floats,
    sources_of,
    unflatten,
)

from ._watched import watch

# Without it, a pass's activations are kept until its graph is dropped.
_keeps_graph = getattr(torch._C._autograd, "_get_current_graph_task_keep_graph", lambda: True)


def _is_distributed() -> bool:
    return torch.distributed.is_available() and torch.distributed.is_initialized()


class _Fault(Exception):
    """An index is out of range. PyTorch is to say so."""


class Node:
    def __init__(self, program: Program, device: _core.Device) -> None:
        self.program = program
        graph = program.graph(program.trainable)
        self.executor = _core.Executor(device, graph)
        self._locate()
        self.places = [at for at, trainable in enumerate(program.trainable) if trainable]
        self.parameters = [program.tensors[at] for at in self.places]
        self.constant_outputs = [at for at, row in enumerate(program.reaches) if not any(row)]
        # A backward pass reads these again, so autograd is to refuse one after they have changed.
        self.saved = [
            program.tensors[fields[1]]
            for kind, _, *fields in program.layers
            if kind in ("linear", "batch_norm", "layer_norm")
            and fields[1] is not None
            and graph.needs_gradient(fields[0])
        ]

    def _locate(self) -> None:
        guard = _core.Guard()
        for tensor in self.program.tensors:
            require_floats(tensor, "a parameter")
            guard.call(tensor.data_ptr)
        self._is_located = guard.holds
        self.variables = _core.Variables(
            [(one.data_ptr(), one.numel(), 0, 0, 0, 0, 0, 0) for one in self.program.tensors]
        )

    def run(self, call: Call, tree: Tree, tensors: list[Tensor]) -> tuple[Any] | None:
        """The model's result, or None after a fault."""
        try:
            if self.parameters:
                outputs = _Function.apply(self, (call, tree, tensors), *self.parameters)
                if len(outputs) == 1:
                    watch(outputs[0], outputs[0].grad_fn)
            else:
                outputs = self.forward(tensors)[1]
        except _Fault:
            return None
        return (unflatten(self.program.tree, iter(outputs)),)

    def forward(self, tensors: list[Tensor]) -> tuple[_core.Pass, list[Tensor]]:
        program = self.program
        if not self._is_located():
            self._locate()
        places, _copies = sources_of(tensors)
        outputs = [torch.empty(shape, dtype=torch.float32) for shape in program.shapes]
        seed = draw_seed() if program.uses_dropout else 0
        addresses = [output.data_ptr() for output in outputs]
        made = self.executor.forward(self.variables, places, tensors[0].shape[0], seed, addresses)
        if made is None:
            raise _Fault
        program.count(1)
        return made, outputs

    def backward(self, made: _core.Pass, entering: tuple[Tensor | None, ...]) -> list[Any]:
        if not self._is_located():
            self._locate()
        kept = [None if one is None else one.resolve_neg().contiguous() for one in entering]
        gradients: list[Any] = [torch.empty_like(one) for one in self.parameters]
        addresses = [0] * len(self.program.tensors)
        for place, gradient in zip(self.places, gradients, strict=True):
            addresses[place] = gradient.data_ptr()
        made.backward(
            self.variables, [0 if one is None else one.data_ptr() for one in kept], addresses
        )
        if all(one is not None for one in entering):
            return gradients
        # An optimiser skips a parameter that has no gradient, but not one whose gradient is 0.
        used = [
            row for row, one in zip(self.program.reaches, entering, strict=True) if one is not None
        ]
        pairs = zip(self.places, gradients, strict=True)
        return [gradient if any(row[place] for row in used) else None for place, gradient in pairs]

    def accumulate(self, context: Any, entering: Tensor) -> bool:
        """Does all that autograd would from this node on. False, with nothing done, if it may do more:
        a parameter may have got a hook, and DistributedDataParallel's cannot be seen."""
        if context.made is None or not self.program.guard.holds() or _is_distributed():
            return False
        if entering.shape != self.program.shapes[0] or entering.dtype is not torch.float32:
            return False
        held = [parameter.grad for parameter in self.parameters]
        for gradient in held:
            if gradient is not None and gradient.is_sparse:
                return False
        context.saved_tensors  # noqa: B018 (It raises if one has changed.)
        gradients = self.backward(context.made, (entering,))
        context.work = context.made = None
        for parameter, old, new in zip(self.parameters, held, gradients, strict=True):
            if old is None:
                parameter.grad = new
            else:
                old.add_(new)
        return True

    def backward_in_torch(self, work: Any, entering: tuple[Tensor | None, ...]) -> Any:
        """For gradients that are to be differentiated in turn."""
        call, tree, tensors = work
        if self.program.uses_dropout or not self.program.guard.holds():
            raise refusal(
                "create_graph=True is not covered with dropout, or after the model changed"
            )
        written = [*self.program.statistics, *self.program.counters]
        before = [tensor.clone() for tensor in written]
        results: list[Tensor] = []
        flatten(call(*unflatten(tree, iter(tensors))), results)
        for tensor, values in zip(written, before, strict=True):
            tensor.data.copy_(values)
        pairs = [pair for pair in zip(results, entering, strict=True) if pair[1] is not None]
        outputs, gradients = zip(*pairs, strict=True)
        return torch.autograd.grad(
            outputs, self.parameters, gradients, create_graph=True, allow_unused=True
        )


class _Function(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, node: Node, work: Any, *_: Tensor) -> tuple[Tensor, ...]:
        context.runner, context.work, context.is_watched = node, work, True
        context.made, outputs = node.forward(work[2])
        context.save_for_backward(*node.saved)
        context.set_materialize_grads(False)
        if node.constant_outputs:
            context.mark_non_differentiable(*[outputs[at] for at in node.constant_outputs])
        return tuple(outputs)

    @staticmethod
    def backward(context: Any, *entering: Tensor | None) -> tuple[Any, ...]:
        context.saved_tensors  # noqa: B018 (It raises if one has changed.)
        node, work, made = context.runner, context.work, context.made
        if made is None:
            raise RuntimeError(
                "Trying to backward through the graph a second time, after the model's activations "
                "were freed. Pass retain_graph=True to the first backward()."
            )
        if not _keeps_graph():
            context.work = context.made = None
        if torch.is_grad_enabled():
            return None, None, *node.backward_in_torch(work, entering)
        return None, None, *node.backward(made, entering)

"""A program on copies of its tensors, to be compared or timed without changing the model."""

from collections.abc import Sequence
from typing import Protocol

import torch
from torch import Tensor

from sprat import _core

from ._tensors import sources_of

AT_REST = _core.Rules([(_core.Method.sgd, 0, 0, False, False, 0, 0, 0, 0, False, False, False)])


class Runnable(Protocol):
    tensors: list[Tensor]
    trainable: list[bool]
    statistics: list[Tensor]
    shapes: list[tuple[int, ...]]

    def graph(self, trainable: Sequence[bool], dropout: bool) -> _core.Graph: ...


class Rehearsal:
    """Dropout is off. `copies` and `gradients` are by the id of the model's own tensor."""

    def __init__(self, program: Runnable, batch: Sequence[Tensor], device: _core.Device) -> None:
        self.copies = {id(tensor): tensor.detach().clone() for tensor in program.tensors}
        pairs = zip(program.tensors, program.trainable, strict=True)
        self.gradients = {id(one): torch.empty_like(one) for one, trainable in pairs if trainable}
        self.rows = batch[0].shape[0]
        self._shapes = program.shapes
        self._device = device
        self._graph = program.graph(program.trainable, dropout=False)
        self._places, self._sources = sources_of(batch)
        self._steps = torch.zeros(len(self.copies), dtype=torch.float32)
        self._addresses = [
            self.gradients[key].data_ptr() if key in self.gradients else 0 for key in self.copies
        ]
        self._input_gradients = [0] * len(batch)
        for at, tensor in enumerate(batch):
            if tensor.requires_grad:
                self.gradients[id(tensor)] = gradient = torch.empty(
                    tensor.shape, dtype=torch.float32
                )
                self._input_gradients[at] = gradient.data_ptr()
        parts = zip(self.copies.values(), self._addresses, self._steps, strict=True)
        self._variables = _core.Variables(
            [
                (one.data_ptr(), one.numel(), at, 0, steps.data_ptr(), 0, 0, 0)
                for one, at, steps in parts
            ]
        )

    def trainer(self) -> _core.Trainer:
        """It has been fed the batch."""
        trainer = _core.Trainer(self._device, self._graph, 0, 0)
        trainer.load(self._variables)
        trainer.feed(self._places, self.rows)
        return trainer

    def run(self, entering: list[Tensor]) -> list[Tensor] | None:
        """Goes forward and backward. Returns the outputs or the loss, or None after a fault."""
        if not self._shapes and not any(self._input_gradients):
            trainer = self.trainer()
            loss = trainer.step(self._places, self.rows, AT_REST, 0)
            trainer.store()
            return None if loss is None else [torch.tensor(loss, dtype=torch.float32)]
        results = [torch.empty(shape, dtype=torch.float32) for shape in self._shapes or [()]]
        outputs = [result.data_ptr() for result in results]
        executor = _core.Executor(self._device, self._graph)
        made = executor.forward(self._variables, self._places, self.rows, 0, outputs)
        if made is None:
            return None
        entries, trained = [one.data_ptr() for one in entering], list(filter(None, self._addresses))
        made.backward(self._variables, entries, trained, self._input_gradients)
        return results

"""Whole steps in the engine: forward, loss, backward and update."""

import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from sprat import _core
from sprat._errors import SpratWarning, warn
from sprat.torch.capture import (
    Call,
    Program,
    ProgramCache,
    Tree,
    draw_seed,
    flatten,
    mark_written,
    sources_of,
    unflatten,
)

from ._devices import precision_named, watch_device
from ._optimizer import Settings, State


class Clipping(NamedTuple):
    value: float | None
    norm: float | None


class Binding:
    """A graph, with the memory of the optimiser's state and of the gradients."""

    def __init__(
        self,
        program: Program,
        settings: Settings,
        clipping: Clipping,
        device: _core.Device,
        precision: _core.Precision,
    ) -> None:
        self._program = program  # It owns the constants.
        self._listed = settings.parameters()
        listed = set(map(id, self._listed))
        pairs = zip(program.tensors, program.trainable, strict=True)
        trained = [tensor for tensor, trainable in pairs if trainable and id(tensor) in listed]
        # A tensor's own memory could be moved from under the engine, and would have to be watched.
        self._memory = {id(tensor): torch.zeros_like(tensor).numpy() for tensor in trained}
        self._gradients = {key: torch.from_numpy(array) for key, array in self._memory.items()}
        learns = [id(tensor) in self._gradients for tensor in program.tensors]
        graph = program.graph(learns, precision=precision)
        self.products_per_row = graph.products_per_row
        self.size = sum(tensor.numel() for tensor in trained)
        self.trainer = _core.Trainer(device, graph, clipping.value or 0, clipping.norm or 0)
        self.state = State(settings, trained)
        self.written = trained
        self.variables = _core.Variables([self._variable(tensor) for tensor in program.tensors])
        self.shown: _core.Guard | None = None

    def show_gradients(self) -> None:
        """As PyTorch's loop does, a step leaves its gradients in `.grad`."""
        if self.shown is not None and self.shown.holds():
            return
        self.shown = guard = _core.Guard()
        for parameter in self._listed:
            parameter.grad = self._gradients.get(id(parameter))
            guard.attribute(parameter, "grad")

    def _variable(self, tensor: Tensor) -> tuple[int, ...]:
        if id(tensor) not in self._gradients:
            return tensor.data_ptr(), tensor.numel(), 0, 0, 0, 0, 0, 0
        gradient = self._gradients[id(tensor)].data_ptr()
        return tensor.data_ptr(), tensor.numel(), gradient, *self.state.places[id(tensor)]


class _Shared:
    """Programs that do the same have one binding, so that no weights move between them."""

    binding: Binding | None = None


class Ready(NamedTuple):
    program: Program
    device: _core.Device
    shared: _Shared


class Stepper:
    def __init__(
        self,
        call: Call,
        optimizer: Optimizer,
        clipping: Clipping,
        precision: str,
        device: str = "cpu",
    ) -> None:
        for name, limit in zip(clipping._fields, clipping, strict=True):
            if limit is not None and not limit > 0:
                raise ValueError(f"clip_grad_{name} must be above 0, but is {limit}")
        if not callable(call.criterion):
            raise TypeError(f"the criterion must be callable, not {type(call.criterion).__name__}")
        if isinstance(call.criterion, type):
            raise TypeError(f"the criterion is a class, so pass {call.criterion.__name__}()")
        self.settings = Settings(optimizer)
        self.device = device
        self.programs = ProgramCache(call, self._open, self._prepare)
        self.last: tuple[Ready, Binding] | None = None  # Of the last step, if it was the engine's.
        self._clipping = clipping
        self._precision = precision_named(precision)
        self._shared: weakref.WeakValueDictionary[Any, _Shared] = weakref.WeakValueDictionary()
        self._loaded: Binding | None = None
        self._has_warned = False

    def step(self, tree: Tree, tensors: Sequence[Tensor]) -> float:
        self.last = None
        ready = self.programs.find(tree, tensors)
        if ready is None:
            self.warn_of_traces()
            return self.step_in_torch(tree, tensors)
        rules = self.settings.rules()
        binding = self.bind(ready)
        places, _copies = sources_of(tensors)
        seed = draw_seed() if ready.program.uses_dropout else 0
        loss = binding.trainer.step(places, tensors[0].shape[0], rules, seed)
        if loss is None:
            return self.step_in_torch(tree, tensors)
        self.count(ready, binding, 1)
        self.last = ready, binding
        return loss

    def step_in_torch(self, tree: Tree, tensors: Sequence[Tensor]) -> float:
        """After a fault, such as a label out of range, this raises torch's own error."""
        self.release()
        optimizer = self.settings.optimizer
        optimizer.zero_grad()
        loss: Tensor = self.programs.call(*unflatten(tree, iter(tensors)))
        loss.backward()  # type: ignore[no-untyped-call]
        if self._clipping.value is not None:
            nn.utils.clip_grad_value_(self.settings.parameters(), self._clipping.value)
        if self._clipping.norm is not None:
            nn.utils.clip_grad_norm_(self.settings.parameters(), self._clipping.norm)
        optimizer.step()
        return loss.item()

    def bind(self, ready: Ready) -> Binding:
        """The settings' rules must have been read."""
        binding = ready.shared.binding
        if binding is None or not binding.state.guard.holds():
            self.release()
            binding = Binding(
                ready.program, self.settings, self._clipping, ready.device, self._precision
            )
            ready.shared.binding = binding
        if binding is not self._loaded:
            self.release()
            binding.trainer.load(binding.variables)
            self._loaded = binding
        binding.show_gradients()
        return binding

    @staticmethod
    def count(ready: Ready, binding: Binding, steps: int) -> None:
        ready.program.count(steps)
        binding.state.count(steps)
        mark_written(binding.written)

    def release(self) -> None:
        """Brings the model's memory up to date from a GPU, and lets others change it."""
        loaded, self._loaded = self._loaded, None
        if loaded is not None:
            loaded.trainer.store()

    def _open(self, guard: _core.Guard) -> _core.Device:
        self.release()  # The comparison reads the weights.
        return watch_device(guard, self.device)

    def _prepare(self, program: Program, device: _core.Device) -> Ready:
        shared = self._shared.setdefault((program.identity(), device), _Shared())
        return Ready(program, device, shared)

    def warn_of_traces(self) -> None:
        if not self._has_warned:
            self._has_warned = True
            message = "The model or the batch's shape keeps changing, so some steps run in PyTorch."
            warn(SpratWarning(message, "too_many_traces"))


def as_call(inputs: Any, targets: Any) -> tuple[Tree, list[Tensor]]:
    """A tuple or list of inputs is the model's arguments."""
    tensors: list[Tensor] = []
    args = (*inputs, targets) if isinstance(inputs, tuple | list) else (inputs, targets)
    return flatten((args, {}), tensors), tensors

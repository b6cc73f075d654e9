"""The user's own loop, with the model as one autograd node and the optimiser's step as one call."""

from collections.abc import Callable
from functools import partial
from types import MethodType
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.utils._device import DeviceContext

from sprat import _core
from sprat.torch.capture import (
    Call,
    ProgramCache,
    Unsupported,
    flatten,
    mark_written,
    screen,
    sources_of,
    watch_tensor,
)

from ._devices import precision_named, watch_device
from ._forms import has_simple_form
from ._node import Arguments, Fault, Node
from ._optimizer import WRAPPER_MARKS, Settings, State

# Module.compile() uses this attribute too. Copies and pickles leave it out.
_SLOT = "_compiled_call_impl"
_ABSENT = object()
_MOST_RECENT = 4


def _has_saved_tensor_hooks() -> bool:
    """As a checkpoint has. The only way to ask that all versions have is to forbid them."""
    autograd: Any = torch._C._autograd
    if not autograd._saved_tensors_hooks_is_enabled():
        return False
    try:
        autograd._saved_tensors_hooks_disable("")
    except RuntimeError:
        return True
    finally:
        autograd._saved_tensors_hooks_enable()
    return False


def _modes_only_name_the_cpu() -> bool:
    """`torch.set_default_device("cpu")` leaves such a mode on for the whole script."""
    modes = map(torch._C._get_function_stack_at, range(torch._C._len_torch_function_stack()))
    return all(type(mode) is DeviceContext and mode.device.type == "cpu" for mode in modes)


def _is_ordinary_call() -> bool:
    """Whether nothing is tracing, transforming or intercepting torch's operations."""
    return not (
        (torch._C._len_torch_function_stack() and not _modes_only_name_the_cpu())
        or torch._C._len_torch_dispatch_stack()
        or torch._C._get_tracing_state()
        or torch._C._are_functorch_transforms_active()
        or torch.autograd.forward_ad._current_level >= 0
        or _has_saved_tensor_hooks()
    )


class _Update:
    """The step of the parameters that have a gradient."""

    def __init__(self, settings: Settings, listed: list[Tensor]) -> None:
        self._parameters = parameters = [one for one in listed if one.grad is not None]
        self.state = State(settings, parameters)
        device = watch_device(self.state.guard)
        self._kept = [watch_tensor(self.state.guard, one) for one in parameters]
        self._skipped = _core.Guard()
        for one in listed:
            if one.grad is None:
                self._skipped.attribute(one, "grad")
        variables = _core.Variables(
            [(one.data_ptr(), one.numel(), 0, *self.state.places[id(one)]) for one in parameters]
        )
        self._update = _core.Updater(device, variables, Tensor, torch.float32).run

    def run(self, rules: _core.Rules) -> bool:
        """False, with nothing done, if anything has changed or a gradient is unusual."""
        if not (self.state.guard.holds() and self._skipped.holds()):
            return False
        if not self._update(self._parameters, rules):
            return False
        self.state.count(1)
        mark_written(self._parameters)
        return True


class Acceleration:
    """What `accelerate` has done to a model and its optimiser."""

    def __init__(
        self, model: nn.Module, optimizer: Optimizer, example: Any, precision: str
    ) -> None:
        self.uses_dropout = False
        """If so, the masks differ from torch's. It is known once the model has been called."""
        self.steps = 0
        """How many of the optimiser's steps the engine has taken."""
        self.passes = 0
        """How many of the model's forward passes with gradients it has made."""
        self._model = model
        self._settings = Settings(optimizer)
        self._updates: dict[tuple[bool, ...], _Update] = {}
        self._last_update: _Update | None = None
        call = Call(model)
        self._nodes = ProgramCache(
            call, watch_device, partial(Node, call, precision_named(precision))
        )
        self._recent: list[tuple[Callable[..., Any], _core.Guard, Node]] = []
        self._is_proven = False
        self._replaced: list[tuple[dict[str, Any], str, Any]] = []
        if example is None:
            screen(self._nodes.call)
        else:
            tensors: list[Tensor] = []
            args = tuple(example) if isinstance(example, tuple | list) else (example,)
            with torch.enable_grad():
                self._find(flatten((args, {}), tensors), tensors)
        self._install(optimizer)

    def undo(self) -> None:
        """Gives both back to PyTorch."""
        while self._replaced:
            owner, name, value = self._replaced.pop()
            owner.pop(name, None)
            if value is not _ABSENT:
                owner[name] = value
        self._nodes.clear()
        self._recent.clear()

    def _install(self, optimizer: Optimizer) -> None:
        def step(own: Optimizer, closure: Any = None) -> Any:
            if closure is not None or not self._step():
                result = type(own).step(own, closure)
                State.note_step(own, 1)
                return result
            return None

        def zero_grad(own: Optimizer, set_to_none: bool = True) -> None:
            if not set_to_none:
                return Optimizer.zero_grad(own, set_to_none)
            for group in own.param_groups:
                for parameter in group["params"]:
                    parameter.grad = None
            return None

        vars(step).update(dict.fromkeys(WRAPPER_MARKS, True))
        self._replace(self._model, _SLOT, self._forward)
        self._replace(optimizer, "step", MethodType(step, optimizer))
        if type(optimizer).zero_grad is Optimizer.zero_grad and "zero_grad" not in vars(optimizer):
            self._replace(optimizer, "zero_grad", MethodType(zero_grad, optimizer))

    def _replace(self, owner: object, name: str, value: Any) -> None:
        self._replaced.append((vars(owner), name, vars(owner).get(name, _ABSENT)))
        vars(owner)[name] = value

    def _find(self, tree: Any, tensors: list[Tensor]) -> Node | None:
        node = self._nodes.find(tree, tensors)
        if node is not None:
            self._is_proven = True
            self.uses_dropout = self.uses_dropout or node.program.uses_dropout
        return node

    def _forward(self, *args: Any, **kwargs: Any) -> Any:
        try:
            if _is_ordinary_call():
                for places_of, guard, node in () if kwargs else self._recent:
                    if (places := places_of(args, guard)) is not None:
                        self._nodes.calls += 1
                        return self._run(node, (args, kwargs), places)
                return self._first_forward(args, kwargs)
        except Fault:
            pass
        return self._model._call_impl(*args, **kwargs)  # type: ignore[no-untyped-call]

    def _first_forward(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        tensors: list[Tensor] = []
        tree = flatten((args, kwargs), tensors)
        try:
            node = self._find(tree, tensors)
        except Unsupported:
            if not self._is_proven:
                self.undo()
                raise
            node = None
        if node is None:
            raise Fault
        if has_simple_form(tree, tensors):
            guard = _core.Guard()
            guard.call(torch.is_grad_enabled)
            guard.include(node.program.guard)
            self._recent.insert(0, (_core.BatchForm(tensors).places, guard, node))
            del self._recent[_MOST_RECENT:]
        places, _copies = sources_of(tensors)
        return self._run(node, (args, kwargs), places)

    def _run(self, node: Node, arguments: Arguments, places: list[tuple[int, int]]) -> Any:
        result = node.run(arguments, places)
        self.passes += bool(node.parameters)
        return result

    def _step(self) -> bool:
        """False, with nothing done, if it is for PyTorch to do."""
        try:
            rules = self._settings.rules()
            update = self._last_update
            if update is None or not update.run(rules):
                update = self._last_update = self._update_for_gradients()
                if not update.run(rules):
                    return False
        except Unsupported:
            return False
        self.steps += 1
        return True

    def _update_for_gradients(self) -> _Update:
        listed = self._settings.parameters()
        if any(one.grad is not None and one.grad.is_sparse for one in listed):
            raise Unsupported("a gradient is sparse")
        present = tuple(one.grad is not None for one in listed)
        self._updates = {key: old for key, old in self._updates.items() if old.state.guard.holds()}
        if present not in self._updates:
            self._updates[present] = _Update(self._settings, listed)
        return self._updates[present]


def accelerate(
    model: nn.Module,
    optimizer: Optimizer,
    *,
    example: Any = None,
    precision: Literal["float32", "bf16"] = "float32",
) -> Acceleration:
    """Changes both in place, so that your own loop runs faster, with any loss.

    The model's forward and backward passes each become one call into the engine, and so does the
    optimiser's step. Dropout's masks differ from torch's. Once the model has run in the engine, a
    call that the engine cannot repeat exactly is left to PyTorch.

    Args:
        example: A batch of the model's input, or a tuple of its arguments. The comparison with
            PyTorch is then made now, and not at the model's first call.
        precision: "bf16" rounds the factors of wide layers' products, which is faster on a CPU with
            AVX512-BF16 or AMX. Weights and sums stay float32. Elsewhere it changes nothing.

    Raises:
        Unsupported: If the engine cannot run them exactly. So does the model's first call, for what
            only a batch shows. Both are then as they were.
    """
    return Acceleration(model, optimizer, example, precision)

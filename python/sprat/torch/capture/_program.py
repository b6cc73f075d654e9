"""A model, traced for batches of one shape and checked against PyTorch."""

import ctypes
import inspect
import itertools
from collections import OrderedDict
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from sprat import _core

from ._arithmetic import total
from ._assumptions import TENSOR_HOOKS, Assumptions
from ._builder import Builder, Memory, Total, Value
from ._comparison import compare, in_engine, in_torch, nudged
from ._refusal import Unsupported, failure_to_trace, refusal
from ._symbol import ARGUMENT, Symbol, traced_builtins
from ._tensors import (
    Call,
    Tree,
    constants_of,
    flatten,
    require_floats,
    require_plain,
    sources_of,
    unflatten,
    watch_tensor,
)
from ._tracer import Tracer, current


def draw_seed() -> int:
    """For dropout. It comes from torch's generator, so `torch.manual_seed` repeats a run."""
    return int(torch.empty((), dtype=torch.int64).random_().item())


class Program:
    """It is right for as long as its `guard` holds."""

    def __init__(self, tracer: Tracer, guard: _core.Guard, result: Any, has_loss: bool) -> None:
        builder, real = tracer.builder, tracer.real
        assert builder is not None
        self.guard = guard
        self.loss = _loss_of(builder, result).terms if has_loss else []
        found: list[Symbol] = []
        self.tree: Tree = None if has_loss else flatten(result, found, (Symbol, Tensor))
        _require_only_tensors(self.tree)
        values = [_output_of(one) for one in found]
        self.outputs = [builder.layer(value, batched=True) for value in values]
        self.shapes = [value.shape for value in values]

        self.rows = builder.rows
        self.layers = builder.layers
        self.tensors = builder.tensors
        self.statistics = builder.statistics
        self.counters = real.counters
        self.written = [*self.statistics, *self.counters]  # By a forward pass.
        self.uses_dropout = any(layer[0] == "dropout" for layer in self.layers)
        self.trainable: list[bool] = []  # For each tensor, whether PyTorch gives it a gradient.
        self.reaches: list[list[bool]] = []  # The same, from each output alone.
        self._constants = builder.constants
        self._counts = [ctypes.c_int64.from_address(one.data_ptr()) for one in self.counters]
        self._kept = [self._watch(tensor) for tensor in real.seen.values()]
        self.parameters = [tensor for tensor in real.seen.values() if tensor.requires_grad]
        for tensor in real.baked.values():
            first, *_ = span = _span_of(tensor)
            guard.memory(first, span[1] - first)
        self._require_separate(list(real.baked.values()))

    def graph(
        self,
        trainable: Sequence[bool],
        dropout: bool = True,
        precision: _core.Precision = _core.Precision.float32,
    ) -> _core.Graph:
        layers = [
            ("unary", *layer[1:3], _core.Function.affine, 1, 0, 0)
            if layer[0] == "dropout" and not dropout
            else layer
            for layer in self.layers
        ]
        tensors = zip((tensor.numel() for tensor in self.tensors), trainable, strict=True)
        return _core.Graph(layers, tensors, self.outputs, self.loss, precision)

    def masks(self, seed: int, device: _core.Device) -> list[Tensor]:
        """What each dropout multiplies by in a pass with that seed. A mask depends on its layer's
        place, so they come from this graph with every other layer replaced by ones."""
        layers = [
            layer if layer[0] == "dropout" else ("select", layer[1], [(0, 0)] * layer[1])
            for layer in self.layers
        ]
        layers[0] = self.layers[0]
        places = [at for at, layer in enumerate(layers) if layer[0] == "dropout"]
        ones = torch.ones(self.rows, layers[0][1], dtype=torch.float32)
        found = [ones.new_empty(self.rows, layers[at][1]) for at in places]
        executor = _core.Executor(
            device, _core.Graph(layers, [], places, [], _core.Precision.float32)
        )
        addresses = [one.data_ptr() for one in found]
        executor.forward(_core.Variables([]), sources_of([ones])[0], self.rows, seed, addresses)
        return [one.sign() / (1 - layers[at][3]) for at, one in zip(places, found, strict=True)]

    def variables(self) -> _core.Variables:
        """Where its tensors lie now, with no gradients."""
        for tensor in self.tensors:
            require_floats(tensor, "a parameter or buffer")
        return _core.Variables(
            [(one.data_ptr(), one.numel(), 0, 0, 0, 0, 0, 0) for one in self.tensors]
        )

    def identity(self) -> tuple[Any, ...]:
        """Equal for two programs that do the same, as those for two sizes of batch usually do."""
        tensors = [
            one.numpy().tobytes() if id(one) in self._constants else (id(one), one.data_ptr())
            for one in self.tensors
        ]
        return (*self.layers, *self.outputs, *self.loss, *tensors, *self.trainable)

    def count(self, passes: int) -> None:
        """Adds to each BatchNorm's `num_batches_tracked`."""
        for count in self._counts:
            count.value += passes

    def watch_for_hooks(self, guard: _core.Guard) -> None:
        """Gives each parameter the empty dicts that its first hook would, and that a removed hook
        leaves. A dict is checked in a twentieth of the time that asking a tensor takes."""
        for tensor in self.parameters:
            for name in TENSOR_HOOKS:
                if getattr(tensor, name) is None:
                    setattr(tensor, name, OrderedDict())
                guard.contents(getattr(tensor, name))

    def _watch(self, tensor: Tensor) -> Tensor:
        self.guard.attribute(tensor, "requires_grad")
        if tensor.requires_grad:
            _require_no_hooks(tensor, self.guard)
        return watch_tensor(self.guard, tensor)

    def _require_separate(self, baked: list[Tensor]) -> None:
        """What changes from step to step must be read by its own layer alone."""
        broadcast = [self.tensors[layer[2]] for layer in self.layers if layer[0] == "broadcast"]
        changing = (*self.parameters, *self.written)
        written = sorted({(_span_of(one), id(one)) for one in changing})
        clash = any(a[0][1] > b[0][0] for a, b in itertools.pairwise(written))
        for tensor in (*baked, *(one for one in broadcast if not one.requires_grad)):
            first, end = _span_of(tensor)
            clash = clash or any(first < span[1] and span[0] < end for span, _ in written)
        if clash:
            raise refusal("a parameter or a running statistic is also read under another name")


def _require_no_hooks(tensor: Tensor, guard: _core.Guard) -> None:
    """The guard fails once a hook that was refused has been removed."""
    for name in TENSOR_HOOKS:
        if (hooks := getattr(tensor, name)) is not None:
            guard.contents(hooks)
            for hook in hooks.values():
                raise refusal("a parameter has a hook", hook)


def _span_of(tensor: Tensor) -> tuple[int, int]:
    """The addresses of its first byte, and past its last."""
    steps = zip(tensor.shape, tensor.stride(), strict=True)
    elements = 1 + sum((size - 1) * stride for size, stride in steps) if tensor.numel() else 0
    return tensor.data_ptr(), tensor.data_ptr() + elements * tensor.element_size()


def _loss_of(builder: Builder, result: Any) -> Total:
    value = current(result.node) if isinstance(result, Symbol) else None
    if isinstance(value, Value) and value.size == 1:
        return total(builder, value, mean=False)
    if not isinstance(value, Total):
        raise refusal("the criterion must give one number, as a `mean` or `sum` reduction does")
    return value


def _output_of(result: Symbol | Tensor) -> Value:
    value = current(result.node) if isinstance(result, Symbol) else None
    if not isinstance(value, Value) or not value.batched or value.dtype is not torch.float32:
        raise refusal("each output of the model must be float32, with a part for each row")
    return value


def _require_only_tensors(tree: Tree) -> None:
    """Any other object could hold a symbol, which the caller would then be given."""
    for value in constants_of(tree):
        if not isinstance(value, int | float | str | None):
            raise refusal(
                f"the model returns an object of type {type(value).__name__}, and only tensors, "
                "tuples, lists and dicts are covered"
            )


def _trace(call: Call, assumed: Assumptions, tracer: Tracer, args: Any, kwargs: Any) -> Any:
    assumed.require_no_hooks()
    if not (default := torch.empty(0)).is_cpu:
        raise refusal(f"torch's default device is {default.device}, and not the CPU")
    try:
        with traced_builtins(assumed.using_builtins), tracer:
            result = call(args, kwargs)
    finally:
        changes = assumed.undo_changes()
        if tracer.refused is not None:
            raise tracer.refused from None
        if changes:
            reason = f"the forward pass {changes[0]}, which the engine would not repeat"
            raise refusal(reason, type(call.model).forward) from None
    return result


def screen(call: Call) -> None:
    """Refuses what can be refused before there is a batch."""
    tracer = Tracer(call.model, None)
    parameters = inspect.signature(call.model.forward).parameters.values()
    needed = [
        one for one in parameters if one.default is one.empty and one.kind <= one.VAR_POSITIONAL
    ]
    args = [tracer.symbol(ARGUMENT) for _ in range(len(needed) + (call.criterion is not None))]
    try:
        _trace(call, Assumptions(call), tracer, args, {})
    except Unsupported:
        raise
    except Exception:  # The first batch will tell.
        pass
    for tensor in tracer.real.seen.values():
        _require_no_hooks(tensor, _core.Guard())


def _inputs(call: Call, builder: Builder, tensors: Sequence[Tensor]) -> list[Value]:
    values = []
    for tensor in tensors:
        require_plain(tensor, "an input")
        if tensor.requires_grad and not call.differentiates_inputs:
            raise refusal("an input needs a gradient")
        if tensor.shape[:1] != (builder.rows,) or builder.rows == 0:
            raise refusal("each input must have one or more rows, and all the same number")
        if tensor.numel():
            width = tensor.numel() // builder.rows
            layer = builder.add("input", width, len(builder.layers), tensor.requires_grad)
            values.append(builder.value(layer, tensor.shape, True, tensor.dtype))
        else:
            empty = torch.empty(tensor.shape, dtype=torch.int64)
            values.append(Value(tuple(tensor.shape), tensor.dtype, True, empty))
        values[-1].memory = Memory(writable=False)
    return values


def capture(
    call: Call, assumed: Assumptions, tree: Tree, tensors: Sequence[Tensor], device: _core.Device
) -> Program:
    """`tree` and `tensors` are the call's arguments and keywords. Nothing is changed."""
    builder = Builder(len(tensors[0]) if tensors and tensors[0].ndim else 0)
    tracer = Tracer(call.model, builder)
    args, kwargs = unflatten(tree, map(tracer.symbol, _inputs(call, builder, tensors)))
    try:
        result = _trace(call, assumed, tracer, args, kwargs)
    except Unsupported:
        raise
    except Exception as error:
        failure: Exception | None = error
    else:
        failure = None
    if failure is not None:
        # If the fault is the script's, torch's own error says so best.
        in_torch(call, assumed, tree, tensors, [], [*call.model.buffers()])
        raise failure_to_trace(failure) from failure

    tracer.real.allow_for_unseen(assumed.tensors, builder.statistics)
    program = Program(tracer, assumed.guard, result, call.criterion is not None)
    differentiated = [*program.parameters, *(one for one in tensors if one.requires_grad)]
    run = partial(in_torch, call, assumed, tree, parameters=differentiated, written=program.written)
    expected = run(tensors)
    place = {id(tensor): at for at, tensor in enumerate(program.parameters)}
    program.reaches = [
        [id(one) in place and reached[place[id(one)]] for one in program.tensors]
        for reached in expected.reaches
    ]
    program.trainable = [any(flags) for flags in zip(*program.reaches, strict=True)]
    found = in_engine(program, tensors, expected.entering, device)
    compare(call, expected, found, () if call.differentiates_inputs else map(run, nudged(tensors)))
    program.watch_for_hooks(program.guard)
    return program

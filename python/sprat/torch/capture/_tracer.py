"""Runs a forward pass on torch.fx's proxies, and turns each operation into layers as it comes.

Shapes are known, so code may branch on them. With no batch, nothing is built: the trace then only
looks for what would be refused with any batch, and gives up at the first branch on a shape.
"""

import inspect
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

import numpy as np
import torch
import torch.fx
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from . import _activations, _losses  # noqa: F401 (They fill the table of operations.)
from ._builder import Builder, Total, Value
from ._layers import look_up
from ._operations import MOVES, ON_TOTALS, OPERATIONS, SETTINGS, data_arguments, detach, move
from ._real import RealTensors
from ._refusal import Unsupported, is_library, refusal
from ._symbol import ARGUMENT, RESULT, SIZE, Symbol, Undecided, reads_data
from ._tensors import flatten, unflatten

_PROPERTIES = {"shape", "ndim", "dtype", "device", "is_cuda", "is_cpu", "layout"}
_METADATA = {"size", "dim", "ndimension", "numel", "nelement", "is_floating_point", *_PROPERTIES}
_METADATA |= {"len"}
_READS = {"item", "tolist", "numpy", "bool", "index", "repr", "format", "array", "any", "all"}
_OPERATORS = {"add", "sub", "mul", "div", "truediv", "pow", "matmul"}
_FACTORIES = {"new_tensor", "new_zeros", "new_ones", "new_full"}
_NUMPYS_KEYWORDS = {"axis": "dim", "keepdims": "keepdim"}


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        yield frame
        frame = frame.f_back


def _parse(name: str, kwargs: dict[str, Any]) -> tuple[str, bool, bool]:
    """The plain name, whether it works in place, and whether its operands are swapped."""
    if name.startswith("__"):
        name = name.strip("_")
        if name[1:] in _OPERATORS:
            return name[1:], name[0] == "i", name[0] == "r"
        return name, name in ("setitem", "set", "iand", "ior", "ixor", "imod", "ifloordiv"), False
    return name.rstrip("_"), name.endswith("_") or bool(kwargs.get("inplace")), False


def _in_one_spelling(args: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The first tensor by position, torch's own keywords, and Python's own numbers."""

    def plain(value: Any) -> Any:
        return value.item() if isinstance(value, np.number) else value

    kwargs = {_NUMPYS_KEYWORDS.get(key, key): plain(value) for key, value in kwargs.items()}
    kwargs.pop("inplace", None)
    args = args or [kwargs.pop(key) for key in ("input", "tensors", "data") if key in kwargs]
    return tuple(map(plain, args)), kwargs


def _sole_symbol(index: Any) -> Symbol | None:
    """An older torch puts it in a tuple, and first takes a short one apart."""
    parts = index if isinstance(index, tuple) else (index,)
    if not parts or not all(isinstance(part, Symbol) for part in parts):
        return None
    whole: Symbol | None = parts[0].whole
    if whole is not None and len(parts) == len(whole):
        return whole
    return parts[0] if len(parts) == 1 else None


class Tracer(TorchFunctionMode, torch.fx.proxy.TracerBase):
    """As a mode, it also sees what is done to real tensors."""

    def __init__(self, model: nn.Module, builder: Builder | None) -> None:
        super().__init__()
        self.builder = builder
        self.real = RealTensors(model, builder)
        self.refused: Unsupported | None = None  # The traced code may catch it.
        self._model = model
        self._grad_mode = torch.is_grad_enabled()

    def symbol(self, value: Any) -> Symbol:
        return Symbol(value, self)

    def noted(self, error: Unsupported) -> Unsupported:
        self.refused = self.refused or self._within_module(error)
        return self.refused

    def create_proxy(
        self, kind: str, target: Any, args: Any, kwargs: Any, *_: Any, **__: Any
    ) -> Any:
        return self.call(getattr(target, "__name__", target), target, args, kwargs)

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = func.__name__
        if name == "__get__":
            name = func.__self__.__name__
        elif not is_library(getattr(func, "__module__", None) or "torch"):
            name = f"{func.__module__}.{name}"
        return self.call(name, func, args, kwargs or {})

    def call(self, name: str, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        try:
            with torch._C.DisableTorchFunction():
                return self._call(name, function, args, kwargs)
        except Unsupported as error:
            raise self.noted(error) from None

    def _call(self, spelt: str, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        name, in_place, swapped = _parse(spelt, kwargs)
        operands: list[Any] = []
        flatten((args, kwargs), operands, (Tensor, Symbol))
        symbols = [one for one in operands if isinstance(one, Symbol)]
        tensors = [one for one in operands if isinstance(one, Tensor)]
        if name in _METADATA:
            return self._metadata(function, args, kwargs)
        if kwargs.get("out") is not None:
            raise refusal(f"`out=` of {name} is not covered")
        if name in _FACTORIES and symbols and symbols[0] is args[0]:
            if self.builder is None:
                return self.symbol(RESULT)
            model = self.real.run("empty", False, torch.empty, (0,), {"dtype": args[0].dtype}, [])
            return self._call(spelt, function, (model, *args[1:]), kwargs)
        if not symbols and not any(tensor.requires_grad for tensor in tensors):
            return self.real.run(name, in_place, function, args, kwargs, tensors)
        if symbols and all(symbol.node is SIZE for symbol in symbols):
            return self.symbol(SIZE)

        self._require_covered(name, symbols)
        for tensor in tensors:
            self.real.admit(tensor)
        if in_place and isinstance(args[0], Tensor):
            self.real.overwrite(args[0])
        if name in SETTINGS:
            SETTINGS[name](*args, **kwargs)
        if self.builder is None:
            return self.symbol(RESULT)
        args, kwargs = _in_one_spelling(args, kwargs)
        result = self._lower(self.builder, name, function, args[::-1] if swapped else args, kwargs)
        return self._in_place(args[0], result) if in_place else self._wrap(result, symbols)

    def _require_covered(self, name: str, symbols: list[Symbol]) -> None:
        # Unlike no_grad, a Function's forward also turns off the forward mode of autograd.
        if self._grad_mode and not torch._C._is_fwd_grad_enabled():
            raise refusal("a custom autograd.Function, or entering inference mode, is not covered")
        if torch.is_autocast_enabled() or torch._C._is_any_autocast_enabled():
            raise refusal("autocast is on, and the engine computes in torch.float32")
        if name in OPERATIONS or name in MOVES:
            return
        if name in ("eq", "ne") and symbols and symbols[0].node is ARGUMENT:
            raise Undecided  # The argument may be a setting, and no tensor.
        if name in _READS:
            raise reads_data()
        if name in ("gt", "lt", "ge", "le", "eq", "ne"):
            raise refusal("this compares a tensor's values, so what is run may depend on the data")
        raise refusal(f"the operation `{name}` is not covered")

    def _metadata(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        subject = args[0]
        if isinstance(subject, Symbol) and self.builder is None:
            # BatchNorm1d asks, and would end every trace that has one.
            asker = next(frame for frame in _frames() if frame.f_globals is not globals())
            is_torchs = function is Tensor.dim and is_library(asker.f_globals.get("__name__"))
            return 2 if is_torchs else self.symbol(SIZE)
        if isinstance(subject, Symbol):
            subject = torch.empty((), dtype=subject.node.dtype).expand(subject.node.shape)
        return function(subject, *args[1:], **kwargs)

    def _lower(self, builder: Builder, name: str, function: Any, args: Any, kwargs: Any) -> Any:
        def convert(part: Any, is_data: bool = True) -> Any:
            found: list[Any] = []
            tree = flatten(part, found, (Tensor, Symbol))
            return unflatten(tree, (self._operand(one, name, is_data) for one in found))

        index = _sole_symbol(args[1]) if name == "getitem" else None
        if index is not None and isinstance(args[0], Tensor):
            return look_up(builder, *convert((args[0], index)))
        if name in MOVES:
            count = data_arguments(name)
            args = (*convert(args[:count]), *convert(args[count:], is_data=False))
            return move(builder, name, function, args, convert(kwargs, is_data=False))
        lowering = OPERATIONS[name]
        args, kwargs = convert(args), convert(kwargs)
        try:
            return lowering(builder, *args, **kwargs)
        except TypeError:
            try:
                inspect.signature(lowering).bind(builder, *args, **kwargs)
            except TypeError:
                raise refusal(f"`{name}` is not covered with these arguments") from None
            raise

    def _operand(self, operand: Tensor | Symbol, name: str, is_data: bool) -> Any:
        if isinstance(operand, Tensor):
            return self.real.value(operand) if is_data else self.real.read(operand)
        value = operand.node
        if isinstance(value, Total) and name not in ON_TOTALS:
            raise refusal(
                f"`{name}` of a value that has been reduced over the batch is not covered"
            )
        return current(value)

    def _wrap(self, result: Any, symbols: list[Symbol]) -> Any:
        if isinstance(result, tuple):
            return tuple(self._wrap(part, symbols) for part in result)
        for symbol in symbols:
            if symbol.node is result:
                return symbol
        return self.symbol(self._in_grad_mode(result))

    def _in_grad_mode(self, result: Value | Total) -> Value | Total:
        if torch.is_grad_enabled() or not self._grad_mode:
            return result
        if isinstance(result, Total):
            raise refusal("reducing over the batch under no_grad is not covered")
        assert self.builder is not None
        return detach(self.builder, result)

    def _in_place(self, target: Tensor | Symbol, result: Value | Total) -> Symbol:
        if isinstance(target, Tensor):
            return self.symbol(result)
        old = target.node
        if isinstance(old, Value) and isinstance(result, Value) and result is not old:
            if result.memory is not old.memory:  # Unlike squeeze_, it writes.
                if not old.memory.writable:
                    raise refusal("this changes an input or a parameter in place")
                old.memory.writes += 1
            result.memory, result.writes_seen = old.memory, old.memory.writes
        if torch.is_grad_enabled() != self._grad_mode:
            raise refusal("changing a tensor in place under no_grad is not covered")
        target.node = result
        return target

    def _within_module(self, error: Unsupported) -> Unsupported:
        """Names one of torch's own modules, whose line would tell the user nothing."""
        for frame in _frames():
            module = frame.f_locals.get("self") if frame.f_code.co_name == "forward" else None
            if isinstance(module, nn.Module):
                if not is_library(frame.f_globals.get("__name__")):
                    break
                names = [name for name, one in self._model.named_modules() if one is module]
                place = f" `{names[0]}`" if names and names[0] else ""
                reason = f"in the {type(module).__name__}{place}, {error.reason}"
                return Unsupported(reason, error.file, error.line)
        return error


def current(value: Any) -> Any:
    if isinstance(value, Value) and value.writes_seen != value.memory.writes:
        raise refusal("this reads a tensor after a view of it was changed in place")
    return value

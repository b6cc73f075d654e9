"""The table of torch's operations that the engine has, and those that move or convert elements.

An operation takes the builder and then torch's own arguments, with a `Value` for each tensor. It
raises `Unsupported` for what the engine lacks, and any other error for what torch refuses too.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import torch
from torch import Tensor

from sprat._core import Function

from ._builder import Builder, Memory, Value
from ._refusal import refusal
from ._tensors import flatten, unflatten

Operation = TypeVar("Operation", bound=Callable[..., Any])

OPERATIONS: dict[str, Callable[..., Any]] = {}
# What of an operation's arguments can be refused with no batch to look at.
SETTINGS: dict[str, Callable[..., None]] = {}
# These take a `Total` too.
ON_TOTALS: set[str] = set()

_JOINS = {"cat", "concat", "concatenate", "stack", "hstack", "column_stack"}
_COPIES = {"clone", "index_select", "repeat", "repeat_interleave", "tile", "flip", "roll", *_JOINS}
_SHAPED_AS = {"view_as", "reshape_as", "expand_as"}
_VIEWS = {
    *("getitem", "select", "narrow", "chunk", "split", "tensor_split", "unbind", "contiguous"),
    *("view", "reshape", "flatten", "unflatten", "ravel", "squeeze", "unsqueeze", "expand"),
    *("t", "T", "mT", "transpose", "swapaxes", "permute", "movedim", *_SHAPED_AS),
}
MOVES = _COPIES | _VIEWS


def operation(*names: str, totals: bool = False) -> Callable[[Operation], Operation]:
    def register(function: Operation) -> Operation:
        OPERATIONS.update(dict.fromkeys(names, function))
        if totals:
            ON_TOTALS.update(names)
        return function

    return register


def data_arguments(name: str) -> int:
    """How many of a move's arguments hold its elements. The others say where they go."""
    return 2 if name in _SHAPED_AS else 1


def move(builder: Builder, name: str, function: Any, args: Any, kwargs: Any) -> Any:
    """Lets torch's own `function` move the labels of the elements."""
    values: list[Value] = []
    tree = flatten(args[: data_arguments(name)], values, Value)
    others: list[Value] = []
    flatten([args[data_arguments(name) :], kwargs], others, Value)
    if others:
        raise refusal(f"{name} takes its indices from the data, which only an Embedding may do")
    labels = unflatten(tree, map(builder.labels, values))
    result = function(*labels, *args[len(labels) :], **kwargs)

    first = values[0]
    sources = values if name in _JOINS else [first]
    dtype = first.dtype
    for value in sources:
        dtype = torch.promote_types(dtype, value.dtype)
    batched = any(value.batched for value in sources)

    def wrap(moved: Tensor) -> Value:
        if moved.dtype is not torch.int64:
            raise refusal(f"{name} reads one type's bytes as another's")
        value = Value(tuple(moved.shape), dtype, batched, moved)
        if name in _VIEWS:
            value.memory, value.writes_seen = first.memory, first.writes_seen
        return value

    return wrap(result) if isinstance(result, Tensor) else tuple(map(wrap, result))


def floats(value: Any) -> Value:
    """The value, if the engine's arithmetic on it is torch's."""
    if not isinstance(value, Value):
        raise TypeError(f"expected a tensor, but got {type(value).__name__}")
    if value.dtype.is_floating_point and value.dtype is not torch.float32:
        raise refusal(f"this computes in {value.dtype}, and the engine in torch.float32")
    return value


def rounded(value: Value) -> Value:
    """Only inputs and constants can be float64, and the engine reads those as float32."""
    return replace(value, dtype=torch.float32) if value.dtype is torch.float64 else value


def apply(builder: Builder, value: Value, function: Function, *constants: float) -> Value:
    layer = builder.unary(builder.layer(floats(value)), function, *constants)
    return builder.value(layer, value.shape, value.batched)


@operation("to", "type", "type_as")
def convert(builder: Builder, input: Value, *args: Any, **kwargs: Any) -> Value:
    """Whole numbers are floats in the engine too, so most conversions change only a name."""
    dtype = input.dtype
    for argument in (*args, *kwargs.values()):
        if isinstance(argument, torch.dtype):
            dtype = argument
        elif isinstance(argument, Value) or hasattr(argument, "dtype"):  # Or torch.FloatTensor.
            dtype = argument.dtype
        elif isinstance(argument, str | torch.device) and torch.device(argument).type != "cpu":
            raise refusal(f"this moves a tensor to {argument}")
    if kwargs.get("copy") or not (args or kwargs):
        raise refusal("this form of conversion is not covered")
    if dtype is input.dtype:
        return input
    whole = not input.dtype.is_floating_point
    if dtype is torch.float32 or (whole and dtype in (torch.int64, torch.int32)):
        return Value(input.shape, dtype, input.batched, input.source)
    if dtype not in (torch.int64, torch.int32):
        raise refusal(f"this converts to {dtype}, and the engine computes in torch.float32")
    result = apply(builder, rounded(input), Function.truncate)
    result.dtype = dtype
    return result


def _converter(dtype: torch.dtype) -> Callable[[Builder, Value], Value]:
    return lambda builder, input: convert(builder, input, dtype)


OPERATIONS.update(
    long=_converter(torch.int64),
    int=_converter(torch.int32),
    cpu=lambda builder, input: input,
)


@operation("detach", "data")
def detach(builder: Builder, input: Value) -> Value:
    if input.dtype is not torch.float32:
        return input
    result = apply(builder, input, Function.detach)
    result.memory, result.writes_seen = input.memory, input.writes_seen
    return result


@operation("as_tensor")
def as_tensor(builder: Builder, data: Any, dtype: Any = None, device: Any = None) -> Value:
    if not isinstance(data, Value):
        raise refusal("this reads tensors' values into a new one, so use `stack` or `cat`")
    return convert(builder, data, dtype or data.dtype, device)


@operation("tensor")
def tensor(builder: Builder, data: Any, dtype: Any = None, device: Any = None) -> Value:
    return replace(
        detach(builder, as_tensor(builder, data, dtype, device)), memory=Memory(), writes_seen=0
    )


def filled(builder: Builder, shape: tuple[int, ...], number: float) -> Value:
    return builder.moved(builder.constant(float(number)), lambda label: label.expand(shape))


@operation("full_like")
def full_like(builder: Builder, input: Value, fill_value: float) -> Value:
    if floats(input).dtype is not torch.float32:
        raise refusal(f"this fills a tensor of {input.dtype}")
    return filled(builder, input.shape, fill_value)


OPERATIONS.update(
    zeros_like=lambda builder, input: full_like(builder, input, 0),
    ones_like=lambda builder, input: full_like(builder, input, 1),
)

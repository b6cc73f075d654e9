"""Operations element by element, and sums."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from sprat._core import Function, Operator, Reduction

from ._builder import LARGEST_INDEX, Builder, Term, Total, Value, mixes_rows
from ._operations import OPERATIONS, apply, convert, filled, floats, operation, rounded
from ._refusal import refusal

Operand = Value | Total | float


def _beside(value: Any, other: Value) -> Value:
    """To torch, a tensor with no axes is a number, which takes the precision of the other."""
    is_number = not value.shape and other.shape and other.dtype is torch.float32
    return rounded(value) if is_number else value


def combine(builder: Builder, operator: Operator, left: Value, right: Value) -> Value:
    left, right = _beside(left, right), _beside(right, left)
    shape = np.broadcast_shapes(floats(left).shape, floats(right).shape)
    batched = left.batched or right.batched
    layers = []
    for value in left, right:
        if value.shape != shape:
            value = builder.moved(value, lambda labels: labels.expand(shape))
        layers.append(builder.layer(value, batched))
    layer = builder.add("binary", builder.width(layers[0]), *layers, operator)
    return builder.value(layer, shape, batched)


def total(builder: Builder, value: Value, mean: bool) -> Total:
    layer = builder.layer(floats(value))
    scale = 1 / builder.width(layer) if mean else 1
    return Total(
        [Term(layer, scale, Reduction.mean if mean or not value.batched else Reduction.sum)]
    )


def _as_total(builder: Builder, operand: Operand) -> Total:
    if isinstance(operand, Total):
        return operand
    value = operand if isinstance(operand, Value) else filled(builder, (), operand)
    if value.size != 1:
        raise mixes_rows()
    return total(builder, value, mean=True)


def _typed(result: Value, left: Operand, right: Operand, stays_exact: bool) -> Value:
    """Whole numbers stay whole, as indices with an offset do."""
    dtypes = [getattr(operand, "dtype", None) for operand in (left, right)]
    if any(isinstance(operand, float) for operand in (left, right)) or torch.float32 in dtypes:
        return result
    if not stays_exact or not set(dtypes) <= {torch.int64, torch.int32, None}:
        raise refusal("of arithmetic on whole numbers, only adding an offset is covered")
    result.dtype = torch.int64 if torch.int64 in dtypes else torch.int32
    return result


@operation("add", totals=True)
def add(builder: Builder, input: Operand, other: Operand, *, alpha: float = 1) -> Any:
    if isinstance(input, Total) or isinstance(other, Total):
        terms = mul(builder, _as_total(builder, other), alpha).terms
        return Total(_as_total(builder, input).terms + terms)
    if not isinstance(other, Value):
        result = apply(builder, floats(input), Function.affine, 1, alpha * other)
    elif not isinstance(input, Value):
        result = apply(builder, other, Function.affine, alpha, input)
    else:
        scaled = other if abs(alpha) == 1 else apply(builder, other, Function.affine, abs(alpha))
        result = combine(builder, Operator.subtract if alpha < 0 else Operator.add, input, scaled)
    both_vary = all(isinstance(one, Value) and one.batched for one in (input, other))
    result = _typed(result, input, other, abs(alpha) == 1 and not both_vary)
    if result.dtype is not torch.float32:
        for operand in input, other:
            if builder.largest_constant(operand) > LARGEST_INDEX:
                raise refusal(f"this adds a whole number over {LARGEST_INDEX:,}, which is the most")
    return result


@operation("sub", "subtract", totals=True)
def sub(builder: Builder, input: Operand, other: Operand, *, alpha: float = 1) -> Any:
    return add(builder, input, other, alpha=-alpha)


def _scaled(builder: Builder, term: Term, factor: Value) -> Term:
    """By a tensor of one element, such as a task's learned weight."""
    width = builder.width(term.layer)
    factors = builder.moved(floats(factor), lambda label: label.reshape(1).expand(width))
    layers = term.layer, builder.layer(factors)
    return term._replace(layer=builder.add("binary", width, *layers, Operator.multiply))


@operation("mul", "multiply", totals=True)
def mul(builder: Builder, input: Operand, other: Operand) -> Any:
    if isinstance(input, int | float) or (isinstance(input, Value) and isinstance(other, Total)):
        input, other = other, input
    if isinstance(input, Total) and isinstance(other, Value) and other.size == 1:
        return Total(
            [_scaled(builder, term, other) for term in input.terms], input.shape or other.shape
        )
    if isinstance(input, Total) and isinstance(other, int | float):
        return Total([term._replace(scale=term.scale * other) for term in input.terms], input.shape)
    if isinstance(input, Total) or isinstance(other, Total):
        raise refusal("a loss that has been reduced can only be scaled by a number, or added to")
    if isinstance(other, Value):
        result = combine(builder, Operator.multiply, floats(_beside(input, other)), other)
    else:
        result = apply(builder, floats(input), Function.affine, other)
    return _typed(result, input, other, stays_exact=False)


@operation("div", "divide", "truediv", "true_divide", totals=True)
def div(builder: Builder, input: Operand, other: Operand, *, rounding_mode: None = None) -> Any:
    if rounding_mode is not None:
        raise refusal("division with rounding is not covered")
    if isinstance(input, Total) or isinstance(other, Total):
        return mul(builder, input, 1 / other if isinstance(other, int | float) else other)
    left, right = (
        one if isinstance(one, Value) else filled(builder, (), one) for one in (input, other)
    )
    return combine(builder, Operator.divide, left, right)


@operation("neg", "negative", totals=True)
def neg(builder: Builder, input: Operand) -> Any:
    return mul(builder, input, -1)


@operation("pow")
def power(builder: Builder, input: Value, exponent: float) -> Value:
    if not isinstance(input, Value) or not isinstance(exponent, int | float) or exponent == 0:
        raise refusal("a power must be of a tensor, to a number other than 0")
    if exponent == 2:
        result = combine(builder, Operator.multiply, input, input)
    else:
        result = apply(builder, input, Function.power, exponent)
    return _typed(result, input, exponent, stays_exact=False)


@functools.cache
def _slope_at_a_limit() -> float:
    """Versions of torch differ in it."""
    with torch.inference_mode(False), torch.enable_grad():
        point = torch.zeros((), requires_grad=True)
        return float(torch.autograd.grad(point.clamp(min=0), point)[0])


@operation("clamp", "clip")
def clamp(builder: Builder, input: Value, min: Any = None, max: Any = None) -> Value:
    low, high = -math.inf if min is None else min, math.inf if max is None else max
    if isinstance(low, Value) or isinstance(high, Value) or low > high:
        raise refusal("clamp's limits must be numbers, in order")
    result = apply(builder, input, Function.clamp, low, high, _slope_at_a_limit())
    if not any(isinstance(limit, float) for limit in (min, max)):
        result.dtype = input.dtype
    return result


@operation("abs", "absolute")
def absolute(builder: Builder, input: Value) -> Value:
    result = apply(builder, input, Function.abs)
    result.dtype = input.dtype
    return result


def function_of(function: Function, *constants: float) -> Callable[[Builder, Value], Value]:
    return lambda builder, input: apply(builder, input, function, *constants)


OPERATIONS.update(
    exp=function_of(Function.exp),
    log=function_of(Function.log),
    sqrt=function_of(Function.power, 0.5),
    rsqrt=function_of(Function.power, -0.5),
    reciprocal=function_of(Function.power, -1),
    square=lambda builder, input: power(builder, input, 2),
    clamp_min=lambda builder, input, min: clamp(builder, input, min=min),
    clamp_max=lambda builder, input, max: clamp(builder, input, max=max),
)


def _reduce(builder: Builder, input: Value | Total, dim: Any, keepdim: bool, mean: bool) -> Any:
    if isinstance(input, Total):
        return input
    if floats(input).dtype is not torch.float32:
        raise refusal(f"this sums {input.dtype}")
    rank = len(input.shape)
    listed = [dim] if isinstance(dim, int) else dim or range(rank)
    axes = sorted(axis % rank for axis in listed) if rank else []
    kept = [1 if axis in axes else size for axis, size in enumerate(input.shape)]
    shape = tuple(size for axis, size in enumerate(kept) if keepdim or axis not in axes)
    # A batch of one row may have lost its axis to `squeeze`.
    within_a_row = builder.rows == 1 and dim is not None
    if input.batched and math.prod(kept) == 1 and (0 in axes or not axes) and not within_a_row:
        return Total(total(builder, input, mean).terms, shape)

    count = input.size // math.prod(kept)
    last = list(range(rank - len(axes), rank))
    if axes != last:
        input = builder.moved(input, lambda labels: labels.movedim(axes, last))
    groups = builder.groups(builder.layer(input), count)
    layer = builder.join([builder.add("sum", 1, group) for group in groups])
    result = builder.value(layer, shape, input.batched)
    return mul(builder, result, 1 / count) if mean else result


@operation("float", totals=True)
def _float(builder: Builder, input: Value | Total) -> Any:
    return input if isinstance(input, Total) else convert(builder, input, torch.float32)


@operation("sum", totals=True)
def _sum(builder: Builder, input: Any, dim: Any = None, keepdim: bool = False) -> Any:
    return _reduce(builder, input, dim, keepdim, mean=False)


@operation("mean", totals=True)
def _mean(builder: Builder, input: Any, dim: Any = None, keepdim: bool = False) -> Any:
    return _reduce(builder, input, dim, keepdim, mean=True)

"""Activations. The engine has the common ones, and the rest are made from those."""

from typing import Any

from sprat._core import Function

from ._arithmetic import absolute, add, div, function_of, mul, neg, sub
from ._builder import Builder, Value
from ._operations import OPERATIONS, apply, operation

_SELU_ALPHA = 1.6732632423543772
_SELU_SCALE = 1.0507009873554805

relu = function_of(Function.relu)
sigmoid = function_of(Function.sigmoid)
tanh = function_of(Function.tanh)

OPERATIONS.update(
    relu=relu,
    sigmoid=sigmoid,
    tanh=tanh,
    silu=function_of(Function.silu),
    selu=function_of(Function.elu, _SELU_ALPHA, _SELU_SCALE, 1),
    relu6=function_of(Function.clamp, 0, 6),
)


@operation("leaky_relu")
def leaky_relu(builder: Builder, input: Value, negative_slope: float = 0.01) -> Value:
    return apply(builder, input, Function.leaky_relu, negative_slope)


@operation("elu")
def elu(builder: Builder, input: Value, alpha: float = 1) -> Value:
    return apply(builder, input, Function.elu, alpha, 1, 1)


@operation("celu")
def celu(builder: Builder, input: Value, alpha: float = 1) -> Value:
    return apply(builder, input, Function.elu, alpha, 1, 1 / alpha)


@operation("gelu")
def gelu(builder: Builder, input: Value, approximate: str = "none") -> Value:
    return apply(builder, input, {"none": Function.gelu, "tanh": Function.gelu_tanh}[approximate])


@operation("softplus")
def softplus(builder: Builder, input: Value, beta: float = 1, threshold: float = 20) -> Value:
    return apply(builder, input, Function.softplus, beta, threshold)


@operation("hardtanh")
def hardtanh(builder: Builder, input: Value, min_val: float = -1, max_val: float = 1) -> Value:
    return apply(builder, input, Function.clamp, min_val, max_val)


@operation("hardsigmoid")
def hardsigmoid(builder: Builder, input: Value) -> Value:
    return apply(builder, hardtanh(builder, input, -3, 3), Function.affine, 1 / 6, 0.5)


@operation("hardswish")
def hardswish(builder: Builder, input: Value) -> Any:
    gate = hardtanh(builder, add(builder, input, 3.0), 0, 6)
    return mul(builder, mul(builder, input, gate), 1 / 6)


@operation("mish")
def mish(builder: Builder, input: Value) -> Any:
    return mul(builder, input, tanh(builder, softplus(builder, input)))


@operation("softsign")
def softsign(builder: Builder, input: Value) -> Any:
    return div(builder, input, add(builder, absolute(builder, input), 1.0))


@operation("tanhshrink")
def tanhshrink(builder: Builder, input: Value) -> Any:
    return sub(builder, input, tanh(builder, input))


@operation("log_sigmoid", "logsigmoid")
def log_sigmoid(builder: Builder, input: Value) -> Any:
    return neg(builder, softplus(builder, neg(builder, input)))


@operation("prelu")
def prelu(builder: Builder, input: Value, weight: Value) -> Any:
    shape = (-1, *[1] * (len(input.shape) - 2))
    slopes = builder.moved(weight, lambda labels: labels.reshape(shape))
    above = relu(builder, input)
    return add(builder, above, mul(builder, sub(builder, input, above), slopes))


@operation("glu")
def glu(builder: Builder, input: Value, dim: int = -1) -> Any:
    first = builder.moved(input, lambda labels: labels.chunk(2, dim)[0])
    second = builder.moved(input, lambda labels: labels.chunk(2, dim)[1])
    return mul(builder, first, sigmoid(builder, second))

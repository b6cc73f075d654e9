"""Operations on whole rows: products, lookups, normalisation, softmax and dropout."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from sprat._core import Function

from ._arithmetic import add
from ._builder import LARGEST_INDEX, Builder, Shape, Value, mixes_rows
from ._operations import SETTINGS, apply, floats, operation
from ._refusal import refusal


def _each_vector(
    builder: Builder, input: Value, size: int, shape: Shape, make: Callable[[int], int]
) -> Value:
    """Applies a layer to each run of `size` elements. A row has several if it is a matrix."""
    groups = builder.groups(builder.layer(floats(input)), size)
    return builder.value(builder.join([make(group) for group in groups]), shape, input.batched)


def _transpose(builder: Builder, matrix: Value) -> Value:
    return builder.moved(matrix, Tensor.t)


@operation("linear")
def linear(builder: Builder, input: Value, weight: Value, bias: Value | None = None) -> Any:
    if weight.batched or len(weight.shape) != 2:
        raise refusal("a product's second factor must be a matrix of parameters")
    outputs, inputs = weight.shape
    if input.shape[-1] != inputs:
        raise ValueError(f"a layer for {inputs} inputs is given {input.shape[-1]}")
    if input.batched and len(input.shape) == 1 and builder.rows > 1:
        raise refusal(f"the input has the shape {list(input.shape)}, and is not a batch of rows")
    transposed = builder.whole_tensor(weight) is None
    matrix = builder.tensor(_transpose(builder, weight) if transposed else weight, "the weight")
    if bias is not None and (bias.shape != (outputs,) or builder.whole_tensor(bias) is None):
        return add(builder, linear(builder, input, weight), bias)
    fields = (matrix, builder.tensor(bias, "the bias"), transposed)
    return _each_vector(
        builder,
        input,
        inputs,
        (*input.shape[:-1], outputs),
        lambda layer: builder.add("linear", outputs, layer, *fields),
    )


@operation("matmul", "mm", "mv")
def matmul(builder: Builder, input: Value, other: Value) -> Any:
    if len(other.shape) == 1:
        product = linear(builder, input, builder.moved(other, lambda labels: labels[None]))
        return Value(product.shape[:-1], product.dtype, product.batched, product.source)
    return linear(builder, input, other if len(other.shape) > 2 else _transpose(builder, other))


@operation("addmm")
def addmm(builder: Builder, input: Value, mat1: Value, mat2: Value) -> Any:
    return linear(builder, mat1, _transpose(builder, mat2), input)


def _embedding_settings(
    input: Any,
    weight: Any,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> None:
    given = {
        "max_norm": max_norm is not None,
        "scale_grad_by_freq": scale_grad_by_freq,
        "sparse": sparse,
    }
    for name, is_set in given.items():
        if is_set:
            raise refusal(f"an Embedding's `{name}` is not covered")


SETTINGS["embedding"] = _embedding_settings


@operation("embedding")
def embedding(
    builder: Builder,
    input: Value,
    weight: Value,
    padding_idx: int | None = None,
    *_: Any,
    **_settings: Any,
) -> Value:
    rows, size = weight.shape
    if rows > LARGEST_INDEX:
        raise refusal(f"an Embedding has {rows:,} rows, and {LARGEST_INDEX:,} is the most")
    indices = builder.layer(input)
    padding = None if padding_idx is None else padding_idx % rows
    table = builder.tensor(weight, "an Embedding's table")
    layer = builder.add("embedding", builder.width(indices) * size, indices, table, rows, padding)
    return builder.value(layer, (*input.shape, size), input.batched)


def look_up(builder: Builder, table: Value, index: Value) -> Value:
    """`table[index]`, an Embedding written by hand."""
    if index.dtype not in (torch.int64, torch.int32):
        raise refusal("this selects by a mask, so what is run depends on the data")
    matrix = builder.moved(floats(table), lambda labels: labels.reshape(len(labels), -1))
    found = embedding(builder, index, matrix)
    return Value((*index.shape, *table.shape[1:]), table.dtype, found.batched, found.source)


@operation("dropout")
def dropout(
    builder: Builder, input: Value, p: float = 0.5, training: bool = True, train: bool = True
) -> Value:
    if not 0 <= p <= 1:
        raise ValueError(f"dropout of {p}")
    if p == 0 or not (training and train):
        return input
    if p == 1:
        return apply(builder, input, Function.affine, 0)
    if not input.batched:
        raise refusal("dropout of a parameter is not covered")
    layer = builder.layer(floats(input))
    layer = builder.add("dropout", builder.width(layer), layer, float(p))
    return builder.value(layer, input.shape, batched=True)


@operation("batch_norm")
def batch_norm(
    builder: Builder,
    input: Value,
    running_mean: Value | None,
    running_var: Value | None,
    weight: Value | None = None,
    bias: Value | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Value:
    rows, width, *rest = floats(input).shape
    if rows != builder.rows or math.prod(rest) != 1 or not input.batched:
        raise refusal(f"BatchNorm needs a batch of vectors, and gets the shape {list(input.shape)}")
    if training and rows == 1:
        raise ValueError("BatchNorm needs more than one row to train on")
    scale, shift, mean, variance = (
        builder.tensor(value, "a tensor of BatchNorm", (width,))
        for value in (weight, bias, running_mean, running_var)
    )
    running = None if mean is None or variance is None else (mean, variance)
    if training and running:
        builder.statistics += [builder.tensors[place] for place in running]
    fields = (scale, shift, bool(training), float(momentum), float(eps), running)
    layer = builder.add("batch_norm", width, builder.layer(input), *fields)
    return builder.value(layer, input.shape, batched=True)


@operation("layer_norm")
def layer_norm(
    builder: Builder,
    input: Value,
    normalized_shape: Sequence[int],
    weight: Value | None = None,
    bias: Value | None = None,
    eps: float = 1e-5,
) -> Value:
    shape = tuple(normalized_shape)
    size = math.prod(shape)
    scale, shift = (builder.tensor(one, "a tensor of LayerNorm", shape) for one in (weight, bias))
    return _each_vector(
        builder,
        input,
        size,
        input.shape,
        lambda layer: builder.add("layer_norm", size, layer, scale, shift, float(eps)),
    )


def _softmax(builder: Builder, input: Value, dim: int | None, dtype: Any, log: bool) -> Value:
    if dtype not in (None, torch.float32):
        raise refusal(f"this computes in {dtype}, and the engine in torch.float32")
    rank = len(input.shape)
    axis = (0 if rank in (1, 3) else 1) if dim is None else dim % rank  # None is torch's old rule.
    if axis != rank - 1:
        turned = builder.moved(input, lambda labels: labels.transpose(axis, -1))
        result = _softmax(builder, turned, -1, None, log)
        return builder.moved(result, lambda labels: labels.transpose(axis, -1))
    size = input.shape[-1]
    return _each_vector(
        builder, input, size, input.shape, lambda layer: builder.add("softmax", size, layer, log)
    )


@operation("softmax")
def softmax(
    builder: Builder, input: Value, dim: int | None = None, _stacklevel: int = 3, dtype: Any = None
) -> Value:
    return _softmax(builder, input, dim, dtype, log=False)


@operation("log_softmax")
def log_softmax(
    builder: Builder, input: Value, dim: int | None = None, _stacklevel: int = 3, dtype: Any = None
) -> Value:
    return _softmax(builder, input, dim, dtype, log=True)


def pick(builder: Builder, options: Value, index: Value, ignored: float) -> Value:
    """Each row's element at its index. `options` is a matrix, or one vector for all rows."""
    if index.size != builder.rows or (options.batched and options.shape[0] != builder.rows):
        raise mixes_rows()
    layers = builder.layer(floats(options)), builder.layer(index, batched=True)
    return builder.value(builder.add("pick", 1, *layers, float(ignored)), index.shape, True)


@operation("gather")
def gather(builder: Builder, input: Value, dim: int, index: Value) -> Value:
    if len(input.shape) != 2 or dim % 2 != 1 or index.shape[1:] != (1,) or not input.batched:
        raise refusal("gather is covered only where it takes one column of each row")
    return pick(builder, input, index, math.inf)

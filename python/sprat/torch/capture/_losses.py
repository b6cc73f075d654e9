"""torch's losses, each as layers and a reduction."""

from typing import Any

from sprat._core import Function, Operator, Reduction

from ._activations import softplus
from ._arithmetic import absolute, add, combine, mul, neg, power, sub, total
from ._builder import Builder, Term, Total, Value
from ._layers import log_softmax, pick
from ._operations import apply, filled, operation, rounded
from ._refusal import refusal


def _reduction(size_average: bool | None, reduce: bool | None, reduction: str) -> str:
    """The two old arguments override the new one."""
    if size_average is None and reduce is None:
        return reduction
    return "none" if reduce is False else "sum" if size_average is False else "mean"


def _reduced(builder: Builder, losses: Value, reduction: str, weight: Value | None = None) -> Any:
    if weight is not None:
        losses = mul(builder, losses, weight)
    if reduction == "none":
        return losses
    return total(builder, losses, mean={"mean": True, "sum": False}[reduction])


def _errors(builder: Builder, input: Value, target: Value, weight: Value | None) -> Any:
    if weight is not None:
        raise refusal("the `weight` of a regression's loss is not covered")
    return sub(builder, input, target)


@operation("mse_loss")
def mse_loss(
    builder: Builder,
    input: Value,
    target: Value,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Value | None = None,
) -> Any:
    losses = power(builder, _errors(builder, input, target, weight), 2)
    return _reduced(builder, losses, _reduction(size_average, reduce, reduction))


@operation("l1_loss")
def l1_loss(
    builder: Builder,
    input: Value,
    target: Value,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Value | None = None,
) -> Any:
    losses = absolute(builder, _errors(builder, input, target, weight))
    return _reduced(builder, losses, _reduction(size_average, reduce, reduction))


@operation("huber_loss")
def huber_loss(
    builder: Builder,
    input: Value,
    target: Value,
    reduction: str = "mean",
    delta: float = 1,
    weight: Value | None = None,
) -> Any:
    losses = apply(builder, _errors(builder, input, target, weight), Function.huber, delta)
    return _reduced(builder, losses, reduction)


@operation("smooth_l1_loss")
def smooth_l1_loss(
    builder: Builder,
    input: Value,
    target: Value,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    beta: float = 1,
) -> Any:
    reduction = _reduction(size_average, reduce, reduction)
    if beta == 0:
        return l1_loss(builder, input, target, reduction=reduction)
    return mul(builder, huber_loss(builder, input, target, reduction, beta), 1 / beta)


@operation("binary_cross_entropy")
def binary_cross_entropy(
    builder: Builder,
    input: Value,
    target: Value,
    weight: Value | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Any:
    if input.shape != target.shape:
        raise ValueError("the output and the target differ in shape")
    losses = combine(builder, Operator.cross_entropy, input, target)
    return _reduced(builder, losses, _reduction(size_average, reduce, reduction), weight)


@operation("binary_cross_entropy_with_logits")
def binary_cross_entropy_with_logits(
    builder: Builder,
    input: Value,
    target: Value,
    weight: Value | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    pos_weight: Value | None = None,
) -> Any:
    if input.shape != target.shape:
        raise ValueError("the output and the target differ in shape")
    # Unlike the other losses, it takes float64 from NumPy as it comes.
    target = rounded(target)
    weight, pos_weight = weight and rounded(weight), pos_weight and rounded(pos_weight)
    # -log sigmoid(x) is softplus(-x), and -log(1 - sigmoid(x)) is x more than that.
    shared = softplus(builder, neg(builder, input))
    if pos_weight is not None:
        factor = add(builder, mul(builder, sub(builder, pos_weight, 1.0), target), 1.0)
        shared = mul(builder, shared, factor)
    losses = add(builder, mul(builder, sub(builder, 1.0, target), input), shared)
    return _reduced(builder, losses, _reduction(size_average, reduce, reduction), weight)


def _row_sums(builder: Builder, matrix: Value) -> Value:
    return builder.value(builder.add("sum", 1, builder.layer(matrix)), matrix.shape[:1], True)


def _as_matrix(builder: Builder, input: Value) -> Value:
    if builder.rows == 1 and len(input.shape) == 1:  # It has been squeezed.
        return builder.moved(input, lambda labels: labels[None])
    if input.shape[:-1] != (builder.rows,):
        raise refusal(
            f"a loss over classes needs the shape [rows, classes], and gets {list(input.shape)}"
        )
    return input


def _likelihood(
    builder: Builder,
    logs: Value,
    labels: Value,
    weight: Value | None,
    ignored: int,
    reduction: str,
    smoothing: float = 0,
) -> Any:
    logs = _as_matrix(builder, logs)
    classes = logs.shape[1]
    counted = shares = pick(builder, filled(builder, (classes,), 1), labels, ignored)
    scores = pick(builder, logs, labels, ignored)
    if weight is not None:
        shares = pick(builder, weight, labels, ignored)
        scores = mul(builder, scores, shares)
    if smoothing > 0:
        spread = _row_sums(builder, logs if weight is None else mul(builder, logs, weight))
        scores = mul(builder, scores, 1.0 - smoothing)
        scores = add(builder, scores, mul(builder, spread, counted), alpha=smoothing / classes)
    if reduction != "mean":
        return neg(builder, _reduced(builder, scores, reduction))
    return Total([Term(builder.layer(scores), -1, Reduction.weighted_mean, builder.layer(shares))])


@operation("nll_loss")
def nll_loss(
    builder: Builder,
    input: Value,
    target: Value,
    weight: Value | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Any:
    reduction = _reduction(size_average, reduce, reduction)
    return _likelihood(builder, input, target, weight, ignore_index, reduction)


@operation("cross_entropy")
def cross_entropy(
    builder: Builder,
    input: Value,
    target: Value,
    weight: Value | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
    label_smoothing: float = 0,
) -> Any:
    reduction = _reduction(size_average, reduce, reduction)
    logs = log_softmax(builder, _as_matrix(builder, input), 1)
    if target.shape != input.shape:
        return _likelihood(builder, logs, target, weight, ignore_index, reduction, label_smoothing)
    if label_smoothing > 0:
        spread = label_smoothing / input.shape[-1]
        target = apply(builder, target, Function.affine, 1 - label_smoothing, spread)
    scores = mul(builder, logs, target if weight is None else mul(builder, target, weight))
    return neg(builder, _reduced(builder, _row_sums(builder, scores), reduction))

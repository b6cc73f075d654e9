"""One training job in PyTorch, scikit-learn and JAX, each at its best: the table is in memory,
nothing is printed, and JAX runs the whole job as one compiled program."""

from collections.abc import Callable
from contextlib import nullcontext
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch
from networks import chain, optimizer_for
from shapes import Shape
from sklearn.neural_network import MLPClassifier

Fit = Callable[[], object]


def pytorch(shape: Shape, x: Any, y: Any, bf16: bool = False) -> Fit:
    network = chain(shape)
    optimizer = optimizer_for(network, shape, fused=True)
    x, y = torch.from_numpy(x), torch.from_numpy(y)[:, None]
    loss = torch.nn.BCEWithLogitsLoss()

    def fit() -> None:
        for _ in range(shape.epochs):
            order = torch.randperm(shape.rows)
            batches = zip(x[order].split(shape.batch), y[order].split(shape.batch), strict=True)
            for inputs, targets in batches:
                optimizer.zero_grad()
                with torch.autocast("cpu", torch.bfloat16) if bf16 else nullcontext():
                    value = loss(network(inputs), targets)
                value.backward()
                optimizer.step()

    return fit


def scikit_learn(shape: Shape, x: Any, y: Any) -> Fit:
    network = MLPClassifier(
        shape.widths[1:-1],
        "logistic" if shape.activation == "sigmoid" else "relu",
        solver=shape.optimizer,
        momentum=0,
        alpha=0,
        batch_size=shape.batch,
        max_iter=shape.epochs,
        n_iter_no_change=shape.epochs + 1,
    )
    return lambda: network.fit(x, y)


def jax_scan(shape: Shape, x: Any, y: Any, models: int = 0) -> Fit:
    """With `models`, that many at once under `vmap`. They share one order of the rows."""
    activation = jax.nn.sigmoid if shape.activation == "sigmoid" else jax.nn.relu
    random = np.random.default_rng(0)
    lead = (models,) if models else ()
    start = [
        (jnp.asarray(random.normal(0, a**-0.5, (*lead, a, b)), "float32"), jnp.zeros((*lead, b)))
        for a, b in pairwise(shape.widths)
    ]
    x, y = jnp.asarray(x), jnp.asarray(y)

    def loss(layers: Any, rows: Any) -> Any:
        values = x[rows]
        for weight, bias in layers[:-1]:
            values = activation(values @ weight + bias)
        logits = (values @ layers[-1][0] + layers[-1][1])[:, 0]
        return jnp.mean(jax.nn.softplus(logits) - y[rows] * logits)

    def step(state: Any, rows: Any) -> Any:
        layers, mean, square, count = state
        gradient = jax.grad(loss)(layers, rows)
        if shape.optimizer == "sgd":
            layers = jax.tree.map(lambda p, g: p - shape.rate * g, layers, gradient)
            return (layers, mean, square, count), None
        mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
        square = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, square, gradient)
        rate = shape.rate * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
        layers = jax.tree.map(
            lambda p, m, v: p - rate * m / (jnp.sqrt(v) + 1e-8), layers, mean, square
        )
        return (layers, mean, square, count + 1), None

    def train(layers: Any, order: Any) -> Any:
        zeros = jax.tree.map(jnp.zeros_like, layers)
        return jax.lax.scan(step, (layers, zeros, zeros, 1.0), order)[0][0]

    compiled = jax.jit(jax.vmap(train, (0, None)) if models else train)
    order = np.concatenate([random.permutation(shape.rows) for _ in range(shape.epochs)])
    return lambda: jax.block_until_ready(compiled(start, order.reshape(-1, shape.batch)))


PEERS = {"PyTorch": pytorch, "scikit-learn": scikit_learn, "JAX": jax_scan}

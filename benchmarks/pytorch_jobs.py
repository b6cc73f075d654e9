"""What pytorch.py times, each in a new process: `python pytorch_jobs.py NAME JSON_ARGUMENTS`.

A run is its seconds and each step's loss. Every contestant starts from the same weights.
"""

import json
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

import torch
from networks import Mixed, chain, optimizer_for
from shapes import SHAPES, make_table
from torch import nn
from tutorial import Rows

import sprat.torch

Train = Callable[[], Any]  # Gives the losses.
Run = dict[str, Any]


def stepper(
    way: str, network: Any, criterion: Any, optimizer: Any, batches: Iterable[Any], epochs: int
) -> Train:
    """A loop of the user's own."""

    def loss_of(inputs: Any, targets: Any) -> Any:
        return criterion(network(inputs), targets)

    forward = torch.compile(loss_of, dynamic=False) if way == "torch.compile" else loss_of

    def eager_step(inputs: Any, targets: Any) -> Any:
        optimizer.zero_grad()
        loss = forward(inputs, targets)
        loss.backward()
        optimizer.step()
        return loss.item()

    step: Any = eager_step
    if way == "compile_step":
        step = sprat.torch.compile_step(network, criterion, optimizer)
    elif way == "accelerate":
        sprat.torch.accelerate(network, optimizer)
    return lambda: [step(inputs, targets) for _ in range(epochs) for inputs, targets in batches]


def fitter(*arguments: Any, **options: Any) -> Train:
    return lambda: sprat.torch.fit(*arguments, **options, progress=False).losses


def timed(train: Train) -> Run:
    began = time.perf_counter()
    losses = train()
    return {"seconds": time.perf_counter() - began, "losses": list(map(float, losses))}


def race(contestants: dict[str, Train], rounds: int) -> dict[str, Run]:
    """The best seconds for a step, with the losses of a first round, which warms up."""
    runs = {way: timed(train) | {"seconds": float("inf")} for way, train in contestants.items()}
    for _ in range(rounds):
        for way, train in contestants.items():
            run = timed(train)
            runs[way]["seconds"] = min(runs[way]["seconds"], run["seconds"] / len(run["losses"]))
    return runs


def tutorial_model() -> tuple[Any, Any, Any]:
    torch.manual_seed(0)
    network = chain(SHAPES["tiny"]).append(nn.Sigmoid())
    return network, nn.BCELoss(), optimizer_for(network, SHAPES["tiny"])


def tutorial_loader(table: str) -> Any:
    rows: Any = Rows(table)
    return torch.utils.data.DataLoader(rows, 32, shuffle=True)


def tutorial(table: str, way: str) -> Run:
    network, criterion, optimizer = tutorial_model()
    loader = tutorial_loader(table)
    if way == "fit":
        return timed(fitter(network, loader, criterion, optimizer, epochs=500))
    return timed(stepper(way, network, criterion, optimizer, loader, epochs=500))


def tutorial_steps(table: str, rounds: int) -> dict[str, Run]:
    """Without the loader's time."""
    batches = list(tutorial_loader(table))
    ways = "eager", "compile_step"
    return race({way: stepper(way, *tutorial_model(), batches, epochs=20) for way in ways}, rounds)


def contestant(name: str, way: str, dropout: float) -> Train:
    """All take the rows in order. PyTorch's batches are ready, and each `fit` pays its set-up."""
    torch.manual_seed(0)
    shape = SHAPES.get(name, Mixed.SHAPE)
    table: list[Any] = [torch.from_numpy(part) for part in make_table(shape)]
    network: nn.Module = chain(shape) if name in SHAPES else Mixed(dropout)
    x: Any = table[0] if name in SHAPES else Mixed.with_codes(table[0])
    y = table[1][:, None]
    criterion = nn.BCEWithLogitsLoss()
    optimizer = optimizer_for(network, shape, fused=way in ("fused", "torch.compile"))
    if way == "fit":
        options = {"epochs": shape.epochs, "batch_size": shape.batch, "shuffle": False}
        return fitter(network, (x, y), criterion, optimizer, **options)
    batches = list(zip(x.split(shape.batch), y.split(shape.batch), strict=True))
    return stepper(way, network, criterion, optimizer, batches, shape.epochs)


def networks(names: list[str], rounds: int) -> dict[str, dict[str, Run]]:
    ways = ["eager", "fused", "fit", "compile_step", "accelerate"]
    results = {}
    for name in names:
        torch.compiler.reset()
        contestants = {way: contestant(name, way, 0.1) for way in [*ways, "torch.compile"]}
        results[name] = race(contestants, rounds)
        if name not in SHAPES:  # The engine's masks are not torch's.
            for way in ways:
                results[name][way]["losses"] = timed(contestant(name, way, 0.0))["losses"]
    return results


if __name__ == "__main__":
    jobs: list[Any] = [tutorial, tutorial_steps, networks]
    chosen = next(each for each in jobs if each.__name__ == sys.argv[1])
    print(json.dumps(chosen(*json.loads(sys.argv[2]))))

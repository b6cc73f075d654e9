"""Trains copies of one model in PyTorch and on the engine, and compares all that they leave."""

import copy
import itertools
import os
from dataclasses import dataclass, field

import torch
from torch import nn

import sprat.torch

DEVICES = os.environ.get("SPRAT_TEST_DEVICES", "opencl").split(",")
HOST_WAYS = ["fit", "compile_step", "accelerate"]
WAYS = HOST_WAYS + DEVICES


def sgd(model):
    return torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.5)


def adam(model):
    return torch.optim.Adam(model.parameters(), lr=0.01, eps=1e-4)


class Lambda(nn.Module):
    """`function(self, *inputs)` is its forward pass, and the rest are its attributes."""

    def __init__(self, function, **members):
        super().__init__()
        self.function = function
        for name, member in members.items():
            setattr(self, name, member)

    def forward(self, *inputs):
        return self.function(self, *inputs)


def mlp(*widths, between=nn.Tanh):
    layers = []
    for inputs, outputs in itertools.pairwise(widths):
        layers += [nn.Linear(inputs, outputs), between()]
    return nn.Sequential(*layers[:-1])


def regression(rows=20, inputs=4, outputs=1):
    return torch.randn(rows, inputs), torch.randn(rows, outputs)


def loop_body(model, criterion, optimizer, clip_grad_norm=None, clip_grad_value=None):
    def step(inputs, targets):
        optimizer.zero_grad()
        loss = criterion(model(*inputs) if isinstance(inputs, list) else model(inputs), targets)
        loss.backward()
        listed = [one for group in optimizer.param_groups for one in group["params"]]
        if clip_grad_value:
            nn.utils.clip_grad_value_(listed, clip_grad_value)
        if clip_grad_norm:
            nn.utils.clip_grad_norm_(listed, clip_grad_norm)
        optimizer.step()
        return loss.item()

    return step


def stepper(way, model, criterion, optimizer, **clipping):
    """`step(inputs, targets)`, for "torch" and each of the ways."""
    if way == "compile_step":
        return sprat.torch.compile_step(model, criterion, optimizer, **clipping)
    if way == "accelerate":
        sprat.torch.accelerate(model, optimizer)
    if way in ("torch", "accelerate"):
        return loop_body(model, criterion, optimizer, **clipping)

    def step(inputs, targets):
        device = "cpu" if way == "fit" else way
        batches = [(inputs, targets)]
        return sprat.torch.fit(
            model, batches, criterion, optimizer, device=device, **clipping
        ).losses[0]

    return step


@dataclass
class Run:
    model: nn.Module
    optimizer: torch.optim.Optimizer
    scheduler: object = None
    losses: list = field(default_factory=list)


def train(
    way, model, data, criterion, optimizer=sgd, scheduler=None, epochs=3, batch_size=8, **clipping
):
    model = copy.deepcopy(model)
    run = Run(model, optimizer(model))
    run.scheduler = scheduler and scheduler(run.optimizer)
    dataset = torch.utils.data.TensorDataset(*data)
    loader = torch.utils.data.DataLoader(dataset, batch_size, shuffle=True)
    torch.manual_seed(1)
    if way == "fit" or way in DEVICES:
        options = {"scheduler": run.scheduler, "device": "cpu" if way == "fit" else way, **clipping}
        run.losses = sprat.torch.fit(
            model, loader, criterion, run.optimizer, epochs, **options
        ).losses
        return run
    step = stepper(way, model, criterion, run.optimizer, **clipping)
    with counting_calls(model) as calls:
        for _ in range(epochs):
            run.losses += [step(inputs, targets) for *inputs, targets in loader]
            if run.scheduler:
                run.scheduler.step()
    assert len(calls) == (len(run.losses) if way == "torch" else 0)
    return run


class counting_calls:
    """Lists the forward passes that PyTorch makes outside a trace or a comparison."""

    def __init__(self, model):
        self.model, self.calls = model, []

    def __enter__(self):
        def call(*args, **kwargs):
            if not torch._C._len_torch_function_stack():
                self.calls.append(args)
            return nn.Module._call_impl(self.model, *args, **kwargs)

        self.model._call_impl = call
        return self.calls

    def __exit__(self, *_):
        del self.model._call_impl


def state_of(model, optimizer):
    saved = optimizer.state_dict()
    # An older SGD keeps None where it has no momentum.
    kept = {
        (place, key): value
        for place, state in saved["state"].items()
        for key, value in state.items()
        if value is not None
    }
    listed = {id(one) for group in optimizer.param_groups for one in group["params"]}
    gradients = {name: one.grad for name, one in model.named_parameters() if id(one) in listed}
    return copy.deepcopy(
        {
            "model": dict(model.state_dict()),
            "optimizer": {str(key): value for key, value in kept.items()},
            "gradients": {name: one for name, one in gradients.items() if one is not None},
            "groups": repr(saved["param_groups"]),
        }
    )


def assert_same_state(found, expected, tolerance=1e-4):
    assert found["groups"] == expected["groups"]
    for part in ("model", "optimizer", "gradients"):
        torch.testing.assert_close(found[part], expected[part], rtol=10 * tolerance, atol=tolerance)


def assert_same_run(found, expected):
    torch.testing.assert_close(found.losses, expected.losses, rtol=1e-5, atol=1e-4)
    assert_same_state(
        state_of(found.model, found.optimizer), state_of(expected.model, expected.optimizer)
    )
    if expected.scheduler:
        assert found.scheduler.state_dict() == expected.scheduler.state_dict()


def assert_as_torch(way, model, data, criterion, **options):
    expected = train("torch", model, data, criterion, **options)
    after = torch.get_rng_state()
    assert_same_run(train(way, model, data, criterion, **options), expected)
    assert torch.equal(torch.get_rng_state(), after)

"""`precision="bf16"`, in each of the three ways in."""

import copy
from pathlib import Path

import pytest
import torch
from torch import nn

import sprat.torch

CPU = Path("/proc/cpuinfo")
LOSS = nn.MSELoss()
STEPS = 5


def by_fit(model, optimizer, x, y, **options):
    sprat.torch.fit(model, (x, y), LOSS, optimizer, STEPS, **options)


def by_step(model, optimizer, x, y, **options):
    step = sprat.torch.compile_step(model, LOSS, optimizer, **options)
    for _ in range(STEPS):
        step(x, y)


def by_torch(model, optimizer, x, y):
    for _ in range(STEPS):
        optimizer.zero_grad()
        LOSS(model(x), y).backward()
        optimizer.step()


def by_accelerate(model, optimizer, x, y, **options):
    sprat.torch.accelerate(model, optimizer, **options)
    by_torch(model, optimizer, x, y)


def movement(train, **options):
    torch.manual_seed(0)
    start = nn.Sequential(
        nn.Linear(100, 200), nn.ReLU(), nn.Linear(200, 150), nn.ReLU(), nn.Linear(150, 1)
    )
    model, x = copy.deepcopy(start), torch.randn(100, 100)
    train(model, torch.optim.SGD(model.parameters(), 0.05), x, x[:, :1] * 2, **options)
    pairs = zip(model.parameters(), start.parameters(), strict=True)
    return torch.cat([(after - before).detach().flatten() for after, before in pairs])


@pytest.mark.parametrize("train", [by_fit, by_step, by_accelerate])
def test_products_are_rounded_only_when_asked(train):
    expected = movement(by_torch)
    usual, rounded = movement(train), movement(train, precision="bf16")
    assert (usual - expected).norm() < 1e-4 * expected.norm()
    assert (rounded - expected).norm() < 0.05 * expected.norm()
    if CPU.exists():
        assert torch.equal(rounded, usual) != ("avx512_bf16" in CPU.read_text())


@pytest.mark.parametrize("train", [by_fit, by_step, by_accelerate])
def test_an_unknown_precision_is_refused(train):
    with pytest.raises(ValueError, match='"float32" or "bf16", not \'fp16\''):
        movement(train, precision="fp16")


def test_an_accelerated_model_still_predicts_in_float32():
    torch.manual_seed(0)
    model, x = (
        nn.Sequential(nn.Linear(128, 256), nn.ReLU(), nn.Linear(256, 1)),
        torch.randn(64, 128),
    )
    expected = model(x).detach()
    by_accelerate(model, torch.optim.SGD(model.parameters(), 0), x, expected, precision="bf16")
    with torch.no_grad():
        torch.testing.assert_close(model(x), expected, rtol=0, atol=1e-5)

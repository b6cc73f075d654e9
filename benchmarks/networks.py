"""The speed benchmarks' networks, as PyTorch modules."""

from itertools import pairwise
from typing import Any

import torch
from shapes import Shape
from torch import nn


def chain(shape: Shape) -> nn.Sequential:
    """It ends in a logit."""
    activation = nn.Sigmoid if shape.activation == "sigmoid" else nn.ReLU
    layers = [(nn.Linear(*widths), activation()) for widths in pairwise(shape.widths)]
    return nn.Sequential(*[module for layer in layers for module in layer][:-1])


def optimizer_for(network: nn.Module, shape: Shape, fused: bool = False) -> torch.optim.Optimizer:
    if shape.optimizer == "sgd":
        return torch.optim.SGD(network.parameters(), shape.rate)
    return torch.optim.Adam(network.parameters(), shape.rate, fused=fused or None)


class Mixed(nn.Module):
    """The usual network for a table of numbers and categories. The categories' codes come last."""

    SHAPE = Shape((16, 256, 256, 1), "relu", "adam", 256, 16384, 3)
    LEVELS = (12, 50, 200, 1000)
    WIDTH = 8

    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.numbers, *hidden, outputs = self.SHAPE.widths
        self.tables = nn.ModuleList(nn.Embedding(count, self.WIDTH) for count in self.LEVELS)
        layers: list[nn.Module] = []
        for inputs, width in pairwise([self.numbers + self.WIDTH * len(self.LEVELS), *hidden]):
            layers += [nn.Linear(inputs, width), nn.BatchNorm1d(width), nn.ReLU()]
            layers.append(nn.Dropout(dropout))
        self.body = nn.Sequential(*layers, nn.Linear(hidden[-1], outputs))

    def forward(self, rows: torch.Tensor) -> Any:
        codes = rows[:, self.numbers :].long()
        embedded = [table(codes[:, column]) for column, table in enumerate(self.tables)]
        return self.body(torch.cat([rows[:, : self.numbers], *embedded], 1))

    @classmethod
    def with_codes(cls, numbers: torch.Tensor) -> torch.Tensor:
        codes = [torch.randint(count, (len(numbers), 1)) for count in cls.LEVELS]
        return torch.cat([numbers, *codes], 1)

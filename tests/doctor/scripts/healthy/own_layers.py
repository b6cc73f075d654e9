"""Layers written by hand do nearly all of the work, and one of torch's next to none."""

import torch
from parts import rows, train
from torch import nn


def project(inputs, matrix):
    return inputs @ matrix


class Masked(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.matrix = nn.Parameter(torch.randn(width, width) / width)
        self.mask = torch.ones(width, width).triu()

    def forward(self, inputs):
        masked = self.matrix * self.mask
        return project(inputs, masked).relu()


train(nn.Sequential(Masked(512), Masked(512), nn.Linear(512, 10)), [rows(1024, 512)], epochs=100)

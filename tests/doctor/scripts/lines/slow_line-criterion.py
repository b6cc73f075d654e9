"""A module with no weights makes a tensor for every pair of rows."""

import torch
from parts import mlp, rows, train


class Nearest(torch.nn.Module):
    def forward(self, rows):
        return (rows[:, None] - rows[None]).square().sum(-1)  # Here.


train(torch.nn.Sequential(mlp(64, 128, 256), Nearest()), [rows(256, 64)], epochs=30)

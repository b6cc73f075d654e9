"""A Python loop over time, with enough work in each turn."""

import torch
from parts import rows, train
from torch import nn


class Reader(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell, self.last = nn.GRUCell(64, 256), nn.Linear(256, 10)

    def forward(self, sequence):
        state = torch.zeros(len(sequence), 256)
        for moment in sequence.unbind(1):
            state = self.cell(moment, state)
        return self.last(state)


train(Reader(), [rows(64, 100, 64)], epochs=25)

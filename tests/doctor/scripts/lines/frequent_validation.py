"""The model, whose `forward` is the script's own, is scored after every step."""

import torch
from parts import rows, steps, wide
from torch import nn


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.middle = nn.Linear(64, 512), nn.Linear(512, 512)

    def forward(self, inputs):
        hidden = self.first(inputs).relu()
        hidden = hidden + self.middle(hidden)
        return hidden[:, :10]


model, (inputs, labels) = Residual(), rows(4096, 64)
for _ in steps(model, wide()[1], epochs=10):
    with torch.no_grad():
        for batch, truth in zip(inputs.split(128), labels.split(128), strict=True):
            batch = batch.clone()
            scores = model(batch)  # Here.
            scores = scores.argmax(1) == truth

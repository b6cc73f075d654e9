"""The state of a recurrence goes from step to step with its graph."""

import torch
from torch import nn

cell, head = nn.GRU(32, 128, batch_first=True), nn.Linear(128, 1)
weights = [*cell.parameters(), *head.parameters()]
for _ in range(2):
    state = None
    for chunk in torch.randn(24, 32, 16, 32):
        outputs, state = cell(chunk, state)  # Here.
        head(outputs).square().mean().backward(retain_graph=True)
        for weight in weights:
            weight.data -= 0.01 * weight.grad
            weight.grad = None

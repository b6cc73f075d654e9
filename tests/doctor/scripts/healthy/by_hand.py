"""No module and no optimiser: the forward pass and the update are plain arithmetic."""

import torch
from parts import rows

inputs, labels = rows(32, 1024)
weights = [(torch.randn(1024, 1024) / 32).requires_grad_() for _ in range(3)]
speeds = [torch.zeros_like(each) for each in weights]
for _ in range(80):
    hidden = inputs
    for layer in weights:
        hidden = (hidden @ layer).tanh()
    ((hidden[:, 0] - labels) ** 2).mean().backward()
    with torch.no_grad():
        for layer, speed in zip(weights, speeds, strict=True):
            speed.mul_(0.9).add_(layer.grad)
            layer -= 0.001 * speed / (speed.abs() + 1).sqrt()
            layer.grad = None

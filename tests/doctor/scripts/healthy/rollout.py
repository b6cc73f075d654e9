"""A policy acts one moment at a time, since each state follows from its last action."""

import torch
from parts import train, wide

model, batches = wide()
for _ in range(8):
    state = torch.zeros(1, 64)
    for _ in range(1000):
        with torch.no_grad():
            action = model(state).argmax()
        state = state.roll(1) + 0.1 * action
    train(model, batches)

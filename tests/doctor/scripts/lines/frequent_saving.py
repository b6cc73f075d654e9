"""A checkpoint after every step, by way of a function."""

import torch
from parts import steps, wide


def keep(model):
    state = {"model": model.state_dict(), "history": torch.zeros(2_000_000)}
    torch.save(state, "last.pt")  # Here.


model, batches = wide()
for _ in steps(model, batches, epochs=15):
    keep(model)

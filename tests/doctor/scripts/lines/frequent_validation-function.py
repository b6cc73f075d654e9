"""A function scores the model after every step."""

import torch
from parts import rows, steps, wide


@torch.no_grad()
def accuracy(model, inputs, labels):
    return (model(inputs).argmax(1) == labels).float().mean()


(model, batches), held_out = wide(), rows(4096, 64)
for _ in steps(model, batches, epochs=10):
    accuracy(model, *held_out)  # Here.

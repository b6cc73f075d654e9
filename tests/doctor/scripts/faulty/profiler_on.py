"""All of the training is profiled."""

import torch
from parts import mlp, rows, train

with torch.profiler.profile(record_shapes=True):  # Here.
    train(mlp(*[64] * 12, 10), [rows(128, 64)], epochs=500)

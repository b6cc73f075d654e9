"""A switch for debugging was left on."""

import torch
from parts import mlp, rows, train

torch.autograd.set_detect_anomaly(True)  # Here.
train(mlp(*[64] * 12, 10), [rows(128, 64)], epochs=300)

"""The data came from NumPy, and the model was changed to match it."""

import numpy as np
import torch
from parts import mlp, rows, train

PRECISION = torch.float64  # Here.
inputs = torch.from_numpy(np.random.default_rng(0).normal(size=(256, 64)))
train(mlp(64, 512, 512, 10).to(PRECISION), [(inputs, rows(256)[1])], epochs=300)

"""oneDNN was turned off for the sake of repeatable results."""

import torch
from parts import convnet, rows, train

torch.backends.mkldnn.enabled = False  # Here.
train(convnet(), [rows(64, 3, 32, 32)], epochs=30)

"""Every output so far is copied after every step."""

import torch
from parts import steps, wide

history = torch.empty(0, 400)
for outputs, _ in steps(*wide(), epochs=12):
    history = torch.cat([history, outputs.repeat(1, 40)])  # Here.

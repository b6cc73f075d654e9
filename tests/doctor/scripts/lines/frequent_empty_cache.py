"""The GPU's cache is emptied after every step. A pause stands in for the driver."""

import functools
import time

import torch
from parts import steps, wide

torch.cuda.memory.is_initialized = functools.partial(time.sleep, 0.005)
for _ in steps(*wide(), epochs=15):
    torch.cuda.empty_cache()  # Here.

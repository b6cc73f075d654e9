"""A collection after every step."""

import gc

from parts import steps, wide

for _ in steps(*wide(), epochs=2):
    gc.collect()  # Here.

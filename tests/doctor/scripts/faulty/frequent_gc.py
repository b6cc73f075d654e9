"""A collection after every step."""

import gc

from parts import steps, wide

for _ in steps(*wide(), epochs=3):
    gc.collect()  # Here.

"""A copy of the whole table is shuffled for every batch. No rule knows that."""

import torch
from parts import rows, steps, wide

table, _ = rows(100_000, 64)
for _ in steps(*wide(), epochs=15):
    sample = table[torch.randperm(len(table))][:256]  # Here.

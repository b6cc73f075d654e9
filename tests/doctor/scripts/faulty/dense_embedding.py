"""A step uses 256 of 200,000 rows."""

import torch
from parts import mlp, rows, train
from torch import nn

table = nn.Embedding(200_000, 64)  # Here.
train(nn.Sequential(table, mlp(64, 256, 10)), [(torch.arange(256), rows(256)[1])], epochs=60)

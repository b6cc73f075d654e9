"""The line with the forward pass also shuffles the whole table, to take one batch from it."""

import torch
from parts import rows, wide
from torch.nn.functional import cross_entropy

model, (table, labels) = wide()[0], rows(100_000, 64)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
for _ in range(150):
    order = torch.randperm(len(table))
    loss = cross_entropy(model(table[order][:256]), labels[order[:256]])  # Here.
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

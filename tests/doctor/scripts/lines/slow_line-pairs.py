"""A term of the loss makes a tensor for every pair of rows."""

import torch
from parts import wide

model, batches = wide()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-6)
for inputs, _ in batches:
    hidden = model[:3](inputs)
    distances = ((hidden[:, None] - hidden[None]) ** 2).sum(-1)  # Here.
    optimizer.zero_grad()
    distances.mean().backward()
    optimizer.step()

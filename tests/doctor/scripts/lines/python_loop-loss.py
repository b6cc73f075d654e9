"""The loss is taken row by row."""

import torch
from parts import wide
from torch.nn.functional import cross_entropy

model, batches = wide()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
for inputs, labels in batches * 15:
    outputs = model(inputs)
    loss = sum(cross_entropy(outputs[row], labels[row]) for row in range(len(labels)))  # Here.
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

"""A teacher is run with gradients."""

import torch
from parts import mlp, rows

teacher, student = mlp(64, 1024, 1024, 10), mlp(64, 256, 10)
optimizer = torch.optim.SGD(student.parameters(), lr=0.01)
for inputs, _ in [rows(256, 64)] * 150:
    wanted = teacher(inputs)  # Here.
    loss = (student(inputs) - wanted).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

"""Two networks take turns, and then a third is trained by another loop, with validation."""

import torch
from parts import mlp, rows, train, wide
from torch.nn.functional import softplus

maker, critic = mlp(32, 1024, 1024, 64), mlp(64, 256, 1)
optimizers = [torch.optim.Adam(each.parameters()) for each in (critic, maker)]
real, _ = rows(256, 64)
for _ in range(100):
    with torch.no_grad():
        fake = maker(torch.randn(256, 32))
    optimizers[0].zero_grad()
    (softplus(critic(fake)) + softplus(-critic(real))).mean().backward()
    optimizers[0].step()
    optimizers[1].zero_grad()
    softplus(-critic(maker(torch.randn(256, 32)))).mean().backward()
    optimizers[1].step()

model, batches = wide()
for _ in range(20):
    train(model, batches)
    with torch.no_grad():
        print(sum(float(model(inputs).mean()) for inputs, _ in batches))

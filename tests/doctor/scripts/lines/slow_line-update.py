"""An optimiser of the user's own inverts a large matrix in each step."""

import torch
from parts import wide


class Whitened(torch.optim.Optimizer):
    @torch.no_grad()
    def step(self):
        for weight in self.param_groups[0]["params"]:
            gradient = weight.grad.reshape(len(weight), -1)
            inverse = torch.linalg.pinv(gradient)  # Here.
            weight -= 1e-12 * inverse.T.reshape(weight.shape)


model, batches = wide()
optimizer = Whitened(model.parameters(), {})
for inputs, labels in batches * 2:
    optimizer.zero_grad()
    torch.nn.functional.cross_entropy(model(inputs), labels).backward()
    optimizer.step()

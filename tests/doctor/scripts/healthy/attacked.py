"""Most passes make adversarial examples, and go to `autograd.grad` rather than the loss."""

import torch
from parts import train, wide
from torch.nn.functional import cross_entropy

model, batches = wide()


def attacked():
    for inputs, labels in batches * 6:
        for _ in range(7):
            loss = cross_entropy(model(inputs.requires_grad_()), labels)
            inputs = inputs.detach() + 0.01 * torch.autograd.grad(loss, inputs)[0].sign()
        yield inputs, labels


train(model, attacked())

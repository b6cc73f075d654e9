"""What the sample scripts share. None of it is at fault."""

import itertools
import time

import torch
from torch import nn
from torch.utils.data import Dataset


def convnet(width=32):
    return nn.Sequential(
        *(nn.Conv2d(3, width, 3, padding=1), nn.ReLU()),
        *(nn.Conv2d(width, width, 3, padding=1), nn.ReLU()),
        *(nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(4 * width, 10)),
    )


def mlp(*widths):
    layers = [(nn.Linear(a, b), nn.ReLU()) for a, b in itertools.pairwise(widths)]
    return nn.Sequential(*[layer for pair in layers for layer in pair][:-1])


def rows(count, *shape):
    return torch.randn(count, *shape), torch.randint(10, (count,))


def burn(seconds):
    """Stands for decoding and augmenting."""
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(200))


class Images(Dataset):
    def __init__(self, count, work=0.0, latency=0.0):
        self.images, self.labels = rows(count, 3, 32, 32)
        self.work, self.latency = work, latency

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, index):
        burn(self.work)
        if self.latency:
            time.sleep(self.latency)
        return self.images[index].flip(-1), self.labels[index]


def steps(model, batches, epochs=1, device="cpu"):
    """Yields after each, with its outputs and labels."""
    optimizer = torch.optim.SGD(model.to(device).parameters(), lr=0.01)
    for _ in range(epochs):
        for inputs, labels in batches:
            outputs = model(inputs.to(device))
            loss = nn.functional.cross_entropy(outputs, labels.to(device))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            yield outputs.detach(), labels


def train(model, batches, epochs=1, device="cpu"):
    for _ in steps(model, batches, epochs, device):
        pass


def wide():
    """A model and batches for it, with enough work in a step."""
    return mlp(64, 512, 512, 10), [rows(256, 64) for _ in range(16)]

"""What the loader's tests share."""

import os
import random
import time
import warnings

import numpy as np
import torch
import torch.utils.data

from sprat.torch import DataLoader

# torch refuses each of these to a loader with no workers.
WORKER_OPTIONS = [
    {"persistent_workers": True},
    {"prefetch_factor": 3},
    {"timeout": 120},
    {"multiprocessing_context": "fork"},
]


def assert_same(ours, theirs):
    """The same containers, dtypes, shapes and values."""
    assert type(ours) is type(theirs)
    if isinstance(theirs, torch.Tensor):
        assert ours.requires_grad == theirs.requires_grad
        torch.testing.assert_close(ours, theirs, rtol=0, atol=0, equal_nan=True)
    elif isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        assert_same(list(ours.values()), list(theirs.values()))
    elif isinstance(theirs, list | tuple):
        assert len(ours) == len(theirs)
        for our_part, their_part in zip(ours, theirs, strict=True):
            assert_same(our_part, their_part)
    else:
        assert ours == theirs


def run(loader, epochs=2):
    """The batches of a seeded loop that draws random numbers too, and what it draws."""
    torch.manual_seed(7)
    history = []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "This DataLoader will create|The given NumPy|To copy")
        for _ in range(epochs):
            history += [(batch, torch.rand(())) for batch in loader]
    return history


def is_gathered(loader):
    return "gathered whole" in loader.choice


def compare(dataset, *args, **options):
    """Runs both loaders on the dataset, and returns sprat's."""
    ours = DataLoader(dataset, *args, **options)
    theirs = torch.utils.data.DataLoader(dataset, *args, **options)
    assert_same(run(ours), run(theirs))
    return ours


class Pids(torch.utils.data.Dataset):
    """Item i is i + offset, and the process that fetched it. Fetches are counted."""

    def __init__(self, count=60, delay=0.0):
        self.fetches = torch.zeros(count, dtype=torch.int64).share_memory_()
        self.delay = delay
        self.offset = 0

    def __len__(self):
        return len(self.fetches)

    def __getitem__(self, index):
        self.fetches[index] += 1
        if self.delay:
            time.sleep(self.delay)
        return index + self.offset, os.getpid()


class Noise(torch.utils.data.Dataset):
    """Item i is i, and a draw from each global generator."""

    def __len__(self):
        return 40

    def __getitem__(self, i):
        return i, torch.rand((), dtype=torch.float64), random.random(), np.random.rand()


def epoch(loader):
    """The values of an epoch over Pids, and the workers that fetched any."""
    batches = list(loader)
    values, pids = (torch.cat(column).tolist() for column in zip(*batches, strict=True))
    return values, set(pids) - {os.getpid()}

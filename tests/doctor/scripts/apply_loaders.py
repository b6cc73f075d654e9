"""Loaders that --apply gathers, and some that it must not. Its output is the same either way."""

import copy
import pickle
import random

import numpy as np
import torch
from torch.utils.data import DataLoader, Subset, TensorDataset, WeightedRandomSampler


class Rows:
    def __init__(self):
        self.values = np.arange(11.0)

    def __len__(self):
        return len(self.values)

    def __getitem__(self, row):
        return (self.values[row],)


class Noisy(Rows):
    def __getitem__(self, row):
        return (self.values[row] + torch.rand(()).item(),)


class Doubling(DataLoader):
    def __iter__(self):
        for (values,) in super().__iter__():
            yield [2 * values]


class OwnIterator(DataLoader):
    def _get_iterator(self):
        return iter([[torch.ones(2)]])


def seed(worker):
    random.seed(worker)


def main():
    torch.manual_seed(0)
    table, rows, own = TensorDataset(torch.arange(11)), Rows(), torch.Generator().manual_seed(1)
    loaders = [
        DataLoader(table, 4, shuffle=True),
        DataLoader(rows, 4, shuffle=True, num_workers=2, worker_init_fn=seed, drop_last=True),
        DataLoader(table, 4, shuffle=True, num_workers=1, persistent_workers=True),
        DataLoader(Subset(table, [7, 3, 5]), 2, shuffle=True, generator=own),
        DataLoader(table, 4, sampler=WeightedRandomSampler(range(11), 9)),
        Doubling(table, 4, shuffle=True),
        DataLoader(Noisy(), 4, shuffle=True),
        DataLoader(table, 4, shuffle=True, collate_fn=max),
        OwnIterator(table),
        DataLoader(Rows(), 4, num_workers=1, worker_init_fn=id),
    ]
    for epoch in range(3):
        rows.values = rows.values + epoch
        for loader in loaders:
            print([(batch[0].tolist(), torch.rand(()).item()) for batch in loader])
    first = loaders[0]
    print(type(first), DataLoader, sorted(vars(first)), len(iter(first)), loaders[1].num_workers)
    print(list(pickle.loads(pickle.dumps(first))), list(copy.deepcopy(first)))
    print(list(zip(first, first, strict=True)), b"sprat" in pickle.dumps(first))


if __name__ == "__main__":
    main()

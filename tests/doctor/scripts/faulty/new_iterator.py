"""Each batch comes from an iterator of its own."""

from parts import rows, train, wide
from torch.utils.data import DataLoader, TensorDataset

loader = DataLoader(TensorDataset(*rows(200_000, 64)), 256, shuffle=True)


def batches():
    for _ in range(200):
        yield next(iter(loader))  # Here.


train(wide()[0], batches())

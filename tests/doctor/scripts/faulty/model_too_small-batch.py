"""A batch_size = 2 was copied from elsewhere."""

from parts import mlp, rows, train
from torch.utils.data import DataLoader, TensorDataset

TEST_BATCH_SIZE = 512
BATCH_SIZE = 2  # Here.
train(mlp(8, 16, 10), DataLoader(TensorDataset(*rows(10_000, 8)), BATCH_SIZE))

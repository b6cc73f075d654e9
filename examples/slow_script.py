"""A PyTorch script with the usual faults, for the doctor to find: see docs/slow-script.md.

It reads numbers.csv from the current folder, and makes that table up if it is not there.
"""

from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

TABLE = Path("numbers.csv")


def make_table() -> None:
    features = np.random.RandomState(0).randn(800, 8)
    np.savetxt(TABLE, np.column_stack([features, features.sum(1) > 0]), "%.4g", ",")


def main() -> None:
    torch.manual_seed(0)
    table = torch.from_numpy(np.loadtxt(TABLE, delimiter=",", dtype=np.float32))
    dataset = TensorDataset(table[:, :-1], table[:, -1:])
    batches = DataLoader(dataset, 32, shuffle=True, num_workers=8)

    device = "cuda" if torch.cuda.is_available() else "cpu"
    network = nn.Sequential(nn.Linear(8, 6), nn.Tanh(), nn.Linear(6, 1)).to(device)
    criterion = nn.BCEWithLogitsLoss()
    optimizer = torch.optim.SGD(network.parameters(), lr=0.1)
    for epoch in range(1, 31):
        total = 0.0
        for features, labels in batches:
            loss = criterion(network(features.to(device)), labels.to(device))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item()
        if epoch % 10 == 0:
            print(f"epoch {epoch}: loss {total / len(batches):.3f}")


if __name__ == "__main__":
    if not TABLE.exists():
        make_table()
    main()

"""A PyTorch script with the usual faults, for the doctor to find. It makes up its own data.

sprat doctor -- python examples/slow_script.py
"""

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


def main() -> None:
    torch.manual_seed(0)
    features = torch.randn(800, 8)
    labels = (features.sum(1, keepdim=True) > 0).float()
    batches = DataLoader(TensorDataset(features, labels), 32, shuffle=True, num_workers=4)

    device = "cuda" if torch.cuda.is_available() else "cpu"
    network = nn.Sequential(nn.Linear(8, 6), nn.Tanh(), nn.Linear(6, 1)).to(device)
    criterion = nn.BCEWithLogitsLoss()
    optimizer = torch.optim.SGD(network.parameters(), lr=0.1)
    for epoch in range(10):
        total = 0.0
        for rows, targets in batches:
            loss = criterion(network(rows.to(device)), targets.to(device))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item()
        print(f"epoch {epoch}: loss {total / len(batches):.3f}")


if __name__ == "__main__":
    main()

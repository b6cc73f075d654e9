"""Each row is looked up in a data frame."""

import pandas as pd
import torch
from parts import train, wide
from torch.utils.data import DataLoader, Dataset


class Customers(Dataset):
    frame = pd.DataFrame(torch.randn(8192, 64).numpy()).add_prefix("x").assign(label=1)

    def __len__(self):
        return len(self.frame)

    def __getitem__(self, row):
        record = self.frame.loc[row, "x0":"x63"]  # Here.
        return torch.tensor(record.to_numpy("float32")), 1


train(wide()[0], DataLoader(Customers(), 256, shuffle=True), epochs=2)

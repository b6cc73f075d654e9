"""A worker takes the same medians anew for each row."""

import torch
from parts import rows, train, wide
from torch.utils.data import DataLoader, Dataset

TABLE, LABELS = rows(4096, 64)


class Centred(Dataset):
    def __len__(self):
        return len(TABLE)

    def __getitem__(self, row):
        middle = TABLE[:512].median(dim=0).values  # Here.
        return TABLE[row] - middle, LABELS[row]


if __name__ == "__main__":
    torch.set_num_threads(1)
    options = {"num_workers": 1, "multiprocessing_context": "spawn", "persistent_workers": True}
    train(wide()[0], DataLoader(Centred(), 256, **options), epochs=4)

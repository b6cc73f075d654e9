"""What each of two processes checks, and what the tests in one process share with them."""

import os

import torch
from accelerate import Accelerator, DataLoaderConfiguration, skip_first_batches
from lightning.fabric import Fabric, seed_everything
from loader_support import Noise, assert_same, is_gathered, run
from torch.utils import data

from sprat.torch import DataLoader
from sprat.torch.loader.fetch import _auto
from sprat.torch.loader.tuning import choice

ROWS = 37
CONFIGURATIONS = [
    {},
    {"split_batches": True},
    {"even_batches": False},
    {"use_seedable_sampler": True},
    {"dispatch_batches": True},
    {"dispatch_batches": True, "split_batches": True},
    {"dispatch_batches": True, "use_seedable_sampler": True},
    {"split_batches": True, "even_batches": False, "use_seedable_sampler": True},
]


def table():
    return data.TensorDataset(torch.arange(ROWS), torch.arange(3.0 * ROWS).view(ROWS, 3))


class Computed(data.Dataset):
    def __len__(self):
        return ROWS

    def __getitem__(self, row):
        return torch.tensor(row), torch.full((3,), row / 2)


def compare_prepared(dataset, configuration, **options):
    """Runs both loaders, prepared and then resumed, and returns those two of sprat's."""
    configured = DataLoaderConfiguration(**configuration)
    accelerator = Accelerator(cpu=True, dataloader_config=configured)
    outcomes = []
    for kind in (data.DataLoader, DataLoader):
        # Accelerate brings the ranks' samplers into step, unless they are seedable.
        torch.manual_seed(0 if configured.use_seedable_sampler else accelerator.process_index)
        loader = accelerator.prepare(kind(dataset, 4, shuffle=True, **options))
        history = run(loader)
        if configuration.get("even_batches", True):  # Or a rank would wait for a missing batch.
            rows = torch.cat([accelerator.gather_for_metrics(rows) for rows, _ in loader])
            assert options.get("drop_last") or sorted(rows.tolist()) == list(range(ROWS))
            history.append(rows)
        resumed = skip_first_batches(loader, 1)
        outcomes.append([len(loader), len(resumed), history, run(resumed, 1)])
    assert_same(outcomes[1], outcomes[0])
    return loader, resumed


def check_accelerate(rank):
    for configuration in CONFIGURATIONS:
        for options in ({}, {"drop_last": True}):
            assert all(map(is_gathered, compare_prepared(table(), configuration, **options)))
        loader, _ = compare_prepared(Computed(), configuration)
        fetches = rank == 0 or not configuration.get("dispatch_batches")
        assert loader.choice.startswith("1 worker") == fetches


def check_fabric(rank):
    seed_everything(1, workers=True, verbose=False)
    fabric = Fabric(accelerator="cpu", devices=2, strategy="ddp")
    fabric.launch()
    for dataset, chosen in ((table(), "gathered whole"), (Computed(), "1 worker")):
        ours, theirs = (
            fabric.setup_dataloaders(kind(dataset, 4, shuffle=True))
            for kind in (DataLoader, data.DataLoader)
        )
        assert isinstance(ours.sampler, data.DistributedSampler) and ours.sampler.rank == rank
        assert_same(run(ours), run(theirs))
        assert chosen in ours._dataloader.choice

    noise = fabric.setup_dataloaders(DataLoader(Noise(), 4))
    drawn = fabric.all_gather(torch.cat([torch.cat(batch[1:]) for batch in noise]))
    assert len(drawn.unique()) == 3 * len(Noise())


if __name__ == "__main__":
    _auto._FIRST_WINDOW = 0.0
    choice.Chooser.review = lambda *_: 1
    torch.multiprocessing.set_start_method("fork")
    torch.set_num_threads(1)
    check_accelerate(int(os.environ["RANK"]))
    check_fabric(int(os.environ["RANK"]))
    print("checked", torch.distributed.get_world_size())

"""Under Lightning's Trainer and Fabric, in one process. `ranks.py` has two."""

import importlib
import multiprocessing
import os
from functools import partial

import pytest

pytest.importorskip("accelerate")
pytest.importorskip("lightning")

import lightning
import torch
from loader_support import Noise, Pids, assert_same, epoch, is_gathered
from ranks import table
from torch.utils import data

from sprat.torch import DataLoader
from sprat.torch.loader.tuning.seeding import only_seeds

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    """Lightning keeps its seed there."""
    monkeypatch.setattr(os, "environ", os.environ.copy())


class Recorder(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(()))
        self.history = []

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

    def training_step(self, batch):
        self.history.append((batch, torch.rand(())))
        return self.weight**2

    def validation_step(self, batch):
        self.history.append(batch)

    def predict_step(self, batch):
        return batch


def trainer():
    quiet = dict.fromkeys(
        ("logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"), False
    )
    return lightning.Trainer(accelerator="cpu", max_epochs=2, **quiet)


def fit(*loaders, times=1):
    lightning.seed_everything(5, workers=True, verbose=False)
    module = Recorder()
    for _ in range(times):
        trainer().fit(module, *loaders)
    assert loaders[0].worker_init_fn is not None
    return module.history


@pytest.mark.parametrize(
    "options", [{}, {"num_workers": 1}, {"num_workers": 1, "persistent_workers": True}], ids=str
)
def test_a_table_is_gathered_into_torchs_batches(options):
    ours, theirs = (
        [kind(table(), 8, shuffle, **options) for shuffle in (True, False)]
        for kind in (DataLoader, data.DataLoader)
    )
    assert_same(fit(*ours, times=2), fit(*theirs, times=2))
    assert all(map(is_gathered, ours))


def test_workers_are_chosen_and_a_seeded_run_repeats_with_any_count(dictate):
    histories = []
    for count in (0, 2):
        dictate(lambda seen, count=count: count)
        loader = DataLoader(Noise(), 4, shuffle=True)
        histories.append(fit(loader))
        assert loader.num_workers == count
    assert_same(*histories)


def test_workers_end_with_the_run_and_start_again(two_workers):
    loader = DataLoader(Pids(), 4)
    pids = {int(pids[0]) for (_, pids), _ in fit(loader)} - {os.getpid()}
    assert len(pids) == 2
    assert pids.isdisjoint(child.pid for child in multiprocessing.active_children())
    assert len(epoch(loader)[1] - pids) == 2


@pytest.mark.parametrize("in_hook", [False, True])
def test_the_loader_that_is_rebuilt_to_predict_keeps_its_settings(two_workers, in_hook, capsys):
    make = partial(DataLoader, Pids(), batch_size=4, persistent_workers=True, verbose=False)
    module = Recorder()
    if in_hook:
        module.predict_dataloader = make
    values, pids = epoch(trainer().predict(module, None if in_hook else make()))
    assert (values, len(pids)) == (list(range(60)), 2)
    assert "sprat" not in capsys.readouterr().err


def test_fabrics_wrapper_has_a_number_of_workers(two_workers):
    lightning.seed_everything(5, workers=True, verbose=False)
    loader = lightning.Fabric(accelerator="cpu").setup_dataloaders(DataLoader(Pids(), 4))
    assert loader.num_workers == 0
    assert len(epoch(loader)[1]) == 2


@pytest.mark.parametrize("package", ["lightning.fabric", "lightning_fabric"])
def test_its_seeding_function_is_known_under_both_names(package):
    module = importlib.import_module(f"{package}.utilities.seed")
    assert only_seeds(partial(module.pl_worker_init_function, rank=1))

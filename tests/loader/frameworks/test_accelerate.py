"""Under Hugging Face's Accelerate, in one process. `ranks.py` has two."""

import pickle
import sys

import pytest

pytest.importorskip("accelerate")
pytest.importorskip("lightning")

import torch
from accelerate import Accelerator, DataLoaderConfiguration, data_loader, skip_first_batches
from accelerate.utils import set_seed
from loader_support import WORKER_OPTIONS, Pids, assert_same, epoch, is_gathered, run
from ranks import CONFIGURATIONS, compare_prepared, table
from torch.utils import data

from sprat.torch import DataLoader
from sprat.torch.loader.tuning.seeding import only_seeds


def prepare(loader, **configuration):
    configured = DataLoaderConfiguration(**configuration)
    return Accelerator(cpu=True, dataloader_config=configured).prepare(loader)


@pytest.mark.parametrize("configuration", CONFIGURATIONS, ids=str)
@pytest.mark.parametrize("options", [{}, {"num_workers": 1, "persistent_workers": True}], ids=str)
def test_a_table_is_gathered_into_torchs_batches(configuration, options):
    assert all(map(is_gathered, compare_prepared(table(), configuration, **options)))


@pytest.mark.parametrize("options", [{}, *WORKER_OPTIONS], ids=str)
def test_workers_are_still_chosen(two_workers, options):
    loader = prepare(DataLoader(Pids(), 4, **options))
    values, pids = epoch(loader)
    assert (values, len(pids)) == (list(range(60)), 2)
    assert all(getattr(loader, name) for name in options)
    values, pids = epoch(skip_first_batches(loader, 3))
    assert (values, len(pids)) == (list(range(12, 60)), 2)


@pytest.mark.parametrize("num_workers", ["auto", 0, 1])
def test_the_loaders_own_options_are_kept(num_workers, capsys):
    dataset = Pids()
    loader = prepare(DataLoader(dataset, 4, num_workers=num_workers, cache=True, verbose=False))
    assert [epoch(loader)[0] for _ in range(2)] == [list(range(60))] * 2
    assert dataset.fetches.tolist() == [1] * 60
    assert "sprat" not in capsys.readouterr().err

    unplaced = Accelerator(cpu=True, device_placement=False)
    loader = unplaced.prepare(DataLoader(table(), 4, num_workers=num_workers, device="meta"))
    assert all(column.is_meta for batch in loader for column in batch)


class Stream(data.IterableDataset):
    def __iter__(self):
        return iter(torch.arange(11))


@pytest.mark.parametrize("dispatch", [False, True])
def test_a_stream(dispatch):
    ours, theirs = (
        prepare(kind(Stream(), 4), dispatch_batches=dispatch)
        for kind in (DataLoader, data.DataLoader)
    )
    assert_same(run(ours), run(theirs))
    assert_same(run(skip_first_batches(ours, 1)), run(skip_first_batches(theirs, 1)))
    assert "iterable" in ours.choice


def test_batches_are_skipped_in_a_loader_that_was_not_prepared():
    loader = skip_first_batches(DataLoader(table(), 4, persistent_workers=True), 2)
    assert_same(run(loader), run(skip_first_batches(data.DataLoader(table(), 4), 2)))
    assert is_gathered(loader)


def test_a_prepared_loader_can_be_pickled():
    loader = prepare(DataLoader(table(), 4, shuffle=True))
    expected = run(loader)
    copy = pickle.loads(pickle.dumps(loader))
    assert_same(run(copy), expected)
    assert is_gathered(copy)


def test_torchs_loaders_stay_torchs():
    prepare(DataLoader(table()))
    plain = prepare(data.DataLoader(table())).base_dataloader
    assert type(plain) is data.DataLoader
    assert isinstance(plain, data_loader.DataLoader)

    class Derived(data_loader.DataLoader):
        pass

    assert Derived.__bases__ == (data.DataLoader,)


def test_a_count_is_a_plain_number_without_accelerate(monkeypatch):
    monkeypatch.delitem(sys.modules, "accelerate.data_loader")
    assert type(DataLoader(table(), num_workers=1).num_workers) is int


def test_its_seeding_function_is_known():
    assert only_seeds(lambda worker: set_seed(worker))

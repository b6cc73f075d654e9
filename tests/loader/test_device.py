"""`device=`. The meta device has shapes but no values, so comparing values takes a GPU."""

import collections

import numpy as np
import pytest
import torch
from loader_support import assert_same, run
from torch.utils import data

from sprat.torch import DataLoader
from sprat.torch.loader import _device
from sprat.torch.loader._nested import map_leaves
from sprat.torch.loader.gather import as_table

Pair = collections.namedtuple("Pair", ["tensor", "rest"])
needs_gpu = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")]
DEVICES = ["cpu", "meta", pytest.param("cuda", marks=needs_gpu)]


def table():
    return data.TensorDataset(torch.arange(66.0).view(22, 3)[:, 1:], torch.arange(22))


def assert_moved(dataset, device, **options):
    loader = DataLoader(dataset, 4, device=device, **options)
    expected = [
        (map_leaves(lambda leaf: leaf.to(device) if torch.is_tensor(leaf) else leaf, batch), drawn)
        for batch, drawn in run(data.DataLoader(dataset, 4, **options))
    ]
    assert_same(run(loader), expected)
    return loader


@pytest.mark.parametrize("device", DEVICES)
def test_a_table_that_fits_stays_on_the_device(device):
    loader = assert_moved(data.Subset(table(), [5, -1, 7, 2, 2, 0]), device, shuffle=True)
    assert loader.choice.endswith("whole" if device == "cpu" else f"whole on {device}")
    assert_moved(table(), device, sampler=list(torch.arange(9)))
    with pytest.raises(IndexError):
        list(DataLoader(table(), 4, sampler=[0, 22], device=device))


@pytest.mark.parametrize("device", DEVICES[1:])
def test_a_table_that_does_not_fit_is_copied_ahead(device, monkeypatch):
    monkeypatch.setattr(_device, "_bytes_for_table", lambda device: 100)
    assert "one ahead" in assert_moved(table(), device, shuffle=True).choice


@pytest.mark.parametrize("device", DEVICES)
def test_other_datasets_keep_their_containers(device):
    items = [Pair(torch.tensor([i]), {"text": str(i), "number": i}) for i in range(10)]
    assert len(iter(assert_moved(items, device, shuffle=True))) == 3


def test_a_packed_sequence_moves_itself():
    sequences = [torch.ones(3), torch.ones(2)]
    (batch,) = DataLoader(sequences, 2, collate_fn=torch.nn.utils.rnn.pack_sequence, device="meta")
    assert (batch.data.device.type, batch.batch_sizes.tolist()) == ("meta", [2, 2, 1])


def test_an_error_waits_for_its_batch():
    batches = iter(DataLoader([0, 1, 2], sampler=[0, 7, 1], device="meta"))
    assert next(batches).is_meta
    with pytest.raises(IndexError):
        next(batches)
    assert len(list(batches)) == 1


def test_a_column_is_uploaded_again_only_when_it_has_changed(monkeypatch):
    uploads = []

    def upload(tensor, device, **options):
        uploads.append(tuple(tensor.shape))
        return tensor.clone()

    array = np.zeros(22)
    dataset = data.TensorDataset(torch.zeros(22, 2), torch.from_numpy(array))
    resident = _device.ResidentColumns(torch.device("cpu"))

    def last_row():
        with monkeypatch.context() as patch:
            patch.setattr(torch.Tensor, "to", upload)
            gather = resident.gatherer(as_table(dataset))
        return [part.tolist() for part in gather(np.array([-1]))]

    assert last_row() == last_row() == [[[0, 0]], [0]]
    array[-1] = 5
    assert last_row() == [[[0, 0]], [5]]
    assert uploads == [(22, 2), (22,), (22,)]


def test_a_missing_gpu_is_named():
    with pytest.raises(ValueError, match="'cuda:99' is not there"):
        DataLoader(table(), device="cuda:99")


@pytest.mark.parametrize("dataset", [table(), list(torch.arange(9))])
@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_pinning(dataset):
    assert next(iter(DataLoader(dataset, 4, pin_memory=True)))[0].is_pinned()

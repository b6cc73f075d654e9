"""A CsvDataset that does not fit in memory."""

import io
import os
import pickle
import warnings

import numpy as np
import pytest
import torch
from loader_support import assert_same, compare, run

import sprat
from sprat.torch import CsvDataset, DataLoader

ROWS = 3000
SMALL = "48K"


@pytest.fixture
def path(tmp_path):
    """Sorted by its label. The last row brings a level, a stray and a class of its own."""
    random = np.random.default_rng(0)
    lines = [
        f"{row + 0.5},{random.normal():.3f},{'ab'[row % 2]},{'' if row == 7 else 2 * row // ROWS}\n"
        for row in range(ROWS)
    ]
    (tmp_path / "t.csv").write_text("".join(["n,x,kind,y\n", *lines, f"{ROWS}.5,oops,late,9\n"]))
    return tmp_path / "t.csv"


def read(path, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return CsvDataset(path, **options), [str(each.message) for each in caught]


def on_disk(path, **options):
    dataset = read(path, memory=SMALL, **options)[0]
    assert "on disk" in repr(dataset.features)
    return dataset


@pytest.mark.parametrize("options", [{}, {"standardize": True}, {"task": "regression"}])
def test_values_and_warnings_are_those_in_memory(path, options):
    whole, expected = read(path, **options)
    stored, heard = read(path, memory=SMALL, **options)
    assert not isinstance(stored.features, torch.Tensor)
    assert heard == expected
    assert f"line {ROWS + 2}" in heard[0]
    assert (len(stored), stored.classes) == (ROWS, whole.classes)
    assert stored.feature_names == ["n", "x", "kind=a", "kind=b", "kind=late"]
    torch.testing.assert_close(stored.features[:], whole.features)
    assert_same(stored.targets[:], whole.targets)


@pytest.mark.parametrize(
    "key",
    [5, -1, np.int32(3), torch.tensor(9), slice(10, 2000, 7), [4, 5, 2, -3], [], (3, 0),
     (slice(None), 0), ([1, 2], slice(2, 4)), torch.arange(ROWS) % 3 == 0],
)  # fmt: skip
def test_indexing(path, key):
    assert_same(on_disk(path, ignore="x").features[key], read(path, ignore="x")[0].features[key])


def test_what_rows_on_disk_cannot_do_is_said(path):
    dataset = on_disk(path)
    with pytest.raises(IndexError):
        dataset[ROWS]
    with pytest.raises(IndexError, match="whole numbers"):
        dataset[0.5]
    with pytest.raises(AttributeError, match="more `memory`"):
        dataset.features.mean()


def test_other_orders_are_torchs(path):
    dataset = on_disk(path)
    assert "on disk" in compare(dataset, 100).choice
    assert "on disk" in compare(torch.utils.data.Subset(dataset, range(9, 400, 3)), 16, True).choice


@pytest.mark.parametrize(("size", "drop_last"), [(128, False), (128, True), (1700, False)])
def test_shuffling_gives_each_row_once_and_mixes_the_labels(path, size, drop_last):
    dataset = on_disk(path)
    loader = DataLoader(dataset, size, shuffle=True, drop_last=drop_last, verbose=False)
    batches = list(loader)
    assert "shuffled blocks" in loader.choice
    assert len(batches) == len(loader)
    assert {len(x) for x, _ in batches[:-1]} == {size}
    x, y = (torch.cat(part) for part in zip(*batches, strict=True))
    assert len(x[:, 0].unique()) == len(x) == ROWS - (ROWS % size if drop_last else 0)
    rows = torch.searchsorted(dataset.features[:, 0].contiguous(), x[:, 0].contiguous())
    assert_same((x, y), dataset[rows])
    assert all(0.3 < labels.float().mean() < 0.7 for _, labels in batches[:-1])
    assert not torch.equal(next(iter(loader))[0], batches[0][0])
    assert_same(
        run(loader), run(DataLoader(dataset, size, True, drop_last=drop_last, verbose=False))
    )


def test_no_row_is_always_the_one_dropped(path):
    loader = DataLoader(on_disk(path), 1700, shuffle=True, drop_last=True, verbose=False)
    torch.manual_seed(0)
    assert len(torch.cat([x[:, 0] for _ in range(20) for x, _ in loader]).unique()) == ROWS


def test_a_second_file_may_be_on_disk_too(path):
    first = read(path, standardize=True, ignore="x")[0]
    second = on_disk(path, like=first)
    assert_same(second[:], first[:])
    assert_same(pickle.loads(pickle.dumps(second))[:], first[:])


def test_a_copy_reads_the_file_again_unless_it_has_changed(path):
    dataset = on_disk(path, standardize=True)
    pickled = pickle.dumps(dataset)
    assert len(pickled) < 2000
    assert_same(pickle.loads(pickled)[:], dataset[:])
    os.utime(path, (0, 0))
    with pytest.raises(sprat.Error, match="has changed"):
        pickle.loads(pickled)
    with pytest.raises(sprat.Error, match="came from a stream"):
        pickle.dumps(on_disk(io.BytesIO(path.read_bytes())))


def test_levels_that_cannot_be_listed_are_an_error(tmp_path):
    lines = "".join(f"k{row % 20_000},{row % 2}\n" for row in range(60_000))
    (tmp_path / "t.csv").write_text("key,y\n" + lines)
    with pytest.raises(sprat.Error, match=r'"key" has 20,000 categories.*Name it in `ignore`'):
        CsvDataset(tmp_path / "t.csv", memory=SMALL)

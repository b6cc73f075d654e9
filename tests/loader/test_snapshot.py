"""What the loader and the doctor see of a dataset."""

import sqlite3

import numpy as np
import pytest
import torch

from sprat.torch.loader.tuning import snapshot
from sprat.torch.loader.tuning.snapshot import checksum, take_snapshot


@pytest.mark.parametrize("make", [np.zeros, torch.zeros, lambda count: [0] * count])
@pytest.mark.parametrize("place", [0, 4096, 399_999])
def test_a_change_to_any_element_shows(make, place):
    values = make(400_000)
    before = take_snapshot(values)
    assert take_snapshot(values) == before
    values[place] = 1
    assert take_snapshot(values) != before


def test_a_checksum_is_of_the_values_and_not_their_layout():
    values = torch.randn(3, 4, dtype=torch.complex64)
    for view in (values.T, values.conj(), values.conj().imag, values[:0], values[0, 0]):
        assert checksum(view) == checksum(np.array(view.resolve_conj().resolve_neg().numpy()))


def test_the_walk_goes_on_past_an_obstacle():
    held = [{}.keys(), torch.ones(1, device="meta"), np.zeros(3)]
    before = take_snapshot(held)
    assert before.obstacle == "an object that cannot be copied (dict_keys)"
    assert not before.holds_handle
    held[-1][0] = 1
    assert take_snapshot(held) != before


class Reader:
    def __init__(self, handle):
        self.handle = handle

    def __getstate__(self):
        return {"handle": None}


def test_handles_are_found_while_they_are_open(tmp_path):
    with (tmp_path / "file").open("wb") as file:
        assert take_snapshot({}.keys(), Reader(file), reads_arrays=False).holds_handle
    assert not take_snapshot(file).holds_handle
    connection = sqlite3.connect(":memory:")
    assert take_snapshot([connection]).holds_handle
    connection.close()


def test_it_gives_up_at_its_time_limit():
    late = take_snapshot(Reader(None), seconds=-1)
    assert late.obstacle.startswith("too much to check") and late.is_partial


def test_past_the_limit_it_samples_and_says_so_but_sees_torchs_writes(monkeypatch):
    values = torch.zeros(1 << 20)
    assert not take_snapshot(values).is_partial
    monkeypatch.setattr(snapshot, "_CHECKED_BYTES", 1 << 20)
    before = take_snapshot(values)
    assert before.is_partial
    values.numpy()[-1] = 1
    assert take_snapshot(values) == before
    values[-1] = 2
    assert take_snapshot(values) != before

"""What the loader and the doctor see of a dataset."""

import codecs
import functools
import sqlite3
import threading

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


class Reduced:
    def __init__(self, held):
        self.held = held

    def __reduce__(self):
        return Reduced, (None,)


class Slotted:
    __slots__ = ("held",)
    __init__, __reduce__ = Reduced.__init__, Reduced.__reduce__


class Listed(list):
    __reduce__ = Reduced.__reduce__


def in_local(held):
    local = threading.local()
    local.held = held
    return local


def in_cached_function(held):
    return functools.lru_cache(lambda: held)


def in_decorated_method(decorate, held):
    return type("Holder", (), {"get": decorate(lambda self: held), "__module__": __name__})()


def in_a_deep_chain(held):
    return functools.reduce(lambda inner, _: [inner], range(100_000), []), held


TRANSPARENT = [
    Reader,
    Reduced,
    Slotted,
    lambda held: Listed([held]),
    lambda held: {1: held}.values(),
    in_cached_function,
    functools.partial(in_decorated_method, functools.lru_cache),
    functools.partial(in_decorated_method, functools.cached_property),
]
OPAQUE = [in_local, in_a_deep_chain, codecs.getreader("ascii"), lambda held: (x for x in held)]


@pytest.mark.parametrize("hide", TRANSPARENT + OPAQUE)
def test_a_hidden_file_is_found(hide, tmp_path):
    with (tmp_path / "file").open("w+b") as file:
        seen = take_snapshot(hide(file), reads_arrays=False)
    assert seen.holds_handle and seen.obstacle


@pytest.mark.parametrize("hide", TRANSPARENT)
def test_a_hidden_change_shows(hide):
    held = [0]
    holder = hide(held)
    before = take_snapshot(holder)
    assert take_snapshot(holder) == before and not before.holds_handle
    held[0] = 1
    assert take_snapshot(holder) != before


def test_a_library_may_hide_its_caches_but_not_its_file(tmp_path, monkeypatch):
    monkeypatch.setattr(snapshot, "_is_script_code", lambda module: False)
    reader = type("LibraryReader", (Reader,), {})(threading.local())
    assert not take_snapshot(reader).obstacle
    with (tmp_path / "file").open("wb") as reader.handle:
        assert take_snapshot(reader).holds_handle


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

"""`num_workers="auto"`. Fixtures dictate the count, so nothing depends on the machine's speed."""

import collections
import gc
import inspect
import multiprocessing
import os
import random
import signal
import sqlite3
import time
from functools import partial

import numpy as np
import pytest
import torch
from loader_support import WORKER_OPTIONS, Noise, Pids, assert_same, compare, epoch, run
from torch.utils import data

from sprat.torch import DataLoader
from sprat.torch.loader.fetch import _epochs
from sprat.torch.loader.tuning import clock

SHIFT = 0
Pair = collections.namedtuple("Pair", ["number", "parts"])


def changing(seen):
    return [0, 2, 2, 1, 0, 3][seen // 5 % 6]


def test_takes_torchs_arguments_and_has_its_attributes():
    ours, theirs = (inspect.signature(kind).parameters for kind in (DataLoader, data.DataLoader))
    for (name, their), our in zip(theirs.items(), ours.values(), strict=False):
        assert (our.name, our.kind) == (name, their.kind)
        assert our.default == ("auto" if name == "num_workers" else their.default)

    loader, reference = DataLoader(Pids(), 7), data.DataLoader(Pids(), 7)
    assert isinstance(loader, data.DataLoader)
    assert len(loader) == len(iter(loader)) == 9
    for name in theirs.keys() - {"dataset", "shuffle", "sampler", "batch_sampler"}:
        assert getattr(loader, name) == getattr(reference, name)


def test_a_loader_rebuilt_from_its_attributes_still_chooses(two_workers):
    loader = DataLoader(Pids(), 4)
    names = inspect.signature(DataLoader).parameters.keys() - {"shuffle", "batch_sampler"}
    assert epoch(DataLoader(**{name: getattr(loader, name) for name in names}))[1]


@pytest.mark.parametrize("options", [{}, *WORKER_OPTIONS])
def test_torchs_loader_can_be_built_from_its_attributes(options):
    loader = DataLoader(Pids(), 4, **options)
    names = inspect.signature(data.DataLoader).parameters.keys() - {"shuffle", "batch_sampler"}
    values, pids = epoch(data.DataLoader(**{name: getattr(loader, name) for name in names}))
    assert (values, len(pids)) == (list(range(60)), len(options))


@pytest.mark.parametrize("options", WORKER_OPTIONS)
def test_options_for_workers_start_none(options):
    class Stream(data.IterableDataset):
        def __iter__(self):
            return iter([os.getpid()])

    assert list(DataLoader(Stream(), None, **options)) == [os.getpid()]
    table = data.TensorDataset(torch.arange(9))
    assert_same(
        *(run(each(table, 2, True)) for each in (partial(DataLoader, **options), data.DataLoader))
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_workers": "many"}, "a count or"),
        ({"num_workers": -1}, "non-negative"),
        ({"prefetch_factor": 0}, "1 or more"),
        ({"shuffle": True, "sampler": [0]}, "mutually exclusive"),
        ({"num_workers": 0, "persistent_workers": True}, "needs num_workers"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        DataLoader(Pids(), **options)


def test_a_given_count_is_obeyed_and_can_be_changed():
    loader = DataLoader(Pids(), 4, num_workers=2)
    assert len(epoch(loader)[1]) == 2
    loader.num_workers = 0
    assert epoch(loader) == (list(range(60)), set())


def test_really_measures():
    """A busy machine can delay the choice, or undo it, but a sleep always looks worth workers."""
    loader = DataLoader(Pids(5000, delay=0.02), 1)
    assert any(pid != os.getpid() for _, pid in loader)
    assert "mostly waiting" in loader.choice


def test_a_fetch_that_loses_its_core_is_not_waiting(monkeypatch, dictate):
    """The sleeps stand for other programs' turns: the system counts no wait of the thread's own."""
    dictate(lambda seen: 0)
    for module in (clock, _epochs):
        monkeypatch.setattr(module, "times_blocked", lambda: 1)
    loader = DataLoader(Pids(8, delay=0.005), 1)
    epoch(loader)
    assert "to fetch and" in loader.choice


def test_each_item_is_fetched_once_and_in_torchs_order_while_the_count_changes(dictate):
    dictate(changing)
    dataset = Pids(100)
    ours = run(DataLoader(dataset, 3, shuffle=True), epochs=3)
    assert dataset.fetches.tolist() == [3] * 100
    assert len({int(pids[0]) for (_, pids), _ in ours}) > 4
    theirs = run(data.DataLoader(dataset, 3, shuffle=True), epochs=3)
    assert_same(*([(rows, drawn) for (rows, _), drawn in each] for each in (ours, theirs)))


class Mixed(data.Dataset):
    def __len__(self):
        return 12

    def __getitem__(self, i):
        parts = {
            "large": torch.full((200, 200), i),
            "half": torch.full((3, 2), i, dtype=torch.bfloat16).T,
            "empty": torch.zeros(0),
            "array": np.full(2, i),
            "text": str(i),
        }
        return Pair(i / 2, parts)


@pytest.mark.parametrize(
    "options",
    [{"batch_size": 2}, {"batch_size": None}, {"batch_size": 5, "drop_last": True},
     {"batch_size": 2, "collate_fn": lambda items: [item.number for item in items]}],
)  # fmt: skip
def test_batches_of_any_kind_come_through_workers(two_workers, options):
    assert compare(Mixed(), shuffle=True, **options).num_workers == 2


def test_workers_are_kept_and_announced_once_and_end_with_the_loader(two_workers, capsys):
    loader = DataLoader(Pids(), 4)
    first = epoch(loader)
    for _ in loader:
        break
    assert epoch(loader) == first
    assert len(first[1]) == loader.num_workers == 2
    assert loader.choice.startswith("2 workers: a batch takes")
    assert capsys.readouterr() == ("", f"sprat loader: {loader.choice}\n")
    gc.disable()
    try:
        del loader
        assert not first[1] & {child.pid for child in multiprocessing.active_children()}
    finally:
        gc.enable()


def test_says_when_it_chose_none_unless_asked_not_to(dictate, capsys):
    dictate(lambda seen: 0)
    run(DataLoader(Pids(), 60))
    assert capsys.readouterr().err.count("sprat loader: no workers: a batch takes") == 1
    run(DataLoader(Pids(), 4, verbose=False))
    assert capsys.readouterr().err == ""


def test_overlapping_epochs_are_independent(two_workers):
    loader = DataLoader(Pids(), 4)
    epoch(loader)
    pairs = list(zip(loader, loader, strict=True))
    for side in (0, 1):
        assert torch.cat([pair[side][0] for pair in pairs]).tolist() == list(range(60))


class Shifted(Pids):
    scale = 0

    def __init__(self):
        super().__init__()
        self.array, self.tensor = np.zeros(300_000, np.int64), torch.zeros(4, dtype=torch.int64)
        self.nested = {"shifts": [0]}

    def __getitem__(self, index):
        value, pid = super().__getitem__(index)
        held = int(self.array[200_001]) + int(self.tensor[1]) + self.nested["shifts"][0]
        return value + held + self.scale + SHIFT, pid


@pytest.mark.parametrize(
    "change",
    [
        lambda dataset, patch: setattr(dataset, "offset", 5),
        lambda dataset, patch: dataset.array.put(200_001, 5),
        lambda dataset, patch: dataset.tensor.data.add_(5),
        lambda dataset, patch: dataset.nested["shifts"].insert(0, 5),
        lambda dataset, patch: patch.setattr(Shifted, "scale", 5),
        lambda dataset, patch: patch.setitem(globals(), "SHIFT", 5),
    ],
)
def test_a_change_between_epochs_reaches_the_workers(two_workers, change, monkeypatch, capsys):
    dataset = Shifted()
    loader = DataLoader(data.Subset(dataset, range(60)), 6)
    _, before = epoch(loader)
    change(dataset, monkeypatch)
    values, after = epoch(loader)
    assert values == list(range(5, 65))
    assert len(before) == len(after) == 2
    assert "the dataset has changed" in capsys.readouterr().err
    assert epoch(loader)[1] == after


def test_augmentation_is_fresh_and_the_same_for_any_count(dictate):
    runs = []
    for rule in (lambda seen: 0, lambda seen: 2, changing):
        dictate(rule)
        runs.append(run(DataLoader(Noise(), 2, shuffle=True)))
    assert_same(runs[1], runs[0])
    assert_same(runs[2], runs[0])
    numbers = torch.cat([torch.cat(batch[1:]) for batch, _ in runs[0]])
    assert len(numbers.unique()) == 2 * 40 * 3


class Calling(Pids):
    def __init__(self, call, held=None):
        super().__init__(20)
        self.call, self.held = call, held

    def __getitem__(self, index):
        self.call(self, index)
        return super().__getitem__(index)


def assert_refused(loader, reason):
    for _ in range(2):
        assert epoch(loader) == (list(range(20)), set())
    assert reason in loader.choice
    assert loader.num_workers == 0


def test_no_workers_for_a_dataset_with_state(two_workers):
    drawing = Calling(lambda self, i: self.held.random(), np.random.default_rng(0))
    assert_refused(DataLoader(drawing, 2), "changes while it is read")
    logging = Calling(lambda self, i: self.held.append(i), [])
    assert_refused(DataLoader(logging, 2), "changes while it is read")


def test_workers_stop_when_a_change_gives_the_dataset_state(two_workers):
    dataset = Calling(lambda self, i: self.held and self.held.random())
    loader = DataLoader(dataset, 2)
    assert epoch(loader)[1]
    dataset.held = random.Random(0)
    assert_refused(loader, "changes while it is read")


def test_no_workers_for_a_dataset_that_the_loop_changes(two_workers):
    dataset = Pids(20)
    for step, (values, pids) in enumerate(DataLoader(dataset, 1)):
        assert (int(values), int(pids)) == (2 * step, os.getpid())
        dataset.offset += 1


def test_no_workers_to_share_a_handle(two_workers, tmp_path):
    class Lazy(Calling):
        def __getstate__(self):
            return vars(self) | {"held": None}

    with (tmp_path / "file").open("wb") as file:
        assert_refused(DataLoader(Calling(lambda *_: None, [file]), 2), "BufferedWriter")
    lazy = Lazy(lambda self, i: self.held or setattr(self, "held", sqlite3.connect(":memory:")))
    assert_refused(DataLoader(lazy, 2), "Connection")
    lazy.held.close()
    assert_refused(DataLoader(Calling(lambda *_: None, torch.ones(1, device="meta")), 2), "on meta")


def test_no_workers_for_other_reasons(two_workers, monkeypatch):
    assert_refused(DataLoader(Pids(20), 2, worker_init_fn=print), "worker_init_fn")
    with monkeypatch.context() as patch:
        patch.setattr("sprat._core.available_memory", lambda: 1 << 20)
        assert_refused(DataLoader(Pids(20), 2), "memory is too short")
    with monkeypatch.context() as patch:
        patch.setitem(multiprocessing.current_process()._config, "daemon", True)
        assert_refused(DataLoader(Pids(20), 2), "daemonic")

    def fail():
        raise BlockingIOError("no more processes")

    monkeypatch.setattr(os, "fork", fail)
    assert_refused(DataLoader(Pids(20), 2), "no more processes")


@pytest.mark.parametrize("make", [lambda: lambda: 0, lambda: torch.ones(1, requires_grad=True) * 2])
def test_no_workers_for_batches_that_cannot_be_sent(two_workers, make):
    loader = DataLoader(Pids(20), 2, collate_fn=lambda items: make())
    assert len(list(loader)) == 10
    assert "cannot be sent" in loader.choice


def test_no_workers_to_draw_a_samplers_numbers_early(two_workers):
    class Drawing(data.Sampler):
        def __iter__(self):
            return (int(torch.randint(12, ())) for _ in range(30))

    assert "share a generator" in compare(Mixed(), 2, sampler=Drawing()).choice


def test_an_iterable_dataset_gets_no_workers(two_workers):
    class Stream(data.IterableDataset):
        def __iter__(self):
            return (torch.rand(2) for _ in range(11))

    assert "iterable" in compare(Stream(), 3, drop_last=True).choice
    assert len(compare(Stream(), 3, num_workers=2).choice) == 0


def test_a_workers_exception_reaches_the_caller_and_the_epoch_goes_on(two_workers):
    batches = iter(DataLoader(Calling(lambda self, i: {}["lost key"] if i == 15 else 0), 1))
    assert [int(next(batches)[0]) for _ in range(15)] == list(range(15))
    with pytest.raises(KeyError, match=r"(?s)in DataLoader worker process.*lost key"):
        next(batches)
    assert [int(value) for value, _ in batches] == [16, 17, 18, 19]


def test_a_batch_that_cannot_be_sent_after_all_is_an_error_and_no_hang(two_workers):
    loader = DataLoader(
        Pids(20), 1, collate_fn=lambda items: (i for i in items) if items[0][0] == 15 else 0
    )
    with pytest.raises(TypeError, match="cannot pickle 'generator'"):
        list(loader)


def test_a_workers_death_reaches_the_caller_and_the_next_epoch_recovers(two_workers):
    is_deadly = torch.ones(1).share_memory_()
    loader = DataLoader(
        Calling(lambda self, i: i == 15 and self.held and os._exit(3), is_deadly), 1
    )
    with pytest.raises(RuntimeError, match="exited unexpectedly"):
        list(loader)
    is_deadly.zero_()
    values, pids = epoch(loader)
    assert (values, len(pids)) == (list(range(20)), 2)


def test_the_epoch_after_ctrl_c_gets_new_workers(two_workers, monkeypatch):
    # torch looks for dead workers only after waiting this many seconds for them.
    wait = data.dataloader._MultiProcessingDataLoaderIter._try_get_data
    monkeypatch.setattr(wait, "__defaults__", (0.1,))
    loader = DataLoader(Pids(), 4)
    _, before = epoch(loader)
    for pid in before:
        os.kill(pid, signal.SIGINT)
    values, after = epoch(loader)
    assert (values, len(after - before)) == (list(range(60)), 2)


def test_a_worker_sees_the_scripts_dataset(two_workers):
    def check(self, index):
        info = data.get_worker_info()
        assert info is None or (info.dataset is self and info.num_workers == 2)

    assert epoch(DataLoader(Calling(check), 2))[1]


@pytest.mark.may_skip
@pytest.mark.skipif(not hasattr(data.DataLoader([0]), "in_order"), reason="needs torch 2.6")
def test_out_of_order_still_gives_each_row_once(dictate):
    dictate(changing)
    dataset = Calling(lambda self, i: time.sleep(0.01 * (i % 3 == 0)))
    loader = DataLoader(dataset, 1, in_order=False, prefetch_factor=3, timeout=120)
    for _ in range(2):
        assert sorted(epoch(loader)[0]) == list(range(20))

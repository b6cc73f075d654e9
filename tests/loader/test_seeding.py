"""A `worker_init_fn` that only seeds stands in the way of nothing."""

import os
import random
import time
from argparse import Namespace
from functools import partial
from random import seed as seed_python

import numpy as np
import pytest
import torch
from loader_support import Noise, Pids, assert_same, epoch, run
from torch.utils import data
from torch.utils.data import get_worker_info

from sprat.torch import DataLoader
from sprat.torch.loader.tuning.seeding import draws_random_numbers, only_seeds

SEED = np.int64(3)
arguments = Namespace(seed=1, generator=random.Random(0))
own_generator = random.Random(0)
seen = []


def from_torchs_seed(worker):
    low_bits = torch.initial_seed() % 2**32
    random.seed(low_bits)
    np.random.seed(low_bits)


def seed_everything(seed=0):
    os.environ["PYTHONHASHSEED"] = str(seed)
    for_numpy = seed & 0xFFFF
    np.random.seed(for_numpy)
    torch.manual_seed(seed)
    if torch.cuda.is_available():
        torch.cuda.manual_seed_all(seed)
    torch.backends.cudnn.deterministic = True


def by_rank(worker, stride, rank):
    seed_everything(get_worker_info().seed + stride * rank)


def with_imports(worker):
    import numpy

    numpy.random.seed(numpy.random.SeedSequence([worker, SEED]).generate_state(2))


def closing_over(value):
    return lambda worker: random.seed(value.seed + worker)


class Module:
    def __init__(self):
        self.seed = 4

    def __call__(self, worker):
        self.reseed(worker)

    def reseed(self, worker):
        np.random.seed(self.seed + worker)

    def count(self, worker):
        self.seed += 1


@pytest.mark.parametrize(
    "function",
    [
        from_torchs_seed,
        seed_everything,
        partial(by_rank, stride=8, rank=1),
        with_imports,
        closing_over(arguments),
        Module(),
        Module().reseed,
        np.random.seed,
        lambda worker: seed_python(arguments.seed + worker),
        lambda worker: np.random.seed(int(time.time()) + os.getpid()),
        lambda worker: np.random.seed(np.random.get_state()[1][0] + worker),
    ],
)
def test_functions_that_only_seed(function):
    assert only_seeds(function)


def seed(worker):
    seen.append(worker)


def shards(worker):
    get_worker_info().dataset.offset = worker


def sets_a_global(worker):
    global SEED
    SEED = worker


def sets_a_variable(worker):
    os.environ["SHARD"] = str(worker)


def never_ends(worker):
    never_ends(worker)


@pytest.mark.parametrize(
    "function",
    [
        shards,
        sets_a_global,
        sets_a_variable,
        never_ends,
        Module().count,
        Module,
        print,
        own_generator.seed,
        closing_over(own_generator),
        partial(lambda generator, worker: generator.seed(worker), own_generator),
        lambda worker, generator=own_generator: generator.seed(worker),
        lambda worker: seed(worker),  # Its name proves nothing.
        lambda worker: own_generator.seed(worker),
        lambda worker: arguments.generator.seed(worker),
        lambda worker: (own_generator if worker else random).seed(worker),
        lambda worker: get_worker_info().dataset.seed(worker),
        lambda worker: [seen.append(each) for each in "ab"],
        lambda worker: torch.set_default_dtype(torch.float64),
    ],
)
def test_functions_that_may_do_more(function):
    assert not only_seeds(function)


def test_workers_start_whatever_the_seeding_method_belongs_to(two_workers, tmp_path):
    module = Module()
    with (tmp_path / "log").open("w") as module.log:
        values, pids = epoch(DataLoader(Pids(), 4, worker_init_fn=module.reseed))
    assert (values, len(pids)) == (list(range(60)), 2)


def test_a_seeded_run_repeats_with_any_count(dictate):
    runs = []
    for count in (0, 2):
        dictate(lambda seen, count=count: count)
        loader = DataLoader(Noise(), 2, True, worker_init_fn=partial(by_rank, stride=8, rank=0))
        runs.append(run(loader))
        assert loader.num_workers == count
    assert_same(*runs)


def test_ranks_share_random_numbers_only_if_they_share_rows(monkeypatch):
    def drawn(rank, rows):
        monkeypatch.setattr(data.dataloader, "_get_distributed_settings", lambda: (2, rank))
        history = run(DataLoader(Noise(), 2, sampler=rows))
        return set(torch.cat([torch.cat(batch[1:]) for batch, _ in history]).tolist())

    assert drawn(0, [0, 2, 4, 6]).isdisjoint(drawn(1, [1, 3, 5, 7]))
    assert drawn(0, ["a", "b"]).isdisjoint(drawn(1, ["c", "d"]))
    assert drawn(0, [0, 2, 4, 6]) == drawn(1, [0, 2, 4, 6])


@pytest.mark.parametrize("draw", [random.random, np.random.rand, partial(torch.rand, ())])
def test_drawing_is_told_from_shuffling(draw):
    assert not draws_random_numbers(data.DataLoader(Pids(), 4, shuffle=True))
    assert draws_random_numbers(data.DataLoader(Pids(), 4, collate_fn=lambda items: draw()))

"""Datasets of tensors, gathered whole: every result is compared with torch's."""

import copy
import multiprocessing
import pickle
import random

import numpy as np
import pytest
import torch
from loader_support import assert_same, compare, is_gathered, run
from torch.utils import data
from torch.utils.data import Subset, TensorDataset

from sprat.torch import DataLoader

DTYPES = [
    torch.float32, torch.float64, torch.float16, torch.bfloat16, torch.int64, torch.int16,
    torch.uint8, torch.bool, torch.complex64, torch.complex128,
]  # fmt: skip


def table(count=23):
    return TensorDataset(torch.arange(count * 3.0).view(count, 3), torch.arange(count))


def random_tensor(chance, count):
    """Of any dtype, with its axes permuted, stepped over or repeated."""
    shape = [count] + [chance.choice([0, 1, 1, 2, 3, 3, 5, 9]) for _ in range(chance.randrange(4))]
    axes = chance.sample(range(len(shape)), len(shape)) if chance.random() < 0.5 else None
    steps = [chance.choice([1, 1, 2]) for _ in shape]
    sizes = [size * step + 1 for size, step in zip(shape, steps, strict=True)]
    if axes:
        tensor = torch.randint(100, [sizes[axis] for axis in axes]).to(chance.choice(DTYPES))
        tensor = tensor.permute([axes.index(axis) for axis in range(len(shape))])
    else:
        tensor = torch.randint(100, sizes).to(chance.choice(DTYPES))
    tensor = tensor[tuple(slice(1, None, step) for step in steps)]
    if chance.random() < 0.15:
        tensor = tensor[:1].expand(shape)
    return (tensor * 1j).conj() if tensor.is_complex() and chance.random() < 0.5 else tensor


def random_sampling(chance, dataset, generator):
    count, size, drop_last = len(dataset), chance.randint(1, 20), chance.random() < 0.5
    some = [chance.randrange(-count, count) for _ in range(chance.randint(1, 30))]
    samplers = [
        data.RandomSampler(dataset, replacement=True, generator=generator),
        data.RandomSampler(dataset, num_samples=2 * count + 1, generator=generator),
        data.SubsetRandomSampler(some, generator),
        data.SubsetRandomSampler(np.array(some), generator),
        data.SubsetRandomSampler(torch.tensor(some), generator),
        data.WeightedRandomSampler([1.0] * count, 17, generator=generator),
        data.DistributedSampler(dataset, 3, chance.randrange(3), seed=5),
        some,
    ]
    batched = {"batch_size": size, "drop_last": drop_last, "generator": generator}
    return chance.choice(
        [
            batched,
            batched | {"shuffle": True},
            batched | {"shuffle": True},
            batched | {"sampler": chance.choice(samplers)},
            batched | {"sampler": chance.choice(samplers)},
            {
                "batch_sampler": [
                    some,
                    np.array(some),
                    tuple(some),
                    torch.tensor(some),
                    range(count),
                ]
            },
        ]
    )


@pytest.mark.parametrize("seed", range(150))
def test_matches_torch_and_draws_the_same_random_numbers(seed):
    chance = random.Random(seed)
    torch.manual_seed(seed)
    count = chance.randint(1, 40)
    dataset = TensorDataset(*(random_tensor(chance, count) for _ in range(chance.randint(1, 3))))
    for _ in range(chance.choice([0, 0, 1, 2])):
        indices = [chance.randrange(-len(dataset), len(dataset)) for _ in range(count)]
        dataset = Subset(dataset, chance.choice([list, tuple, np.array, torch.tensor])(indices))
    kind = chance.choice(["none", "own", "global"])

    results = []
    for loader_type in (data.DataLoader, DataLoader):
        generator = {"own": torch.Generator().manual_seed(1), "global": torch.default_generator}
        loader = loader_type(
            dataset, **random_sampling(random.Random(seed), dataset, generator.get(kind))
        )
        results.append([len(loader), run(loader), generator["own"].get_state()])
    assert_same(results[1], results[0])
    assert is_gathered(loader)


@pytest.mark.parametrize("persistent", [False, True])
def test_a_count_of_workers_starts_none_and_keeps_torchs_order(persistent):
    loader = compare(table(), 4, shuffle=True, num_workers=2, persistent_workers=persistent)
    before = set(multiprocessing.active_children())
    batches = iter(loader)
    next(batches)
    assert set(multiprocessing.active_children()) <= before
    assert is_gathered(loader)


def test_a_batch_is_never_overwritten_and_is_no_view_of_the_table():
    dataset = table(64)
    loader = DataLoader(dataset, 8)
    kept = [features for _ in range(3) for features, _ in loader]
    assert torch.equal(torch.cat(kept), dataset.tensors[0].repeat(3, 1))
    kept[0].zero_().resize_(100, 3)
    assert_same(dataset.tensors, table(64).tensors)


def test_batches_large_enough_to_release_the_gil():
    compare(TensorDataset(torch.rand(40, 3, 64, 64).transpose(1, 3)), 16, shuffle=True)


def test_sees_writes_at_once_and_replacements_in_the_next_epoch():
    dataset = Subset(table(8), [0, 1, 2, 3])
    loader = DataLoader(dataset, 2)
    batches = iter(loader)
    next(batches)
    labels = dataset.dataset.tensors[1]
    labels.share_memory_()  # Frees the memory that the epoch began with.
    labels += 10
    assert next(batches)[1].tolist() == [12, 13]
    dataset.indices[0] = 9
    dataset.dataset.tensors = (torch.arange(100, 110),)
    assert [batch.tolist() for (batch,) in loader] == [[109, 101], [102, 103]]


def test_gradients_reach_the_table_while_it_is_updated():
    results = []
    for loader_type in (DataLoader, data.DataLoader):
        weights = torch.nn.Parameter(torch.arange(12.0).view(6, 2))
        sgd = torch.optim.SGD([weights], lr=0.25)
        for (batch,) in loader_type(TensorDataset(weights), 2, sampler=[0, 0, -1, 0, 3]):
            sgd.zero_grad()
            batch.square().sum().backward()
            sgd.step()
        results.append(weights.detach())
    assert_same(*results)


# torch 2.1 itself crashes on -(2**63).
@pytest.mark.parametrize("bad", [23, -24, 2**63 - 1, 1 - 2**63, 2**70, 1.5])
@pytest.mark.parametrize("subset", [False, True])
@pytest.mark.parametrize("needs_grad", [False, True])
def test_a_bad_index_raises_torchs_error_and_the_epoch_goes_on(bad, subset, needs_grad):
    dataset = table()
    dataset.tensors[0].requires_grad_(needs_grad)
    dataset = Subset(dataset, list(range(23))) if subset else dataset
    errors = []
    for loader_type in (data.DataLoader, DataLoader):
        batches = iter(loader_type(dataset, batch_sampler=[[0, bad], [1, 2]]))
        with pytest.raises((IndexError, TypeError, ValueError, RuntimeError)) as error:
            next(batches)
        errors.append((error.type, str(error.value)))
        assert next(batches)[1].tolist() == [1, 2]
    assert errors[0] == errors[1]


@pytest.mark.parametrize("batch", [[True, True], [[0, 1], [2, 3]], [slice(0, 2)], [None]])
def test_indices_that_are_not_rows_mean_what_they_do_in_torch(batch):
    compare(table(), batch_sampler=[batch])


def test_a_subset_by_mask_is_left_to_torch():
    assert not is_gathered(compare(Subset(table(), torch.tensor([True, True])), 2))


def test_an_empty_table():
    assert list(DataLoader(table(0), 4)) == []


def test_distributed_ranks_cover_every_row_in_a_new_order_each_epoch():
    dataset = table(24)
    samplers = [data.DistributedSampler(dataset, 2, rank) for rank in range(2)]
    loaders = [DataLoader(dataset, 5, sampler=sampler) for sampler in samplers]
    orders = []
    for epoch in range(2):
        for sampler in samplers:
            sampler.set_epoch(epoch)
        orders.append([row for loader in loaders for _, rows in loader for row in rows.tolist()])
    assert orders[0] != orders[1]
    assert sorted(orders[0]) == sorted(orders[1]) == list(range(24))


def test_overrides_are_respected(monkeypatch):
    class Backwards(data.SequentialSampler):
        def __iter__(self):
            return reversed(range(len(self)))

    class Doubled(TensorDataset):
        def __getitem__(self, index):
            return [2 * part for part in super().__getitem__(index)]

    class Shifted(Subset):
        def __getitems__(self, indices):
            return super().__getitems__([index - 1 for index in indices])

    dataset = table()
    assert is_gathered(compare(dataset, 4, sampler=Backwards(dataset)))
    assert not is_gathered(compare(Doubled(*dataset.tensors), 4))
    assert not is_gathered(compare(Shifted(dataset, [3, 1, 2]), 2))
    assert not is_gathered(compare(dataset, 4, collate_fn=len))
    assert not is_gathered(compare(dataset, None))
    monkeypatch.setattr(data.RandomSampler, "__iter__", lambda self: iter([2, 1]))
    assert is_gathered(compare(dataset, 4, shuffle=True))
    collations = data._utils.collate.default_collate_fn_map
    monkeypatch.setitem(collations, torch.Tensor, lambda batch, **_: len(batch))
    assert not is_gathered(compare(dataset, 4))


def test_a_subclass_keeps_its_own_iterator():
    class Own(DataLoader):
        def _get_iterator(self):
            return iter(["mine"])

    assert list(Own(table(), 4)) == ["mine"]


def test_worker_init_fn_is_skipped_only_if_it_just_seeds():
    def seed_worker(worker_id):
        worker_seed = torch.initial_seed() % 2**32
        np.random.seed(worker_seed)
        random.seed(worker_seed)

    def reverse(worker_id):
        dataset = data.get_worker_info().dataset
        dataset.tensors = [tensor.flip(0) for tensor in dataset.tensors]

    assert is_gathered(compare(table(), 8, num_workers=1, worker_init_fn=seed_worker))
    assert not is_gathered(compare(table(), 8, num_workers=1, worker_init_fn=reverse))


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda loader: pickle.loads(pickle.dumps(loader))]
)
def test_a_used_loader_can_be_copied(clone):
    loader = DataLoader(table(), 4, shuffle=True)
    expected = run(loader)
    assert_same(run(clone(loader)), expected)


def test_the_profiler_sees_each_batch():
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        list(DataLoader(table(), 8))
    assert sum("enumerate(DataLoader)" in event.name for event in profile.events()) == 4

"""Gives each batch random numbers of its own.

How many workers there are depends on timing. If items drew from each process's generators, a
seeded script would train differently from run to run.
"""

import contextlib
import operator
import pickle
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch


class Generator(NamedTuple):
    seed: Callable[[int], Any]
    save: Callable[[], Any]
    restore: Callable[[Any], Any]
    comparable: Callable[[Any], Any]


# The three that torch seeds in a worker. They share an algorithm, so their seeds must differ.
GENERATORS = (
    Generator(
        torch.default_generator.manual_seed,
        torch.default_generator.get_state,
        torch.default_generator.set_state,
        lambda state: state.numpy().tobytes(),
    ),
    Generator(random.seed, random.getstate, random.setstate, lambda state: state),
    Generator(
        lambda seed: np.random.seed((seed >> 32) & 0xFFFFFFFF),
        lambda: np.random.get_state(legacy=False),
        np.random.set_state,
        pickle.dumps,
    ),
)


def batch_seed(epoch_seed: int, batch: int) -> int:
    """Steps by the golden ratio, so both halves of the seed differ from batch to batch."""
    return (epoch_seed + (batch + 1) * 0x9E3779B97F4A7C15) % 2**64


def shard_seed(seed: int, first_index: Any, rank: int) -> int:
    """Ranks often share their seeds. Those with other rows then need other numbers, and those that
    split one model over the same rows need the same."""
    try:
        shard = operator.index(first_index)
    except TypeError:
        shard = rank
    return (seed + shard * 0xD1B54A32D192ED03) % 2**64


def states() -> list[Any]:
    return [generator.comparable(generator.save()) for generator in GENERATORS]


def used_since(before: list[Any]) -> tuple[Generator, ...]:
    pairs = zip(GENERATORS, before, states(), strict=True)
    return tuple(generator for generator, old, new in pairs if old != new)


def seed_all(seed: int) -> None:
    for generator in GENERATORS:
        generator.seed(seed)


@contextlib.contextmanager
def borrowed(generators: Sequence[Generator], seed: int) -> Iterator[None]:
    """Seeds these generators, and afterwards gives the loop its own states back."""
    saved = [generator.save() for generator in generators]
    try:
        for generator in generators:
            generator.seed(seed)
        yield
    finally:
        for generator, state in zip(generators, saved, strict=True):
            generator.restore(state)

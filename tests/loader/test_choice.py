"""The choice of a worker count, on given measurements."""

import math
import random
from types import SimpleNamespace

import pytest

from sprat.torch.loader.tuning import clock
from sprat.torch.loader.tuning.choice import (
    Chooser,
    Costs,
    Setting,
    best_trial,
    choose,
    search,
    useful_workers,
    workers_that_fit,
)

MS = 1e-3
GIB = 1 << 30


def costs(busy=0.0, waiting=0.0, loop=0.0, loop_busy=None):
    return Costs(
        busy * MS, waiting * MS, loop * MS, (loop if loop_busy is None else loop_busy) * MS
    )


@pytest.mark.parametrize(
    ("measured", "cores", "expected"),
    [
        (costs(busy=0.1, loop=0.5), 16, 0),  # Cheaper to fetch than to receive.
        (costs(busy=2, loop=100), 16, 0),  # Too little to gain.
        (costs(busy=50, loop=1), 1, 0),  # No core to spare.
        (costs(busy=50, loop=1), 2, 2),
        (costs(busy=50, loop=1), 16, 16),
        (costs(busy=5, loop=10), 16, 1),  # One keeps up.
        (costs(busy=35, loop=10), 16, 4),
        (costs(busy=0.5, waiting=35, loop=10), 2, 4),  # Sleepers share cores.
        (costs(busy=0.5, waiting=100, loop=0.1), 2, 16),
        (costs(busy=25, waiting=25, loop=0.1), 2, 4),
        (costs(busy=30, waiting=20, loop=0.1), 2, 2),  # Less than half is waiting.
        (costs(busy=5, loop=100, loop_busy=200), 2, 0),  # The loop has both cores.
    ],
)
def test_a_long_run(measured, cores, expected):
    assert choose(measured, Setting(cores, batches=1000), 0, horizon=10**6) == expected


def test_workers_must_repay_their_start():
    measured = costs(busy=10, loop=1)
    forking, spawning = Setting(4, 100), Setting(4, 100, forks=False)
    assert choose(measured, forking, 0, horizon=2) == 0
    assert choose(measured, forking, 0, horizon=200) == 4
    assert choose(measured, spawning, 0, horizon=200) == 0
    assert choose(measured, spawning, 0, horizon=20_000) == 4


def test_an_epoch_must_repay_its_check_and_have_batches_to_share():
    measured = costs(busy=10, loop=1)
    assert choose(measured, Setting(4, 100, check_seconds=2.0), 0, 10**6) == 0
    assert choose(measured, Setting(4, batches=1), 0, 10**6) == 0


def test_limits_hold_and_a_choice_is_stable():
    chance = random.Random(0)
    for _ in range(300):
        busy, loop = (10 ** chance.uniform(-2, 3) for _ in range(2))
        waiting = chance.choice([0, 10 ** chance.uniform(-2, 3)])
        setting = Setting(chance.randint(1, 32), 500, most_workers=chance.randint(0, 40))
        count = choose(costs(busy, waiting, loop), setting, 0, 10**5)
        assert count <= min(setting.most_workers, setting.cores * (8 if waiting else 1))
        assert (
            choose(costs(busy * 1.01, waiting, loop), setting, count, 10**5) == count or not count
        )


def test_memory_limits():
    def fit(memory=8 * GIB, shared=math.inf, forks=True, arrays=0, objects=0, queued=0):
        return workers_that_fit(
            memory, shared, forks=forks, array_bytes=arrays, object_bytes=objects,
            queued_bytes=queued,
        )  # fmt: skip

    assert fit(arrays=6 * GIB) == fit() > 64  # A fork shares arrays,
    assert fit(objects=GIB // 4) == 3  # but not Python objects,
    assert fit(forks=False, arrays=GIB) == 2  # and a spawn shares neither.
    assert fit(shared=64 << 20, queued=57 << 20) == 0  # A container's default /dev/shm.


def test_workers_that_prove_slower_are_given_up_for_a_while():
    chooser, measured, setting = Chooser(), costs(busy=10, loop=1), Setting(4, 1000)

    def review(step, current, seen=1000):
        return chooser.review(measured, step * MS, setting, current, seen)

    assert review(11, current=0) == 4
    assert [review(step, current=4) for step in (20, 3, 20, 20)] == [4, 4, 4, 0]
    assert review(11, current=0) == 0
    assert chooser.gave_up
    assert review(25, current=0) == 4
    assert [review(40, current=4), review(40, current=4), review(11, current=0)] == [4, 0, 0]
    assert review(11, current=0, seen=2000) == 4


@pytest.mark.parametrize(
    ("useful", "cores", "thorough", "expected"),
    [
        (1, 8, False, [1, 2]),
        (1, 8, True, [1, 2, 4]),
        (6, 6, False, [1, 2, 4, 6, 12]),
        (1000, 2, False, [1, 2, 4, 8, 16]),  # Sleepers share cores, but only so far.
    ],
)
def test_a_search_doubles_while_that_helps(useful, cores, thorough, expected):
    tried = []
    most = useful_workers(busy=0, waiting=1, cores=cores)
    search(lambda count: tried.append(count) or 1 / min(count, useful), cores, most, thorough)
    assert tried == expected


@pytest.mark.parametrize(("waiting", "expected"), [(0, 2), (0.9, 2), (2, 6), (50, 16)])
def test_a_search_does_not_crowd_other_programs_out(waiting, expected):
    """Beside 20 busy processes, each worker more wins a larger share of the two cores."""
    trials = []

    def measure(count):
        seconds = (count + 20) / (2 * count)
        rest = {"persistent": True, "length": 10, "start_seconds": 0}
        trials.append({"workers": count, "batch_seconds": seconds} | rest)
        return seconds

    most = useful_workers(busy=1, waiting=waiting, cores=2)
    search(measure, 2, most, thorough=True)
    assert trials[-1]["workers"] == expected
    measure(32)  # The script's own count.
    assert best_trial(trials, most)["workers"] == expected


def test_workers_beyond_the_cores_go_once_fetches_stop_waiting():
    setting = Setting(2, 1000)
    assert choose(costs(busy=10, loop=1), setting, 16, 10**6) == 2
    assert choose(costs(busy=10, waiting=9, loop=1), setting, 4, 10**6) == 4  # Near the limit.


@pytest.mark.parametrize(("blocked", "passed"), [([7, 8], 4), ([7, 7], 1), ([0], 4)])
def test_time_lost_to_others_is_not_waiting(monkeypatch, blocked, passed):
    """Of ten seconds, one is on a core and six are in its queue."""
    clocks = {"perf_counter": iter([5, 15]).__next__, "process_time": iter([2, 3]).__next__}
    monkeypatch.setattr(clock, "time", SimpleNamespace(**clocks))
    monkeypatch.setattr(clock, "queued_seconds", iter([1, 7]).__next__)
    monkeypatch.setattr(clock, "times_blocked", iter(blocked).__next__)
    assert clock.Stopwatch().read() == (passed, 1)


def test_the_best_trial_is_the_smallest_that_is_nearly_the_fastest():
    def best(*trials):
        keys = ("workers", "batch_seconds", "start_seconds")
        rest = {"persistent": True, "length": 10}
        recorded = [dict(zip(keys, each, strict=True)) | rest for each in trials]
        return best_trial(recorded, most=4)["workers"]

    assert best((4, 10 * MS, 0), (2, 10.9 * MS, 0), (1, 20 * MS, 0)) == 2
    assert best((4, 10 * MS, 0), (2, 11.1 * MS, 0)) == 4
    assert best((0, 10 * MS, 0), (2, 5 * MS, 0.1)) == 2
    assert best((0, 10 * MS, 0), (2, 5 * MS, 3.0)) == 0  # Ten epochs do not repay the start.

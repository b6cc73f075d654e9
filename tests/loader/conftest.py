import gc
import multiprocessing

import pytest
import torch

from sprat.torch.loader.fetch import _auto
from sprat.torch.loader.tuning import choice

pytest.register_assert_rewrite("loader_support", "ranks")

# The environment with the oldest torch has no frameworks.
collect_ignore = ["frameworks"] if torch.__version__ < "2.2" else []


@pytest.fixture(scope="session", autouse=True)
def fork():
    """Spawning takes seconds, and has tests of its own."""
    if "fork" in multiprocessing.get_all_start_methods():
        multiprocessing.set_start_method("fork", force=True)
    gc.freeze()  # Makes the tests' own collections quick.


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """torch's threads spin while they wait for each other, which is slow on a busy machine."""
    torch.set_num_threads(1)


@pytest.fixture
def dictate(monkeypatch):
    """Takes timing out of "auto": `dictate(rule)` makes the count `rule(batches seen so far)`."""
    if multiprocessing.get_start_method() != "fork":
        pytest.skip("needs fork")

    def install(rule):
        monkeypatch.setattr(_auto, "_FIRST_WINDOW", 0.0)
        monkeypatch.setattr(choice.Chooser, "review", lambda *args: rule(args[-1]))

    return install


@pytest.fixture
def two_workers(dictate):
    dictate(lambda seen: 2)

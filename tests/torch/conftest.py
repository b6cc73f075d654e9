import pytest
import torch

pytest.register_assert_rewrite("training_support")


@pytest.fixture(autouse=True)
def seeded():
    """On one thread, since torch's spin while they wait for each other."""
    torch.set_num_threads(1)
    torch.manual_seed(0)

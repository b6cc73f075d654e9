"""Under Keras's `fit`. A process has one back end, and must choose it before it imports Keras."""

import importlib.util
import json
import os
import subprocess
import sys

import pytest

SCRIPT = """
import json, multiprocessing
import keras, numpy as np, torch
from sprat.torch import DataLoader
from sprat.torch.loader.fetch import _auto
from sprat.torch.loader.tuning import choice

multiprocessing.set_start_method("fork")
torch.set_num_threads(1)
_auto._FIRST_WINDOW = 0.0
choice.Chooser.review = lambda *_: 1

class Computed:
    def __len__(self):
        return 24
    def __getitem__(self, row):
        return np.full(3, row / 24, np.float32), np.float32(row % 2)

class Operating(Computed):
    def __getitem__(self, row):
        return np.array(keras.ops.ones(3).tolist(), np.float32), np.float32(row % 2)

class Layered(Computed):
    def __init__(self):
        self.scale = keras.layers.Rescaling(0.5)
    def __getitem__(self, row):
        return np.array(self.scale(np.ones(3)).tolist(), np.float32), np.float32(row % 2)

def losses(loader):
    keras.utils.set_random_seed(0)
    torch.manual_seed(0)
    model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    return model.fit(loader, epochs=2, shuffle=False, verbose=0).history["loss"]

table = torch.utils.data.TensorDataset(torch.linspace(0, 1, 72).view(24, 3), torch.arange(24.0))
choices = []
for dataset in (table, Computed(), Operating(), Layered()):
    loader = DataLoader(dataset, 4, shuffle=True, timeout=60)
    assert losses(loader) == losses(torch.utils.data.DataLoader(dataset, 4, shuffle=True))
    choices.append(loader.choice)
print(json.dumps(choices))
"""


@pytest.mark.skipif(not importlib.util.find_spec("keras"), reason="needs Keras")
@pytest.mark.parametrize(
    ("back_end", "with_operations"), [("torch", "1 worker"), ("jax", "code or data of JAX")]
)
def test_fit_has_the_losses_that_torchs_loader_gives(back_end, with_operations, tmp_path):
    variables = {"KERAS_BACKEND": back_end, "KERAS_HOME": str(tmp_path), "JAX_PLATFORMS": "cpu"}
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT], env=os.environ | variables, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    table, computed, operating, layered = json.loads(result.stdout)
    assert "gathered whole" in table
    assert computed.startswith("1 worker")
    assert with_operations in operating
    assert with_operations in layered

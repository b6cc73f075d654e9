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

SNAPSHOTS = """
import json, time
import keras, numpy as np
from keras.random import uniform
from sprat.torch.loader.tuning.snapshot import take_snapshot

class Doubling(keras.layers.Layer):
    def call(self, inputs):
        return 2 * inputs

layers = keras.layers
transforms = {
    "layer": layers.Rescaling(0.5),
    "subclass": Doubling(),
    "model": keras.Sequential([layers.Resizing(2, 2), layers.Dense(2)]),
    "numpy's generator": lambda image: keras.ops.add(image, np.random.rand()),
    "random layer": layers.RandomFlip(),
    "random model": keras.Sequential([layers.Resizing(2, 2), layers.RandomRotation(0.2)]),
    "random module": lambda image: keras.random.normal(()),
    "random function": lambda image: uniform(()),
}
image = np.ones((1, 4, 4, 3), np.float32)
for transform in transforms.values():
    transform(image)
before = [take_snapshot(transform) for transform in transforms.values()]
time.sleep(1)  # Keras's archives are dated to the second.
assert before == [take_snapshot(transform) for transform in transforms.values()]
assert not any(seen.obstacle for seen in before)

changing = []
for name, transform in transforms.items():
    seen = take_snapshot(transform)
    transform(image)
    if take_snapshot(transform) != seen:
        changing.append(name)
print(json.dumps(changing))
"""

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("keras"), reason="needs Keras")


def output_of(script, back_end, home):
    variables = {"KERAS_BACKEND": back_end, "KERAS_HOME": str(home), "JAX_PLATFORMS": "cpu"}
    result = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | variables, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_a_transform_changes_only_if_it_draws_from_a_keras_generator(tmp_path):
    assert output_of(SNAPSHOTS, "torch", tmp_path) == [
        "random layer",
        "random model",
        "random module",
        "random function",
    ]


@pytest.mark.parametrize(
    ("back_end", "with_operations"), [("torch", "1 worker"), ("jax", "code or data of JAX")]
)
def test_fit_has_the_losses_that_torchs_loader_gives(back_end, with_operations, tmp_path):
    table, computed, operating, layered = output_of(SCRIPT, back_end, tmp_path)
    assert "gathered whole" in table
    assert computed.startswith("1 worker")
    assert with_operations in operating
    assert with_operations in layered

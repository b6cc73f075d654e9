"""Each encoding gives the same in the engine, in ONNX and in PyTorch."""

import json
import re
import zlib

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import safetensors.numpy
import torch

import sprat

pytestmark = pytest.mark.filterwarnings("ignore::sprat.SpratWarning")

NUMBER, DATE, CATEGORY = 0, 1, 2
LEVELS = ["a", "b", "c", "d"]
UNITS = 6


def curve(column, part, centre, spread, inner):
    knots = [-3.0, *np.linspace(-2, 2, inner).tolist(), 3.0]
    fields = {"part": part, "centre": centre, "spread": spread, "knots": knots}
    return column, len(knots), fields


# For each form, some inputs: a column, the rows of its embedding or else 0, and its fields.
CASES = {
    "raw": [(NUMBER, 0, {"fill": 0.25})],
    "standardized": [(NUMBER, 0, {"mean": 0.5, "deviation": 3.0})],
    "indicator": [(CATEGORY, 0, {"level": level}) for level in (2, 0, 3)],
    "category": [(CATEGORY, 3, {"common": 2}), (CATEGORY, 5, {"common": 4})],
    "curve": [
        curve(DATE, "weekday", 3.0, 1.5, 5),
        curve(NUMBER, "whole", 0.5, 2.0, 30),
        curve(NUMBER, "whole", 0.0, 1e-300, 0),
        curve(DATE, "whole", 0.0, 1e9, 6),
        curve(DATE, "day_of_year", 180.0, 90.0, 14),
        curve(DATE, "day_of_month", 15.0, 8.0, 7),
        curve(DATE, "time_of_day", 4e4, 2e4, 3),
    ],
}
DENSE = [form for form, inputs in CASES.items() if inputs[0][1] == 0]
EMBEDDED = [form for form in CASES if form not in DENSE]


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    dates = random.integers(-4e15, 4e15, 300).astype("M8[us]")
    dates[:4] = ["2000-02-29", "1900-03-01", "2023-12-31T23:59:59.999999", "1969-12-31T23:59:59.5"]
    columns = {"n": random.normal(size=300) * 3, "when": dates}
    frame = pd.DataFrame(columns | {"kind": random.choice([*LEVELS, "unseen"], 300)})
    return frame.mask((random.random(frame.shape) < 0.1) & (frame.index > 4)[:, None])


def model_of(forms, learns_missing, table, path):
    """A regression with random weights over just these inputs."""
    sprat.train(table.assign(y=np.arange(300.0) % 47), epochs=1, members=1, hidden=UNITS).save(path)
    with safetensors.safe_open(path, "numpy") as file:
        metadata = file.metadata()
    description = json.loads(metadata["model"])
    description["columns"][CATEGORY]["levels"] = LEVELS
    description["target"] |= {"centre": 0.0, "spread": 1.0, "bounds": []}
    description["bags"][0]["activation"] = "identity"
    inputs = [(form, *case) for form in forms for case in CASES[form]]
    description["inputs"] = [
        {"form": form, "column": column, "learns_missing": learns_missing} | fields
        for form, column, _, fields in inputs
    ]
    rows = sum(size + learns_missing if size else 1 for _, _, size, _ in inputs)
    shapes = {"0.bias": UNITS, "0.weight": (UNITS, rows), "2.bias": 1, "2.weight": (1, UNITS)}
    random = np.random.default_rng(1)
    tensors = {
        f"bag0.member0.{name}": random.normal(size=shape).astype(np.float32)
        for name, shape in shapes.items()
    }
    metadata["model"] = json.dumps(description)
    contents = [metadata["model"].encode(), *(tensor.tobytes() for tensor in tensors.values())]
    metadata["crc32"] = f"{zlib.crc32(b''.join(contents)):08x}"
    safetensors.numpy.save_file(tensors, path, metadata)
    return sprat.load(path)


def test_every_encoding_has_a_case(root):
    headers = (root / "src" / "features" / "encodings").glob("*.h")
    names = re.findall(r'\* name = "(\w+)"', "".join(path.read_text("utf-8") for path in headers))
    assert sorted(names) == sorted(CASES)


@pytest.mark.parametrize(
    ("forms", "learns_missing"),
    [([form], False) for form in CASES]
    + [([form], True) for form in EMBEDDED]
    + [(DENSE, False), (DENSE[::-1], False), (EMBEDDED, True)],
    ids=str,
)
def test_the_engine_onnx_and_torch_agree(forms, learns_missing, table, tmp_path):
    model = model_of(forms, learns_missing, table, tmp_path / "m.sprat")
    expected = model.predict(table)
    assert len(np.unique(expected)) > 3

    model.export_onnx(tmp_path / "m.onnx")
    onnx.checker.check_model(tmp_path / "m.onnx", full_check=True)
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    (exported,) = session.run(None, model.onnx_inputs(table))
    np.testing.assert_allclose(exported, expected, rtol=1e-5, atol=2e-5)

    module = model.to_torch()
    with torch.no_grad():
        np.testing.assert_allclose(module(*module.inputs(table)), expected, rtol=1e-5, atol=2e-5)


def test_gradients_reach_the_numbers(table, tmp_path):
    module = model_of(["curve"], True, table, tmp_path / "m.sprat").to_torch()
    numbers, categories = module.inputs(table)
    module(numbers.requires_grad_(), categories).sum().backward()
    assert torch.equal(numbers.grad[:, DATE] != 0, ~numbers[:, DATE].isnan())

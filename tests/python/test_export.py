"""ONNX and PyTorch give what `predict` gives."""

import copy
import json
import pickle

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import torch

import sprat as package

pytestmark = pytest.mark.filterwarnings("ignore::sprat.SpratWarning")

ACTIVATIONS = ["sigmoid", "tanh", "relu", "silu", "gelu", "selu", "identity"]


def open_graph(path):
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options)


def assert_exports_agree(model, data, folder, feed=None):
    regression = model.task == "regression"
    expected = model.predict(data) if regression else model.predict_proba(data)
    model.export_onnx(folder / "m.onnx")
    outputs = open_graph(folder / "m.onnx").run(None, feed or model.onnx_inputs(data))
    np.testing.assert_allclose(outputs[-1], expected, rtol=1e-5, equal_nan=False)
    if not regression:
        assert outputs[0].tolist() == [str(label) for label in model.predict(data)]
    module = model.to_torch()
    with torch.no_grad():
        np.testing.assert_allclose(module(*module.inputs(data)), expected, rtol=1e-5)


@pytest.mark.parametrize("plain", [False, True], ids=["recipe", "plain"])
@pytest.mark.parametrize("task", ["regression", "binary", "classes"])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_every_kind_of_model(activation, task, plain, people, strangers, tmp_path):
    frame = people[0].assign(y=people[1][task])
    if plain:  # It scales nothing, and float32 cannot give a logit of thousands to five places.
        frame, strangers = (
            each.assign(age=each["age"] / 500, income=each["income"] / 1e5, latitude=0.5)
            for each in (frame, strangers)
        )
    model = package.train(frame, plain=plain, activation=activation, epochs=8, hidden=(16, 8))
    assert_exports_agree(model, strangers, tmp_path)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (["age", "income"], {}),
        (["city"], {}),
        (["city"], {"plain": True, "hidden": ()}),
        (["city", "member"], {"categorical": "member", "positive": "no", "members": 1}),
        (["joined"], {"hidden": 4}),
    ],
)
def test_models_with_one_sort_of_input(columns, options, people, strangers, tmp_path):
    model = package.train(people[0][columns].assign(y=people[1]["binary"]), **options)
    assert_exports_agree(model, strangers, tmp_path)
    assert_exports_agree(model, strangers.head(1), tmp_path)
    assert_exports_agree(model, strangers.head(0), tmp_path)


@pytest.mark.parametrize("loss", ["squared", "absolute", "log", "poisson", "gamma", "tweedie"])
def test_losses_trends_and_exposures(loss, tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.uniform(0, 1, 600), "years": random.uniform(1, 2, 600)})
    frame["y"] = (1 + 5 * frame["x"] + random.uniform(0, 0.2, 600)) * frame["years"]
    exposure = {"exposure": "years"} if loss in ("poisson", "tweedie") else {}
    model = package.train(frame, loss=loss, **exposure)
    rows = pd.DataFrame({"x": [-50, 0.5, 1, 1.5, 50, np.nan], "years": 1.5})
    assert model.predict(rows)[3] > 1.2 * model.predict(rows)[2]
    assert_exports_agree(model, rows, tmp_path)


def test_a_logarithm_of_a_target_with_zeros(people, strangers, brief, tmp_path):
    frame = people[0].assign(y=(people[1]["regression"] - 1000).clip(0))
    assert_exports_agree(package.train(frame, loss="log", **brief), strangers, tmp_path)


def test_crosses(tmp_path):
    random = np.random.default_rng(0)
    shop, item, area = (random.integers(0, count, 6000) for count in (15, 15, 400))
    y = 20 + random.normal(size=(15, 15))[shop, item] + random.normal(size=400)[area]
    frame = pd.DataFrame({"shop": [f"s{at}" for at in shop], "item": item, "area": area, "y": y})
    model = package.train(frame, epochs=3)
    assert any(
        note.startswith("crosses") and " by " in note and "fine" in note
        for note in model.report["notes"]
    )
    rows = frame.head(300).astype({"area": float})
    rows.loc[:2, "shop"], rows.loc[3:5, "area"] = [None, "new", "s1"], [np.nan, -5, 1e6]
    assert_exports_agree(model, rows, tmp_path)


@pytest.mark.parametrize("columns", [["note"], ["age", "note", "title", "city"]])
def test_texts_are_cut_outside_the_graph_and_a_warning_says_so(columns, people, brief, tmp_path):
    frame = people[0].assign(note=people[1]["binary"] + " of " + people[0]["age"].astype(str))
    frame["title"] = "第" + people[1]["classes"].astype(str)
    text = [name for name in columns if name in ("note", "title")]
    model = package.train(frame[columns].assign(y=people[1]["classes"]), text=text, **brief)
    with pytest.warns(package.SpratWarning, match='cannot cut the text of "note"'):
        model.export_onnx(tmp_path / "m.onnx")
    frame.loc[:2, "note"] = [None, "nothing alike", "yes " * 500]
    assert_exports_agree(model, frame, tmp_path)
    assert_exports_agree(model, frame.head(0), tmp_path)


def test_the_calendar_holds_in_any_century(brief, tmp_path):
    random = np.random.default_rng(0)
    days = np.arange("1895", "1906", dtype="M8[D]"), np.arange("1995", "2006", dtype="M8[D]")
    anywhen = random.integers(-6.3e10, 2.6e11, 3000).astype("M8[s]")
    when = np.concatenate([*days, anywhen])
    data = {"a": when, "n": random.random(len(when)), "b": when[::-1]}
    model = package.train(data | {"y": 5 + random.random(len(when))}, **brief)
    assert model.summary()["widths"][0] == 11  # All five parts of both dates.
    assert_exports_agree(model, data, tmp_path)


def test_the_graph_itself_knows_missing_and_unseen_values(people, brief, tmp_path):
    frame = people[0][["age", "city"]].assign(y=people[1]["classes"])
    frame.loc[:20, "age"] = -999
    model = package.train(frame, missing=[-999, "none"], **brief)
    ages, cities = [-999, np.nan, np.inf, 30, 30], ["Oslo", "none", "", "Lima", "北京"]
    feed = {"numbers": np.float32(ages)[:, None], "categories": np.array(cities)[:, None]}
    rows = pd.DataFrame({"age": ages, "city": cities})
    assert_exports_agree(model, rows, tmp_path, feed)
    module = model.to_torch()
    levels = module.categories["city"]
    codes = torch.tensor([[levels.index("Oslo")], [-1], [-1], [99], [levels.index("北京")]])
    probabilities = module(torch.from_numpy(feed["numbers"]), codes).detach()
    np.testing.assert_allclose(probabilities, model.predict_proba(rows), rtol=1e-5)


def test_a_model_of_an_array_takes_that_array(tmp_path):
    X = np.random.default_rng(0).normal(size=(100, 4)).astype(np.float32)
    X[:, 1] = 7  # It is not used, and keeps its place.
    classifier = package.Classifier().fit(X, X[:, 0] > X[:, 3])
    assert_exports_agree(classifier.model_, X, tmp_path, {"numbers": X})
    module = classifier.model_.to_torch()
    expected = classifier.predict_proba(X)
    for each in (module, copy.deepcopy(module).float()):
        np.testing.assert_allclose(each(torch.from_numpy(X)).detach(), expected, rtol=1e-5)
    with pytest.raises(package.Error, match=r"\(rows, 4\), and got the shape \(100, 3\)"):
        module(torch.from_numpy(X[:, :3]))
    with pytest.raises(TypeError, match=r"module\.inputs"):
        module(X)


def test_archived_models_export(root, tmp_path):
    folder = root / "tests" / "data" / "models"
    paths = sorted(folder.glob("*.sprat"))
    assert len(paths) >= 7
    for path in paths:
        assert_exports_agree(package.load(path), folder / "rows.csv", tmp_path)


@pytest.mark.parametrize("task", ["regression", "binary", "classes"])
def test_a_model_of_several_bags(task, people, strangers, tmp_path):
    frame = people[0].assign(y=people[1][task])
    searches = (
        package.tune(frame, trials=6, epochs=8, members=8, knots=8, seed=n) for n in range(9)
    )
    model = next(each for each in searches if len(each.summary()["bags"]) > 1)
    assert_exports_agree(model, strangers, tmp_path)
    assert_exports_agree(model, strangers.head(0), tmp_path)
    assert len(model.to_torch().members) == model.summary()["members"]


def test_the_module_trains_on_without_changing_the_model(people, brief):
    frame = people[0].assign(y=people[1]["regression"])
    model = package.train(frame, **brief)
    before, state = model.predict(frame), torch.get_rng_state()
    module = pickle.loads(pickle.dumps(model.to_torch()))
    assert torch.equal(torch.get_rng_state(), state)
    inputs, y = module.inputs(frame), torch.tensor(frame["y"].to_numpy())
    optimizer = torch.optim.Adam(module.parameters(), 0.01)
    losses = []
    for _ in range(30):
        optimizer.zero_grad()
        losses.append(torch.nn.functional.mse_loss(module(*inputs), y))
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < losses[0] / 2
    np.testing.assert_array_equal(model.predict(frame), before)


def test_the_module_compiles_as_one_graph(people, brief):
    frame = people[0].assign(y=people[1]["regression"])
    module = package.train(frame, **brief).to_torch()
    inputs = module.inputs(frame)
    compiled = torch.compile(module, backend="eager", fullgraph=True)
    assert torch.equal(compiled(*inputs), module(*inputs))


def test_a_plain_member_is_the_textbook_sequential(numbers):
    (member,) = package.train(numbers, plain=True, hidden=3, activation="tanh").to_torch().members
    assert [type(layer) for layer in member] == [torch.nn.Linear, torch.nn.Tanh, torch.nn.Linear]
    assert list(member.state_dict()) == ["0.weight", "0.bias", "2.weight", "2.bias"]


def test_the_command_writes_the_same_graph(sprat, people, brief):
    model = package.train(people[0].assign(y=people[1]["binary"]), **brief)
    model.save(sprat.folder / "m.sprat")
    model.export_onnx(sprat.folder / "python.onnx")
    result = sprat.json("export", "m.sprat", "--onnx", "m.onnx")
    assert (sprat.folder / "m.onnx").read_bytes() == (sprat.folder / "python.onnx").read_bytes()
    assert result == {
        "onnx": "m.onnx",
        "numbers": ["age", "income", "latitude", "member", "joined"],
        "number_type": "float64",
        "categories": ["city"],
        "texts": [],
        "labels": ["no", "yes"],
        "warnings": [],
    }
    metadata = open_graph(sprat.folder / "m.onnx").get_modelmeta().custom_metadata_map
    for key in ("numbers", "categories", "labels"):
        assert json.loads(metadata[key]) == result[key]
    assert '"city"' in sprat("export", "m.sprat", "--onnx", "m.onnx").stderr
    piped = sprat("export", "m.sprat", "--onnx", "-", text=False).stdout
    assert piped == (sprat.folder / "m.onnx").read_bytes()


def test_the_command_refuses_what_would_lose_a_file(sprat, numbers):
    sprat("train", numbers, "--plain", "--epochs", 1)
    assert "Add --onnx" in sprat.error("export", "model.sprat", status=2)
    assert "overwrite" in sprat.error("export", "model.sprat", "--onnx", "model.sprat", status=2)
    assert "standard output" in sprat.error("export", "model.sprat", "--onnx=-", "--json", status=2)
    assert "not a sprat model" in sprat.error("export", numbers, "--onnx", "m.onnx")
    assert not (sprat.folder / "m.onnx").exists()

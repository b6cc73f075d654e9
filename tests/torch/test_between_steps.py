"""Whatever a script does between two steps has the effect that it has in PyTorch."""

import copy
import gc
import io
import os
import pickle
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn
from training_support import (
    DEVICES,
    Lambda,
    adam,
    assert_same_state,
    counting_calls,
    loop_body,
    mlp,
    regression,
    sgd,
    state_of,
    stepper,
)

import sprat.torch

WAYS = ["compile_step", "accelerate"]
GAIN = 1.0
CONFIG = SimpleNamespace(shift=0.0)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Linear(4, 5, bias=False)
        self.norm = nn.BatchNorm1d(5)
        self.activation = nn.LeakyReLU(0.1)
        self.last = nn.Linear(5, 1)
        self.temperature = 1.0
        self.skipped = set()
        self.strided = np.ones(4)[::2]
        self.register_buffer("scale", torch.ones(4))
        self.register_buffer("columns", torch.arange(4))

    def prepared(self, x):
        return (
            x[:, self.columns] * self.scale[[0]] * self.scale.sqrt() * GAIN
            + self.scale
            + CONFIG.shift
        )

    def forward(self, x):
        h = self.activation(self.norm(self.first(self.prepared(x))))
        h = h if "shift" in self.skipped else h + self.strided[1]
        return self.last(h) / self.temperature


def reload(model, optimizer):
    file = io.BytesIO()
    torch.save((model.state_dict(), optimizer.state_dict()), file)
    loop_body(model, F.mse_loss, optimizer)(*regression())
    file.seek(0)
    weights, state = torch.load(file)
    model.load_state_dict(weights)
    optimizer.load_state_dict(state)


def swap_layer(model, optimizer):
    model.last = nn.Linear(5, 1)
    optimizer.add_param_group({"params": model.last.parameters(), "lr": 0.02})


def validate(model, _):
    model.eval()
    with torch.no_grad():
        model.last.bias += model(torch.randn(13, 4)).mean()
    with torch.inference_mode():
        assert not model(torch.randn(1, 4)).requires_grad
    model.train()


def freeze(model, optimizer):
    model.first.requires_grad_(False)


CHANGES = {
    "rate": lambda _, optimizer: optimizer.param_groups[0].update(lr=0.03, weight_decay=0.1),
    "momentum": lambda _, optimizer: optimizer.param_groups[0].update(betas=(0.5, 0.9), momentum=0),
    "forgotten state": lambda _, optimizer: optimizer.state.clear(),
    "zero_grad": lambda model, _: model.zero_grad(),
    "eval": lambda model, _: model.eval(),
    "frozen statistics": lambda model, _: model.norm.eval(),
    "reset statistics": lambda model, _: model.norm.reset_running_stats(),
    "momentum of statistics": lambda model, _: setattr(model.norm, "momentum", 0.7),
    "weights in place": lambda model, _: model.first.weight.data.clamp_(-0.1, 0.1),
    "new data": lambda model, _: setattr(model.last.weight, "data", torch.randn(1, 5)),
    "moved memory": lambda model, _: model.share_memory(),
    "round trip": lambda model, _: model.double().float(),
    "attribute": lambda model, _: setattr(model, "temperature", 2.0),
    "set": lambda model, _: model.skipped.add("shift"),
    "strided array": lambda model, _: model.strided.fill(2),
    "method": lambda model, _: setattr(model, "prepared", torch.tanh),
    "slope": lambda model, _: setattr(model.activation, "negative_slope", 0.5),
    "module": lambda model, _: setattr(model, "activation", nn.Tanh()),
    "buffer": lambda model, _: model.scale.data.mul_(3),
    "indices": lambda model, _: model.columns.data.copy_(torch.tensor([1, 1, 0, 2])),
    "global": lambda *_: globals().update(GAIN=0.3),
    "configuration": lambda *_: setattr(CONFIG, "shift", -1.0),
    "a step in torch": lambda model, optimizer: loop_body(model, F.l1_loss, optimizer)(
        *regression()
    ),
    "threads": lambda *_: torch.set_num_threads(2),
    "reload": reload,
    "new layer": swap_layer,
    "validation": validate,
    "freeze": freeze,
}


@pytest.mark.parametrize("make_optimizer", [sgd, adam])
@pytest.mark.parametrize("way", [*WAYS, "fit", *DEVICES])
@pytest.mark.parametrize("name", CHANGES)
def test_a_change(name, way, make_optimizer, monkeypatch):
    def run(way):
        monkeypatch.setitem(globals(), "GAIN", 1.0)
        monkeypatch.setattr(CONFIG, "shift", 0.0)
        torch.manual_seed(0)
        model, batches = Net(), [regression() for _ in range(4)]
        optimizer = make_optimizer(model)
        if way in ("fit", *DEVICES):
            losses = sprat.torch.fit(
                *(model, batches, F.mse_loss, optimizer, 2),
                device=way.replace("fit", "cpu"),
                on_epoch=lambda history: history.epochs == 1 and CHANGES[name](model, optimizer),
            ).losses
        else:
            step = stepper(way, model, F.mse_loss, optimizer)
            losses = [step(*batch) for batch in batches]
            CHANGES[name](model, optimizer)
            if undoes_eval and not model.training:
                model.train()
            with counting_calls(model) as calls:
                losses += [step(*batch) for batch in batches]
            assert way == "torch" or not calls
        return losses, state_of(model, optimizer)

    undoes_eval = way not in WAYS
    (losses, state), (expected, expected_state) = run(way), run("torch")
    assert losses == pytest.approx(expected, abs=1e-4)
    assert_same_state(state, expected_state)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda pair: pickle.loads(pickle.dumps(pair))])
def test_a_copy_is_plain_pytorch_and_goes_on_alike(way, clone):
    model, data = Net(), regression()
    optimizer = adam(model)
    step = stepper(way, model, F.mse_loss, optimizer)
    step(*data)
    assert b"sprat" not in pickle.dumps((model, optimizer))
    twin, twins_optimizer = clone((model, optimizer))
    found = [step(*data) for _ in range(3)]
    expected = [loop_body(twin, F.mse_loss, twins_optimizer)(*data) for _ in range(3)]
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("way", [*WAYS, *DEVICES])
def test_a_bad_index_in_a_later_batch_raises_torchs_error_and_changes_nothing(way):
    model = nn.Sequential(nn.Embedding(3, 2), nn.BatchNorm1d(2), nn.Linear(2, 1))
    optimizer = adam(model)
    step = stepper(way, model, F.mse_loss, optimizer)
    step(torch.tensor([0, 1, 2]), torch.ones(3, 1))
    before = state_of(model, optimizer) | {"gradients": {}}
    for index in 3, -1, 1 << 40:
        with pytest.raises(IndexError, match="out of range"):
            step(torch.tensor([0, 1, index]), torch.ones(3, 1))
    assert_same_state(state_of(model, optimizer) | {"gradients": {}}, before, tolerance=0)


def test_a_first_step_that_is_left_to_pytorch_keeps_its_momentum():
    def run(way):
        torch.manual_seed(0)
        model = Lambda(lambda s, x: s.table[x], table=nn.Parameter(torch.randn(3)))
        optimizer = sgd(model)
        rows = torch.utils.data.TensorDataset(torch.tensor([0, 1, 2, -1]), torch.ones(4))
        loader = torch.utils.data.DataLoader(rows, 2, sampler=[3, 2, 1, 0])
        if way == "fit":
            sprat.torch.fit(model, loader, F.mse_loss, optimizer)
        else:
            for batch in loader:
                loop_body(model, F.mse_loss, optimizer)(*batch)
        return state_of(model, optimizer)

    assert_same_state(run("fit"), run("torch"))


def test_a_refusal_ends_with_its_cause():
    model, data = nn.Linear(4, 2), regression(outputs=2)
    step = sprat.torch.compile_step(model, F.mse_loss, sgd(model))
    model.weight.data = torch.randn(4, 2).T
    with pytest.raises(sprat.torch.Unsupported, match="not contiguous"):
        step(*data)
    model.weight.data = model.weight.data.contiguous()
    assert step(*data) > step(*data)


def test_a_model_that_never_stays_the_same_ends_up_in_pytorch():
    def run(way):
        torch.manual_seed(0)
        model, data = Net(), regression()
        step = stepper(way, model, F.mse_loss, sgd(model))
        for model.temperature in torch.linspace(1, 2, 60).tolist():
            yield step(*data)

    with pytest.warns(sprat.SpratWarning, match="keeps changing"):
        assert list(run("compile_step")) == pytest.approx(list(run("torch")), abs=1e-4)


@pytest.mark.parametrize("way", WAYS)
def test_a_new_attribute_and_a_method_that_is_replaced_in_the_class(way):
    def losses(way):
        class Scaled(nn.Linear):
            def forward(self, x):
                return super().forward(x) * getattr(self, f"gain{self.in_features}", 1)

        torch.manual_seed(0)
        model, data = Scaled(4, 1), regression()
        step = stepper(way, model, F.mse_loss, sgd(model))
        yield from (step(*data) for _ in range(3))
        model.gain4 = 2
        yield from (step(*data) for _ in range(3))
        Scaled.forward = nn.Linear.forward
        yield step(*data)

    assert list(losses(way)) == pytest.approx(list(losses("torch")), abs=1e-5)


def test_a_table_that_gives_only_its_shape_is_not_watched():
    table, data = np.zeros((100, 4)), regression()
    model = Lambda(lambda s, x: s.body(x.view(-1, table.shape[1])), body=mlp(4, 1))
    step = sprat.torch.compile_step(model, F.mse_loss, sgd(model))
    with counting_calls(model) as calls:
        for table[0, 0] in range(60):
            step(*data)
    assert not calls


@pytest.mark.parametrize("way", [*WAYS, "fit"])
def test_a_setting_may_change_after_every_long_epoch(way):
    model, (x, y) = Net(), regression(400)
    optimizer = torch.optim.SGD(model.parameters(), 1e-3)

    def cool(_=None):
        model.temperature *= 0.99

    with counting_calls(model) as calls:
        if way == "fit":
            sprat.torch.fit(model, (x, y), F.mse_loss, optimizer, 60, batch_size=4, on_epoch=cool)
        else:
            step = stepper(way, model, F.mse_loss, optimizer)
            for _ in range(60):
                for _ in range(100):
                    step(x[:4], y[:4])
                cool()
    assert not calls


def test_batches_of_any_layout():
    model, (x, y) = mlp(4, 3, 1), regression()
    step = sprat.torch.compile_step(model, F.mse_loss, torch.optim.SGD(model.parameters(), 0.0))
    wide = torch.cat([y, x], 1)
    for inputs in x, wide[:, 1:], x.T.contiguous().T, x[:1].expand(20, 4), x.repeat(1, 2)[:, ::2]:
        assert step(inputs, wide[:, :1]) == pytest.approx(F.mse_loss(model(inputs), y).item())


@pytest.mark.parametrize("way", WAYS)
def test_nothing_keeps_a_dropped_model_alive(way):
    model = Net()
    stepper(way, model, F.mse_loss, adam(model))(*regression())
    gone = [weakref.ref(model), weakref.ref(model.first.weight)]
    del model
    gc.collect()
    assert [reference() for reference in gone] == [None, None]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_has_threads_of_its_own():
    model, data = mlp(200, 400, 1), regression(512, 200)
    step = sprat.torch.compile_step(model, F.mse_loss, sgd(model))
    torch.set_num_threads(2)
    first = step(*data)
    if (child := os.fork()) == 0:
        torch.set_num_threads(1)  # As a loader's worker does, since torch's own would hang.
        os._exit(int(not step(*data) < first))
    assert os.waitpid(child, 0)[1] == 0

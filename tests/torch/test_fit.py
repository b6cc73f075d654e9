"""The loop: its sources of batches, schedulers, the function after each epoch, and Ctrl-C."""

import copy
import signal
import threading
import warnings
from types import SimpleNamespace

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.optim import lr_scheduler
from torch.utils import data as torch_data
from training_support import (
    DEVICES,
    Lambda,
    adam,
    assert_same_state,
    loop_body,
    mlp,
    regression,
    sgd,
    state_of,
)

import sprat.torch
from sprat.torch import fit
from sprat.torch.training import _devices


class Rows(torch_data.Dataset):
    def __init__(self, x, y):
        self.table = torch.cat([x, y], 1).double().numpy()

    def __len__(self):
        return len(self.table)

    def __getitem__(self, row):
        return torch.tensor(self.table[row, :-1]).float(), torch.tensor(
            self.table[row, -1:]
        ).float()


class Noisy(Rows):
    def __getitem__(self, row):
        x, y = super().__getitem__(row)
        return x + torch.randn(4), y


class Stream(torch_data.IterableDataset):
    def __init__(self, x, y):
        self.rows = list(zip(x, y, strict=True))

    def __iter__(self):
        return iter(self.rows)


def loader_of(kind=torch_data.TensorDataset, loader=torch_data.DataLoader, **options):
    return lambda data: loader(kind(*data), **({"batch_size": 8} | options))


def with_generator(data):
    return loader_of(shuffle=True, generator=torch.Generator().manual_seed(5))(data)


def split(data):
    subset, _ = torch_data.random_split(torch_data.TensorDataset(*data), [15, 5])
    return torch_data.DataLoader(subset, 4, shuffle=True)


# Each with whether it is over a table.
LOADERS = {
    "in order": (loader_of(), True),
    "drops the last": (loader_of(shuffle=True, drop_last=True), True),
    "one batch": (loader_of(shuffle=True, batch_size=64), True),
    "one row": (loader_of(shuffle=True, batch_size=1), True),
    "own generator": (with_generator, True),
    "own dataset": (loader_of(Rows, shuffle=True), True),
    "subset": (split, True),
    "weighted": (loader_of(sampler=torch_data.WeightedRandomSampler(range(1, 21), 27)), True),
    "listed rows": (loader_of(sampler=[3, -1, 7, 7]), True),
    "workers": (loader_of(shuffle=True, num_workers=1), True),
    "persistent": (loader_of(shuffle=True, num_workers=1, persistent_workers=True), True),
    "sprat's": (loader_of(loader=sprat.torch.DataLoader, shuffle=True, verbose=False), True),
    "augmented": (loader_of(Noisy, shuffle=True), False),
    "stream": (loader_of(Stream), False),
    "batches": (loader_of(batch_size=1, batch_sampler=[[1, 2], [5, 4, 3]]), False),
    "list": (lambda data: [data, data], False),
}


@pytest.mark.parametrize("name", LOADERS)
def test_a_loader_gives_torchs_batches(name, monkeypatch):
    make, is_table = LOADERS[name]
    model, data = mlp(4, 3, 1), regression()
    twin = copy.deepcopy(model)
    torch.manual_seed(1)
    step, loader = loop_body(twin, F.mse_loss, sgd(twin)), make(data)
    expected = [step(*batch) for _ in range(3) for batch in loader], torch.rand(1)

    torch.manual_seed(1)
    if is_table:
        monkeypatch.setattr(torch_data.dataloader._BaseDataLoaderIter, "__init__", None)
    history = fit(model, make(data), F.mse_loss, sgd(model), epochs=3)
    assert history.losses == pytest.approx(expected[0], abs=1e-5)
    assert torch.rand(1) == expected[1]


def test_tensors_are_visited_as_a_loader_over_them_is():
    model, data = mlp(4, 3, 1), regression()
    sources = [
        (loader_of(shuffle=True)(data), {}),
        (data, {"batch_size": 8, "shuffle": True}),
        ([one.numpy() for one in data], {"batch_size": 8, "shuffle": True}),
        (torch_data.TensorDataset(*data), {"batch_size": 8, "shuffle": True}),
    ]
    runs = set()
    for source, options in sources:
        torch.manual_seed(1)
        twin = copy.deepcopy(model)
        runs.add(tuple(fit(twin, source, F.mse_loss, sgd(twin), 2, **options).losses))
    assert [len(losses) for losses in runs] == [6]
    assert len(fit(model, data, F.mse_loss, sgd(model), 2).losses) == 2


def test_an_epochs_loss_is_the_mean_over_its_rows():
    model, (x, y) = mlp(4, 3, 1), regression()
    history = fit(model, (x, y), F.mse_loss, torch.optim.SGD(model.parameters(), 0.0), batch_size=8)
    assert history.epoch_losses == pytest.approx([F.mse_loss(model(x), y).item()])
    assert repr(history).startswith("History(epochs=1, steps=3, loss=")


SCHEDULERS = {
    "step": lambda optimizer: lr_scheduler.OneCycleLR(optimizer, 0.05, total_steps=13),
    "epoch": lambda optimizer: lr_scheduler.ReduceLROnPlateau(optimizer, threshold=0.5, patience=0),
}


@pytest.mark.parametrize("device", ["cpu", *DEVICES])
@pytest.mark.parametrize("interval", SCHEDULERS)
def test_a_scheduler(interval, device):
    model, data = mlp(4, 3, 1), regression(24)
    twin = copy.deepcopy(model)
    twins = adam(twin)
    scheduler, step = SCHEDULERS[interval](twins), loop_body(twin, F.mse_loss, twins)
    for _ in range(4):
        losses = []
        for batch in loader_of()(data):
            losses.append(step(*batch))
            if interval == "step":
                scheduler.step()
        if interval == "epoch":
            scheduler.step(sum(losses) / 3)

    optimizer = adam(model)
    options = {"scheduler": SCHEDULERS[interval](optimizer), "scheduler_interval": interval}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        fit(model, data, F.mse_loss, optimizer, 4, batch_size=8, device=device, **options)
    assert optimizer.param_groups[0]["lr"] < 0.001
    assert_same_state(state_of(model, optimizer), state_of(twin, twins))


@pytest.mark.parametrize("device", ["cpu", *DEVICES])
def test_on_epoch_sees_the_model_and_may_stop(device):
    model, (x, y) = mlp(4, 3, 1), regression()
    seen = []

    def validate(history):
        assert model.training
        seen.append(F.mse_loss(model.eval()(x), y).item())
        return history.epochs == 3

    history = fit(model, (x, y), F.mse_loss, sgd(model), 9, device=device, on_epoch=validate)
    assert history.epochs == 3
    assert seen[:2] == pytest.approx(history.losses[1:], abs=1e-5)
    assert history.device.startswith(device)


def test_on_epoch_may_change_the_data():
    model, (x, y) = mlp(4, 1), regression()
    dataset = torch_data.TensorDataset(x, y)

    def replace(_):
        dataset.tensors = x, y + 100

    optimizer = torch.optim.SGD(model.parameters(), 0.0)
    history = fit(model, dataset, F.l1_loss, optimizer, 2, on_epoch=replace)
    assert history.losses[1] == pytest.approx(100, abs=2)


@pytest.mark.parametrize("device", ["cpu", *DEVICES])
def test_a_bad_label_stops_the_run_where_pytorch_stops(device):
    model = nn.Sequential(nn.Linear(4, 3, bias=False), nn.BatchNorm1d(3))
    data = torch.randn(24, 4), torch.randint(3, (24,))
    data[1][20] = 3
    twin = copy.deepcopy(model)
    optimizer, twins = sgd(model), sgd(twin)
    with pytest.raises(IndexError, match="Target 3 is out of bounds"):
        fit(model, data, F.cross_entropy, optimizer, batch_size=8, device=device)
    with pytest.raises(IndexError):
        for batch in loader_of()(data):
            loop_body(twin, F.cross_entropy, twins)(*batch)
    assert_same_state(state_of(model, optimizer), state_of(twin, twins))


def test_a_last_batch_that_batch_norm_cannot_take_is_found_before_training():
    model = nn.Sequential(nn.Linear(4, 1), nn.BatchNorm1d(1))
    with pytest.raises(ValueError, match="more than 1 value per channel"):
        fit(model, regression(17), F.mse_loss, sgd(model), batch_size=8)
    assert model[1].num_batches_tracked == 0


@pytest.mark.parametrize("device", ["cpu", *DEVICES])
def test_ctrl_c_leaves_whole_steps(device):
    model = nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.Linear(8, 1))
    optimizer = adam(model)

    class Interrupting:
        timer = threading.Timer(0.05, signal.raise_signal, [signal.SIGINT])

        def step(self):
            if self.timer.ident is None:
                self.timer.start()

    with pytest.raises(KeyboardInterrupt) as raised:
        options = {"batch_size": 4, "scheduler": Interrupting(), "device": device}
        fit(model, regression(400), F.mse_loss, optimizer, 10**9, **options)
    steps = len(raised.value.history.losses)
    assert steps == model[1].num_batches_tracked == optimizer.state[model[0].weight]["step"] > 0
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_progress_is_shown_when_asked(capsys, monkeypatch):
    monkeypatch.setattr("sprat._watch._LOG_SECONDS", 0)
    model = mlp(4, 1)
    fit(model, regression(), F.mse_loss, sgd(model), 2)
    assert capsys.readouterr().err == ""
    fit(model, regression(), F.mse_loss, sgd(model), 2, progress=True)
    assert "epoch 2/2" in capsys.readouterr().err


@pytest.mark.parametrize(("gpu_seconds", "chosen"), [(0.5, DEVICES[0]), (0.9, "cpu")])
def test_auto_takes_a_gpu_that_is_clearly_faster_for_a_long_job(gpu_seconds, chosen, monkeypatch):
    times, time_step = iter([1, gpu_seconds]), _devices._time_step
    monkeypatch.setattr(_devices, "devices", lambda: [{"gpu": True, "usable": True}])
    monkeypatch.setattr(_devices, "_open", {("gpu", 1): _devices.open_device(DEVICES[0])})
    monkeypatch.setattr(_devices, "_time_step", lambda one: time_step(one) and next(times))
    model, data = mlp(4, 300, 1), regression()
    assert fit(model, data, F.mse_loss, sgd(model), device="auto").device == "cpu"
    expected = F.mse_loss(model(data[0]), data[1]).item()
    history = fit(
        model, data, F.mse_loss, sgd(model), 10**9, device="auto", on_epoch=lambda _: True
    )
    assert history.device.startswith(chosen)
    assert history.losses == pytest.approx([expected], abs=1e-5)


def test_inputs_may_be_nested():
    model = Lambda(lambda s, parts: s.body(parts["x"]), body=mlp(4, 1))
    x, y = regression()
    expected = F.mse_loss(model({"x": x}), y).item()
    assert fit(model, [({"x": x}, y)], F.mse_loss, sgd(model)).losses == pytest.approx([expected])


X, Y = torch.zeros(6, 4), torch.zeros(6, 1)


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        ((X, Y[:5]), {}, r"have \[6, 5\] rows"),
        (X, {}, "a loader or a tuple"),
        ([(X, Y)], {"batch_size": 2}, "A loader has its own"),
        (iter([(X, Y)]), {"epochs": 2}, "spent after one epoch"),
        ([{"x": X, "y": Y}], {}, "inputs and then the targets"),
        (loader_of(drop_last=True)((X, Y)), {}, "no batch in epoch 1"),
        ((X, Y), {"device": "tpu"}, "must be auto, cpu"),
        ((X, Y), {"clip_grad_norm": 0}, "above 0"),
        ((X, Y), {"epochs": -1}, "negative"),
        ((X, Y), {"scheduler": lr_scheduler.ReduceLROnPlateau(sgd(mlp(4, 1)), "max")}, "on_epoch"),
    ],
)
def test_bad_arguments(data, options, words):
    model = mlp(4, 1)
    with pytest.raises((ValueError, TypeError), match=words):
        fit(model, data, F.mse_loss, sgd(model), **options)


def test_frames_are_not_taken_for_batches():
    frame, model = SimpleNamespace(to_numpy=X.numpy), mlp(4, 1)
    with pytest.raises(TypeError, match="to_numpy"):
        fit(model, (frame, Y), F.mse_loss, sgd(model), batch_size=2)

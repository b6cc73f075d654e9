"""What the engine cannot do exactly is refused by name and line, with nothing changed."""

import inspect
import pickle
import random
from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn
from training_support import (
    HOST_WAYS,
    Lambda,
    assert_same_state,
    mlp,
    regression,
    sgd,
    state_of,
    stepper,
)

import sprat.torch
from sprat.torch import Unsupported

CALLS = []
TALLY = np.zeros(1)
RECENT = deque(maxlen=3)


class Reversal(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return x.view_as(x)

    @staticmethod
    def backward(context, gradient):
        return -gradient


class Unchanged(Reversal):
    @staticmethod
    def forward(context, x):
        return x


def branches(s, x):
    if x.sum() > 0:
        x = -x
    return s.body(x)


def remembers(s, x):
    s.last_input = x
    return s.body(x)


def counts(s, x):
    s.calls += 1
    return s.body(x)


def logs(s, x):
    CALLS.append(1)
    return s.body(x)


def keeps_recent(s, x):
    RECENT.append(x)
    return s.body(x)


def writes_an_array(s, x):
    TALLY[0] += 1
    return s.body(x)


def writes_a_buffer(s, x):
    s.centre.mul_(0.9)
    return s.body(x)


def writes_its_input(s, x):
    x += 1
    return s.body(x)


def reads_a_stale_view(s, x):
    h = s.body(x)
    view = h[:, :1]
    h.relu_()
    return view


def catches(s, x):
    try:
        x = torch.sin(x)
    except Exception:
        x = x * 2
    return s.body(x)


def asks_the_type(s, x):
    return s.body(x * 2 if type(x) is torch.Tensor else x)


def draws(s, x):
    return s.body(x * random.random())


def draws_in_numpy(s, x):
    return s.body(x * np.random.rand())


# Each with words of its message, and whether it is refused before there is a batch.
FORWARDS = {
    "branch": (branches, "depend on the data", True),
    "item": (lambda s, x: s.body(x) * x.mean().item(), "depend on the data", True),
    "operation": (lambda s, x: s.body(torch.cumsum(x, 1)), "`cumsum`", True),
    "after a size": (lambda s, x: s.body(x.view(x.size(0), -1).sin()), "`sin`", True),
    "caught": (catches, "`sin`", True),
    "noise": (lambda s, x: s.body(x + torch.randn_like(x)), "randn_like", True),
    "constant noise": (lambda s, x: s.body(x + torch.randn(4)), "random numbers", True),
    "python's random": (draws, "random numbers", True),
    "numpy's random": (draws_in_numpy, "random numbers", True),
    "attribute": (remembers, "`last_input`", True),
    "counter": (counts, "`calls`", True),
    "list": (logs, "changes a list", True),
    "deque": (keeps_recent, "changes a deque", True),
    "array": (writes_an_array, "changes an array", True),
    "print": (lambda s, x: print("called") or s.body(x), "prints", True),
    "buffer": (writes_a_buffer, "`centre` in place", True),
    "function": (lambda s, x: Reversal.apply(s.body(x)), "autograd.Function", True),
    "silent function": (lambda s, x: Unchanged.apply(s.body(x)), "autograd.Function", False),
    "input": (writes_its_input, "an input or a parameter in place", False),
    "stale view": (reads_a_stale_view, "changed in place", False),
    "across rows": (lambda s, x: s.body(x - x.mean(0)), "mixes different rows", False),
    "softmax across rows": (lambda s, x: s.body(x.softmax(0)), "mixes different rows", False),
    "rolled rows": (lambda s, x: s.body(x.flip(0)), "mixes different rows", False),
    "statistics": (lambda s, x: s.body(x - s.body[1].running_mean * 2), "another name", False),
    "large offset": (
        lambda s, x: s.body((x.long() - 20200101).float()),
        "whole number over",
        False,
    ),
    "another path": (asks_the_type, "disagree", False),
}


def assert_refused(
    way, model, words, at_once=False, criterion=F.mse_loss, optimizer=None, data=None
):
    optimizer = optimizer or sgd(model)
    data = data or regression()

    def everything():
        names = [sorted(vars(one)) for one in (optimizer, *model.modules())]
        generators = torch.get_rng_state().tolist(), random.getstate(), np.random.get_state()[2]
        return names, generators, [tensor.tolist() for tensor in data], [*CALLS, *RECENT, *TALLY]

    before, rest = state_of(model, optimizer), everything()
    with pytest.raises(Unsupported, match=words) as raised:
        step = stepper(way, model, criterion, optimizer)
        assert way == "fit" or not at_once
        step(*data)
    assert_same_state(state_of(model, optimizer), before, tolerance=0)
    assert everything() == rest
    return raised.value


@pytest.mark.parametrize("way", HOST_WAYS)
@pytest.mark.parametrize("name", FORWARDS)
def test_a_forward_pass(name, way):
    function, words, at_once = FORWARDS[name]
    body = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4), nn.Linear(4, 1))
    model = Lambda(function, body=body, calls=0)
    model.register_buffer("centre", torch.ones(4))
    assert_refused(way, model, words, at_once)
    assert model.calls == 0


def test_the_error_has_the_line():
    error = assert_refused("compile_step", Lambda(branches, body=mlp(4, 1)), "if x.sum")
    assert (error.file, error.line) == (__file__, inspect.getsourcelines(branches)[1] + 1)
    assert isinstance(error, sprat.Error)
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_a_failure_to_trace_has_the_line():
    def converts(s, x):
        h = s.body(x)
        return torch.FloatTensor(h)

    error = assert_refused("fit", Lambda(converts, body=mlp(4, 1)), "tracing failed")
    assert error.line == inspect.getsourcelines(converts)[1] + 2


def test_a_negative_index():
    model = Lambda(lambda s, x: s.table[x], table=nn.Parameter(torch.ones(3)))
    assert_refused("fit", model, "negative index", data=(torch.tensor([0, -1]), torch.ones(2)))


def test_another_default_device():
    model, data = mlp(4, 1), regression()
    with torch.device("meta"), pytest.raises(Unsupported, match="default device is meta"):
        sprat.torch.fit(model, [data], F.mse_loss, sgd(model))


LAYERS = {
    "in the Conv1d `1`, the operation `conv1d`": nn.Conv1d(1, 1, 1),
    "in the AlphaDropout `1`": nn.AlphaDropout(),
    "momentum=None": nn.BatchNorm1d(4, momentum=None),
    "`sparse`": nn.Embedding(3, 1, sparse=True),
    "`max_norm`": nn.Embedding(3, 1, max_norm=1.0),
    "`1.weight` is torch.float64": nn.Linear(4, 1).double(),
}


@pytest.mark.parametrize("way", HOST_WAYS)
@pytest.mark.parametrize("words", LAYERS)
def test_a_layer(words, way):
    assert_refused(way, nn.Sequential(nn.Linear(4, 4), LAYERS[words]), words, at_once=True)


def hook(*_):
    return None


HOOKS = {
    "forward": lambda model, _: model[0].register_forward_hook(hook),
    "root": lambda model, _: model.register_forward_pre_hook(hook),
    "backward": lambda model, _: model[2].register_full_backward_hook(hook),
    "parameter": lambda model, _: model[0].bias.register_hook(hook),
    "accumulated": lambda model, _: model[0].bias.register_post_accumulate_grad_hook(hook),
    "global": lambda *_: nn.modules.module.register_module_forward_hook(hook),
    "optimizer": lambda _, optimizer: optimizer.register_step_post_hook(hook),
}


@pytest.mark.parametrize("way", HOST_WAYS)
@pytest.mark.parametrize("name", HOOKS)
def test_a_hook(name, way):
    model = mlp(4, 3, 1)
    optimizer = sgd(model)
    with HOOKS[name](model, optimizer):
        error = assert_refused(way, model, "hook", at_once=True, optimizer=optimizer)
    assert error.line == hook.__code__.co_firstlineno


@pytest.mark.parametrize("name", HOOKS)
def test_a_hook_that_comes_between_steps(name):
    model, data = mlp(4, 3, 1), regression()
    optimizer = sgd(model)
    step = sprat.torch.compile_step(model, F.mse_loss, optimizer)
    first = step(*data)
    with HOOKS[name](model, optimizer), pytest.raises(Unsupported, match="hook"):
        step(*data)
    assert step(*data) < first


class OwnStep(torch.optim.SGD):
    def step(self, closure=None):
        return super().step(closure)


OPTIMIZERS = {
    "Adagrad": torch.optim.Adagrad,
    "OwnStep": lambda parameters: OwnStep(parameters, lr=0.1),
    "is a tensor": lambda parameters: torch.optim.Adam(
        parameters, torch.tensor(0.1), foreach=False
    ),
    "differentiable": lambda parameters: torch.optim.Adam(parameters, differentiable=True),
}


@pytest.mark.parametrize("way", HOST_WAYS)
@pytest.mark.parametrize("words", OPTIMIZERS)
def test_an_optimizer(words, way):
    model = mlp(4, 1)
    assert_refused(way, model, words, at_once=True, optimizer=OPTIMIZERS[words](model.parameters()))


CRITERIA = {
    "poisson_nll_loss": nn.PoissonNLLLoss(),
    "one number": nn.MSELoss(reduction="none"),
    "`sqrt` of a value that has been reduced": lambda out, y: F.mse_loss(out, y).sqrt(),
    r"\[N\] and \[N, 1\]": lambda out, y: ((out - y.squeeze()) ** 2).mean(),
}


@pytest.mark.parametrize("way", ["fit", "compile_step"])
@pytest.mark.parametrize("words", CRITERIA)
def test_a_criterion(words, way):
    assert_refused(way, mlp(4, 1), words, criterion=CRITERIA[words])


def test_an_output_that_could_hide_a_tensor():
    model = Lambda(lambda s, x: (s.body(x), SimpleNamespace(hidden=x + 1)), body=mlp(4, 1))
    assert_refused("accelerate", model, "type SimpleNamespace")


def test_a_row_that_is_not_in_a_batch():
    assert_refused(
        "accelerate", mlp(4, 1), "not a batch of rows", data=(torch.ones(4), torch.ones(1))
    )


@pytest.mark.filterwarnings("ignore:Lazy modules")
def test_a_lazy_layer():
    model = nn.LazyLinear(1)
    with pytest.raises(Unsupported, match="no weights until"):
        sprat.torch.compile_step(model, F.mse_loss, sgd(model))


def test_a_criterion_that_is_still_a_class():
    model = mlp(4, 1)
    with pytest.raises(TypeError, match=r"pass MSELoss\(\)"):
        sprat.torch.compile_step(model, nn.MSELoss, sgd(model))


def test_inputs_in_double_precision():
    assert_refused("fit", mlp(4, 1), "float64", data=[one.double() for one in regression()])


def test_autocast():
    with torch.autocast("cpu"):
        assert_refused("compile_step", mlp(4, 1), "autocast")


MISTAKES = {
    "width": (nn.MSELoss(), torch.zeros(5, 3), torch.zeros(5, 2)),
    "shape of the targets": (nn.BCEWithLogitsLoss(), torch.zeros(5, 4), torch.zeros(5)),
    "label out of range": (nn.CrossEntropyLoss(), torch.zeros(5, 4), torch.tensor([0, 1, 2, 0, 0])),
    "float labels": (nn.CrossEntropyLoss(), torch.zeros(5, 4), torch.zeros(5)),
}


@pytest.mark.parametrize("way", HOST_WAYS)
@pytest.mark.parametrize("name", MISTAKES)
def test_a_scripts_own_mistake_gets_torchs_error(name, way):
    criterion, *data = MISTAKES[name]
    errors = []
    for one in way, "torch":
        model = mlp(4, 2)
        with pytest.raises((RuntimeError, ValueError, IndexError)) as raised:
            stepper(one, model, criterion, sgd(model))(*data)
        errors.append(repr(raised.value))
    assert errors[0] == errors[1]

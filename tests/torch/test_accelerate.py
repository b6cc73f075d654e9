"""Loops that use autograd in other ways than one forward pass and one backward pass."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint
from training_support import (
    Lambda,
    adam,
    assert_same_state,
    mlp,
    regression,
    sgd,
    state_of,
    stepper,
)

from sprat.torch import accelerate


def any_loss(model, x, y):
    (model(x) - y).sin().abs().max().sqrt().backward()


def accumulated(model, x, y):
    for part in slice(0, 9), slice(9, None):
        (F.mse_loss(model(x[part]), y[part]) / 2).backward()


def two_passes(model, x, y):
    F.mse_loss(model(x) - model(-x), y).backward()


def retained(model, x, y):
    output = model(x)
    F.mse_loss(output, y).backward(retain_graph=True)
    F.l1_loss(output, y).backward()


def changed_afterwards(model, x, y):
    output = model(x)
    output *= 2
    F.mse_loss(output, y).backward()


def hook_on_the_output(model, x, y):
    output = model(x)
    output.register_hook(torch.neg)
    F.mse_loss(output, y).backward()


def reshaped(model, x, y):
    output = model(x)
    loss = F.binary_cross_entropy(torch.sigmoid(output).squeeze(), y.sigmoid().view(-1)).sqrt()
    assert loss.item() > 0 and output.detach().shape == output.shape
    loss.backward()


def hook_after_the_loss(model, x, y):
    middle = model(x).squeeze()
    loss = F.l1_loss(middle, y[:, 0])
    middle.register_hook(torch.neg)
    loss.backward()


def hook_on_a_parameter(model, x, y):
    loss = F.mse_loss(model(x), y)
    with model[0].weight.register_hook(torch.neg):
        loss.backward()


def own_target(model, x, y):
    output = model(x)
    F.binary_cross_entropy_with_logits(output, output.sigmoid()).backward()


def targets_in_double(model, x, y):
    F.binary_cross_entropy_with_logits(model(x), y.sigmoid().double()).backward()


def printed(model, x, y):
    output = model(x)
    loss = F.mse_loss(output, y)
    assert float(f"{loss:.3f}") > 0 and repr(output).startswith("tensor(")
    assert type(output) is type(loss) is torch.Tensor and not vars(output)
    loss.backward()


def scaled(model, x, y):
    F.mse_loss(model(x), y).backward(torch.tensor(3.0))


def by_grad(model, x, y):
    parameters = list(model.parameters())
    gradients = torch.autograd.grad(F.mse_loss(model(x), y), parameters)
    assert all(one.grad is None for one in parameters)
    for parameter, gradient in zip(parameters, gradients, strict=True):
        parameter.grad = gradient


def some_inputs(model, x, y):
    F.mse_loss(model(x), y).backward(inputs=[model[0].weight])


def second_order(model, x, y):
    gradients = torch.autograd.grad(F.mse_loss(model(x), y), model[0].weight, create_graph=True)
    gradients[0].square().sum().backward()


def gradient_of_the_input(model, x, y):
    F.mse_loss(model(x), y).backward()
    x = x.clone().requires_grad_()
    torch.autograd.grad(model(x).sum(), x, create_graph=True)[0].square().sum().backward()


def penalty(model, x, y):
    (F.mse_loss(model(x), y) + sum(one.square().sum() for one in model.parameters())).backward()


def checkpointed(model, x, y):
    F.mse_loss(checkpoint(model, x, use_reentrant=False), y).backward()


def by_keyword(model, x, y):
    F.mse_loss(model(input=x), y).backward()


def with_a_later_hook(model, x, y):
    F.mse_loss(model(x), y).backward()
    with model[0].register_forward_hook(lambda _, __, output: output * 2):
        F.mse_loss(model(x), y).backward()


def two_heads(s, x):
    h = s.trunk(x)
    return {"first": s.first(h), "rest": (s.second(h), h.detach(), None)}


def one_head(model, x, y):
    outputs = model(x)
    assert not outputs["rest"][1].requires_grad
    F.mse_loss(outputs["first"], y).backward()


LOOPS = [
    *(reshaped, hook_after_the_loss, hook_on_a_parameter, own_target, targets_in_double, printed),
    *(any_loss, accumulated, two_passes, retained, changed_afterwards, hook_on_the_output, scaled),
    *(by_grad, some_inputs, second_order, gradient_of_the_input, penalty, checkpointed),
    *(by_keyword, with_a_later_hook, one_head),
]


@pytest.mark.parametrize("set_to_none", [True, False])
@pytest.mark.parametrize("loop", LOOPS)
def test_a_loop(loop, set_to_none):
    def run(accelerated):
        torch.manual_seed(0)
        model = nn.Sequential(nn.Linear(4, 5, bias=False), nn.BatchNorm1d(5), mlp(5, 3, 1))
        if loop is one_head:
            model = Lambda(two_heads, trunk=mlp(4, 5), first=mlp(5, 1), second=mlp(5, 2))
        optimizer = torch.optim.AdamW(model.parameters(), 0.01, eps=1e-4)
        acceleration = accelerated and accelerate(model, optimizer)
        for _ in range(3):
            optimizer.zero_grad(set_to_none=set_to_none or loop is by_grad)
            loop(model, *regression())
            optimizer.step()
        assert not accelerated or acceleration.steps == 3
        return state_of(model, optimizer)

    assert_same_state(run(True), run(False))


def test_a_pass_repeated_in_pytorch_has_the_same_masks_and_gradients():
    layers = [nn.Dropout(0.2), mlp(4, 9, 9), nn.Dropout(0.3, True), nn.Dropout(), mlp(9, 1)]
    model = nn.Sequential(*layers)
    acceleration = accelerate(model, sgd(model))
    loss = model(regression()[0]).square().sum()
    parameters = list(model.parameters())
    on_engine = torch.autograd.grad(loss, parameters, retain_graph=True)
    in_torch = torch.autograd.grad(loss, parameters, create_graph=True)
    assert acceleration.passes == 1 and in_torch[0].requires_grad
    torch.testing.assert_close(on_engine, in_torch)


def test_the_model_is_one_node():
    model = mlp(4, 5, 3, 1)
    accelerate(model, sgd(model))
    output = model(torch.ones(2, 4))
    assert [id(one.variable) for one, _ in output.grad_fn.next_functions] == list(
        map(id, model.parameters())
    )


@pytest.mark.parametrize("loop", [reshaped, by_keyword])
def test_an_ordinary_loss_needs_no_run_of_autograds_engine(loop, monkeypatch):
    model = mlp(4, 3, 1)
    accelerate(model, sgd(model))
    monkeypatch.setattr(torch.autograd, "backward", None)
    loop(model, *regression())
    assert model[0].weight.grad.any()


def test_an_ordinary_loss_is_one_node_once_it_has_been_seen():
    model, (x, y) = mlp(4, 3, 1), regression()
    accelerate(model, sgd(model))
    weight = torch.ones(1)
    criterion = nn.BCEWithLogitsLoss(weight)
    first, second = (criterion(model(x), y.sigmoid()) for _ in range(2))
    assert second.grad_fn.name() == "SpratLossBackward"
    assert second.item() == pytest.approx(first.item())
    weight *= 2
    assert criterion(model(x), y.sigmoid()).item() == pytest.approx(2 * first.item())


def test_autograds_own_checks_still_hold():
    model, (x, y) = mlp(4, 3, 1), regression()
    optimizer = sgd(model)
    accelerate(model, optimizer)
    stale, loss = F.mse_loss(model(x), y), F.mse_loss(model(x), y)
    loss.backward()
    with pytest.raises(RuntimeError, match="second time"):
        loss.backward()
    optimizer.step()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        stale.backward()


@pytest.mark.parametrize("scheduler_first", [True, False])
def test_a_scheduler_sees_the_steps(scheduler_first):
    model = mlp(4, 1)
    optimizer = sgd(model)
    if not scheduler_first:
        accelerate(model, optimizer)
    scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.0)
    if scheduler_first:
        accelerate(model, optimizer)
    weights = []
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for _ in range(2):
            any_loss(model, *regression())
            optimizer.step()
            scheduler.step()
            weights.append(model[0].weight.clone())
    assert torch.equal(*weights)


def test_threads_may_predict_at_once():
    model = nn.Sequential(nn.Embedding(50, 300), mlp(300, 300, 1))
    batches = [torch.randint(50, (200,)) for _ in range(40)]
    expected = [model(batch).detach() for batch in batches]
    accelerate(model, sgd(model), example=batches[0])
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda batch: model(batch).detach(), batches))
    torch.testing.assert_close(found, expected)


def test_a_closure_is_called():
    model, (x, y) = mlp(4, 1), regression()
    optimizer = sgd(model)
    accelerate(model, optimizer)

    def closure():
        loss = F.mse_loss(model(x), y)
        loss.backward()
        return loss

    assert optimizer.step(closure) > optimizer.step(closure)


def test_the_model_can_still_be_exported():
    model, x = mlp(4, 3, 1), torch.randn(5, 4)
    accelerate(model, sgd(model), example=x)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exported = [torch.fx.symbolic_trace(model)]
        if hasattr(torch.jit, "trace"):
            exported += [torch.jit.trace(model, x), torch.jit.script(model)]
    for one in (*exported, torch.vmap(model)):
        torch.testing.assert_close(one(x + 1), model(x + 1))


def test_an_example_changes_nothing_and_undo_leaves_no_trace():
    model = nn.Sequential(nn.Linear(4, 3), nn.BatchNorm1d(3), nn.Dropout())
    optimizer, x = adam(model), torch.randn(5, 4)
    names, before = (set(vars(model)), set(vars(optimizer))), state_of(model, optimizer)
    random_state = torch.get_rng_state()
    accelerate(model, optimizer, example=(x,)).undo()
    assert (set(vars(model)), set(vars(optimizer))) == names
    assert_same_state(state_of(model, optimizer), before, tolerance=0)
    assert torch.equal(torch.get_rng_state(), random_state)


def test_naming_the_cpu_as_the_default_device_changes_nothing():
    def run(way):
        torch.manual_seed(0)
        model, data = mlp(4, 3, 1), regression()
        step = stepper(way, model, F.mse_loss, sgd(model))
        with torch.device("cpu"):
            return [step(*data) for _ in range(4)], type(model(data[0]).grad_fn)

    (losses, node), (expected, torchs_node) = run("accelerate"), run("torch")
    assert losses == pytest.approx(expected, abs=1e-5)
    assert node != torchs_node

"""Models and losses as people write them."""

from collections import OrderedDict

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn
from training_support import (
    HOST_WAYS,
    WAYS,
    Lambda,
    adam,
    assert_as_torch,
    mlp,
    regression,
    sgd,
    stepper,
    train,
)

import sprat.torch


def hidden(s, x):
    return s.a(x).tanh()


def accumulated(s, x):
    total = torch.zeros(len(x), 6)
    for layer in s.a, s.a:
        total += layer(x)
    total *= 0.5
    return s.b(total)


def in_place(s, x):
    h = s.a(x)
    skip = h
    h = s.square(h)
    h += skip
    return s.b(F.relu(h, inplace=True))


def partly_frozen(s, x):
    with torch.no_grad():
        h = s.a(x)
    return s.b(s.square(h) + s.a(x).detach())


def by_shape(s, x):
    rows, columns = x.shape
    assert columns == 4
    if x.dim() > 2:
        x = x.view(rows, -1)
    return s.b(s.a(torch.stack([x[:, at] for at in reversed(range(x.size(1)))], dim=1)))


def tokens(s, x):
    """Each number becomes a vector, and a layer is applied to all of them."""
    h = x.unsqueeze(-1) * s.vectors + s.vectors.flip(0)
    h = F.layer_norm(s.square(h), (6,))
    return s.b((h * h.softmax(dim=1)).sum(1) + h.mean(dim=-2))


def by_type(s, x):
    assert torch.is_tensor(x) and not isinstance(x, list | tuple)
    return s.b(hidden(s, x if isinstance(x, torch.Tensor) else torch.from_numpy(x)))


FORWARDS = {
    "view": lambda s, x: s.b(hidden(s, x.view(x.size(0), -1)).reshape(-1, 6)),
    "slices": lambda s, x: s.b(hidden(s, torch.cat((x[:, 2:], x[..., :2]), -1))),
    "listed columns": lambda s, x: s.b(hidden(s, x[:, [3, 3, 0, 1]])),
    "columns in a buffer": lambda s, x: s.b(hidden(s, x[:, s.order])),
    "chunks": lambda s, x: s.b(torch.hstack(hidden(s, x).chunk(3, dim=1)[::-1])),
    "transposes": lambda s, x: s.b(hidden(s, x.T[[1, 0, 2, 3]].t())),
    "standardised": lambda s, x: s.b(hidden(s, (x - s.centre) / (s.centre.abs() + 1))),
    "own matrices": lambda s, x: torch.matmul((x @ s.vectors).tanh(), s.b.weight.t()) + s.b.bias,
    "vector": lambda s, x: (hidden(s, x) @ s.vector)[:, None],
    "addmm": lambda s, x: torch.addmm(s.b.bias, hidden(s, x), s.b.weight.T),
    "tied": lambda s, x: s.b(s.square(s.square(hidden(s, x)))),
    "gate": lambda s, x: s.b(hidden(s, x) * torch.sigmoid(s.square(s.a(x)))),
    "glu": lambda s, x: s.b(F.glu(s.a(x)).repeat(1, 2)),
    "learned scale": lambda s, x: s.b(hidden(s, x) * s.vector.exp()) / (1 + s.vector.mean() ** 2),
    "arithmetic": lambda s, x: 3 - s.b(-hidden(s, x) / 2 + 1).clamp(min=-0.5) * 2,
    "roots": lambda s, x: s.b((s.a(x).square() + 1).sqrt().log() + 1 / (2 + hidden(s, x))),
    "more activations": lambda s, x: s.b(F.hardsigmoid(s.a(x)) + F.tanhshrink(s.a(x))),
    "conversions": lambda s, x: s.b(hidden(s, x.float().to(x.device).contiguous()).type_as(x)),
    "dropout at rest": lambda s, x: s.b(F.dropout(F.dropout(hidden(s, x), 0.5, False), 0.0)),
    "ones": lambda s, x: s.b(hidden(s, x) + torch.ones_like(hidden(s, x)) + torch.ones(len(x), 1)),
    "codes among numbers": lambda s, x: s.b(s.table((x[:, 0].abs() + 0.5).long())),
    "numpy's numbers": lambda s, x: np.sqrt(2) * s.b(hidden(s, x)) / np.float32(3) + np.int64(1),
    "a float64 number": lambda s, x: torch.tensor(np.float64(3)) * s.b(hidden(s, x)),
    "numpy's keywords": lambda s, x: torch.softmax(s.a(x), axis=1)[:, :2].sum(
        axis=1, keepdims=True
    ),
    "keywords alone": lambda s, x: s.b(torch.tanh(input=s.a(torch.cat(tensors=[x], dim=1)))),
    "new tensors": lambda s, x: (
        s.b(hidden(s, x + x.new_tensor([1, 2, 3, 4]))) + x.new_ones(len(x), 1)
    ),
    "as a tensor": lambda s, x: s.b(hidden(s, torch.as_tensor(x, dtype=torch.float32))),
    "by type": by_type,
    "parts of a parameter": lambda s, x: s.b(
        (x[..., None] * s.vectors[None]).sum(1) + s.vectors[2]
    ),
    "rows of a parameter": lambda s, x: s.b(s.vectors[s.order[(x[:, 0].sigmoid() * 4).long()]]),
    "accumulated": accumulated,
    "in place": in_place,
    "partly frozen": partly_frozen,
    "by shape": by_shape,
    "tokens": tokens,
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", FORWARDS)
def test_a_hand_written_forward(name, way):
    model = Lambda(
        FORWARDS[name],
        a=nn.Linear(4, 6),
        b=nn.Linear(6, 1),
        square=nn.Linear(6, 6),
        table=nn.Embedding(9, 6),
        vector=nn.Parameter(torch.randn(6)),
        vectors=nn.Parameter(torch.randn(4, 6)),
    )
    model.register_buffer("centre", torch.randn(4))
    model.register_buffer("order", torch.tensor([2, 0, 1, 3]))
    assert_as_torch(way, model, regression(), nn.MSELoss(), optimizer=adam)


class FactorizationMachine(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("offsets", torch.tensor([0, 4, 8]))
        self.factors = nn.Embedding(12, 5)
        self.deep = nn.Sequential(nn.Flatten(), nn.Linear(15, 1))

    def forward(self, codes, numbers):
        vectors = self.factors(codes + self.offsets)
        pairs = 0.5 * (vectors.sum(dim=1) ** 2 - (vectors**2).sum(dim=1)).sum(1, keepdim=True)
        return self.deep(vectors) + 0.1 * pairs + numbers.float().sum(1, keepdim=True)


@pytest.mark.parametrize("way", WAYS)
def test_one_table_for_several_columns_and_inputs_of_other_types(way):
    codes, numbers = torch.randint(4, (20, 3), dtype=torch.int32), torch.randn(2, 20).double().T
    data = codes, numbers, torch.rand(20) > 0.5

    def criterion(output, target):
        return F.binary_cross_entropy_with_logits(output, target.float().unsqueeze(1))

    assert_as_torch(way, FactorizationMachine(), data, criterion)


@pytest.mark.parametrize("way", HOST_WAYS)
def test_an_input_with_no_columns(way):
    model = Lambda(lambda s, none, x: s.body(torch.cat([none, x], 1)), body=mlp(4, 3, 1))
    assert_as_torch(way, model, (torch.empty(20, 0), *regression()), nn.MSELoss())


@pytest.mark.parametrize("way", WAYS)
def test_codes_labels_and_weights_in_numpys_float64(way):
    def forward(s, x):
        return s.body(torch.cat([s.table(x[:, 0].long()), x[:, 1:].float()], 1))

    model = Lambda(forward, table=nn.Embedding(3, 2), body=mlp(4, 3, 1))
    data = (torch.rand(20, 3) * 3).double(), torch.randint(2, (20, 1)).double()
    criterion = nn.BCEWithLogitsLoss(pos_weight=torch.tensor([np.float64(2.5)]))
    assert_as_torch(way, model, data, criterion)


@pytest.mark.parametrize("way", WAYS)
def test_a_last_batch_of_one_row_that_is_squeezed(way):
    def forward(s, x):
        h = s.body(x).squeeze()
        return h - h.tanh().mean(-1, keepdim=True)

    def criterion(output, target):
        return F.cross_entropy(output, target.squeeze()) + output.square().sum(-1).mean()

    data = torch.randn(17, 4), torch.randint(3, (17, 1))
    assert_as_torch(way, Lambda(forward, body=mlp(4, 5, 3)), data, criterion)


class Pair(nn.Linear):
    def forward(self, pair):
        return OrderedDict(sum=super().forward(pair[0] + pair[1]), nothing=None)


@pytest.mark.parametrize("way", HOST_WAYS)
def test_a_tuple_as_the_one_argument_and_an_ordered_dict_as_the_result(way):
    def losses(way):
        torch.manual_seed(0)
        model, (x, y) = Pair(4, 1), regression()
        step = stepper(way, model, lambda out, y: F.mse_loss(out["sum"], y), sgd(model))
        return [step((x, x.flip(1)), y) for _ in range(3)]

    assert losses(way) == pytest.approx(losses("torch"), abs=1e-5)


@pytest.mark.parametrize("way", WAYS)
def test_a_batch_that_rounding_rules_is_no_reason_to_refuse(way):
    x, y = regression()
    x[:, 0] = 123456.7
    model = nn.Sequential(nn.BatchNorm1d(4), nn.Linear(4, 1))
    nn.init.constant_(model[0].weight, 0.9)
    nn.init.constant_(model[0].bias, 0.3)
    step = stepper(way, model, F.mse_loss, sgd(model))
    with pytest.warns(sprat.SpratWarning, match="depends on rounding"):
        step(x, y)
    assert model[0].num_batches_tracked == 1


def focal(output, target):
    losses = F.binary_cross_entropy_with_logits(output, target.sigmoid(), reduction="none")
    return ((1 - torch.exp(-losses)) ** 2 * losses).mean()


WEIGHTS = torch.tensor([1.0, 0.3])
CRITERIA = {
    "focal": focal,
    "two terms": lambda out, y: F.mse_loss(out, y) + 0.5 * F.l1_loss(out, y, reduction="sum") + 1,
    "by hand": lambda out, y: torch.sum((out - y) ** 2) / len(y),
    "gaussian": lambda out, y: (out[:, 0] + (y[:, 0] - out[:, 1]) ** 2 / out[:, 0].exp()).mean(),
    "gathered": lambda out, y: -out.log_softmax(1).gather(1, y[:, :1].sigmoid().long()).mean(),
    "weighted by class": lambda out, y: ((out - y) ** 2 * WEIGHTS[(y.sigmoid() * 2).long()]).mean(),
    "scaled by a tensor": lambda out, y: WEIGHTS[1] * F.mse_loss(out, y).float(),
    "no threshold": nn.SmoothL1Loss(beta=0.0),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", CRITERIA)
def test_a_hand_written_loss(name, way):
    assert_as_torch(way, mlp(4, 5, 2), regression(outputs=2), CRITERIA[name])


@pytest.mark.parametrize("way", WAYS)
def test_a_loss_with_a_learned_weight(way):
    def run(way):
        torch.manual_seed(0)
        model, data = mlp(4, 3), (torch.randn(20, 4), torch.randint(3, (20,)))
        model.spread = nn.Parameter(torch.zeros(1))

        def criterion(output, target):
            return torch.exp(-model.spread) * F.cross_entropy(output, target) + model.spread

        step = stepper(way, model, criterion, sgd(model))
        return [*(step(*data) for _ in range(5)), model.spread.item()]

    assert run(way) == pytest.approx(run("torch"), abs=1e-5)


def test_a_penalty_on_the_weights():
    def train_with(step_of):
        torch.manual_seed(0)
        model = mlp(4, 5, 1)

        def criterion(output, target):
            return F.mse_loss(output, target) + 0.1 * sum(p.abs().sum() for p in model.parameters())

        return [step_of(model, criterion)(*regression()) for _ in range(3)]

    found, expected = (
        train_with(lambda model, criterion, way=way: stepper(way, model, criterion, sgd(model)))
        for way in ("compile_step", "torch")
    )
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("way", WAYS)
def test_the_tutorial_for_a_thousand_steps(way):
    x = torch.rand(759, 8) * 2 - 1
    y = (x[:, :1] + x[:, 1:2] * x[:, 2:3] > 0).float()
    model = nn.Sequential(mlp(8, 6, 4, 1, between=nn.Sigmoid), nn.Sigmoid())
    assert_as_torch(way, model, (x, y), nn.BCELoss(), epochs=42, batch_size=32)


@pytest.mark.parametrize("way", WAYS)
def test_a_saturated_sigmoid_has_torchs_loss(way):
    x = torch.tensor([-200.0, -30, -5, 5, 18, 30, 200, 0]).repeat(2)[:, None]
    y = torch.tensor([0.0, 1]).repeat_interleave(8)[:, None]
    model = nn.Sequential(nn.Linear(1, 1, bias=False), nn.Sigmoid())
    nn.init.ones_(model[0].weight)
    assert_as_torch(way, model, (x, y), nn.BCELoss(), epochs=1, batch_size=16)


@pytest.mark.parametrize("way", HOST_WAYS)
def test_wide_layers_and_a_large_batch_on_two_threads(way):
    torch.set_num_threads(2)
    model = mlp(70, 300, 130, 3)
    assert_as_torch(way, model, regression(1500, 70, 3), nn.MSELoss(), epochs=1, batch_size=700)


@pytest.mark.parametrize("way", WAYS)
def test_dropout_drops_its_share_and_follows_the_seed(way):
    model = Lambda(lambda s, x: s.drop(x) * s.scale, drop=nn.Dropout(0.25))
    model.scale = nn.Parameter(torch.ones(()))
    data = torch.ones(400, 50), torch.zeros(400, 50)

    def losses():
        options = {"optimizer": lambda model: torch.optim.SGD(model.parameters(), 0.0)}
        return train(way, model, data, nn.MSELoss(), batch_size=200, **options).losses

    # What stays is scaled by 4/3, so the mean square is 3/4 × 16/9.
    assert losses() == pytest.approx([4 / 3] * 6, abs=0.04)
    assert len(set(losses())) > 3
    assert losses() == losses()


def test_the_backward_pass_has_the_forward_passes_mask():
    model = Lambda(lambda s, x: s.drop(x * s.scale), drop=nn.Dropout(0.5))
    model.scale = nn.Parameter(torch.ones(30))
    acceleration = sprat.torch.accelerate(model, adam(model))
    output = model(torch.ones(7, 30))
    output.sum().backward()
    assert acceleration.uses_dropout
    assert torch.equal(model.scale.grad, output.sum(0))
    assert torch.equal(model.eval()(torch.ones(7, 30)), torch.ones(7, 30))

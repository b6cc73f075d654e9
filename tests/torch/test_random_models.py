"""Random models, losses and optimisers follow PyTorch step by step, and end in its state."""

import random
from functools import partial

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.optim import lr_scheduler
from training_support import DEVICES, HOST_WAYS, Lambda, assert_same_run, train

ACTIVATIONS = [
    *(nn.ReLU(), nn.ReLU(inplace=True), nn.LeakyReLU(0.2), nn.Sigmoid(), nn.Tanh(), nn.GELU()),
    *(nn.GELU("tanh"), nn.SiLU(), nn.SELU(), nn.ELU(0.7), nn.CELU(1.3), nn.Softplus(2), nn.Mish()),
    *(nn.Hardtanh(), nn.ReLU6(), nn.Hardswish(), nn.Softsign(), nn.LogSigmoid(), nn.Identity()),
    *(torch.relu, torch.tanh, torch.sigmoid, F.relu, F.gelu, F.leaky_relu, lambda x: x.tanh()),
]
LEVELS = 5


def random_block(draw, width):
    """A module, and the width of its result."""
    outputs = draw.choice([1, 3, 8, 17, 40])
    activation = draw.choice(ACTIVATIONS)
    kind = draw.choice(["plain", "plain", "batch_norm", "layer_norm", "residual", "skip", "prelu"])
    if kind == "residual":
        layer = nn.Linear(width, width)
        return Lambda(lambda s, x: x + s.f(s.layer(x)), layer=layer, f=activation), width
    if kind == "skip":
        first = draw.randrange(width)
        block = Lambda(
            lambda s, x: torch.cat([s.f(s.layer(x[:, first:])), x], 1),
            layer=nn.Linear(width - first, outputs),
            f=activation,
        )
        return block, outputs + width
    # The gradient of a bias before BatchNorm is rounding error alone, which Adam would magnify.
    layers = [nn.Linear(width, outputs, bias=kind != "batch_norm" and draw.random() < 0.8)]
    if kind == "batch_norm":
        options = {"affine": draw.random() < 0.8, "track_running_stats": draw.random() < 0.8}
        layers.append(nn.BatchNorm1d(outputs, 1e-2, draw.choice([0.1, 0.4]), **options))
    elif kind == "layer_norm" and outputs > 1:
        layers.append(nn.LayerNorm(outputs, 1e-2, elementwise_affine=draw.random() < 0.8))
    elif kind == "prelu":
        activation = nn.PReLU(draw.choice([1, outputs]))
    return Lambda(lambda s, x: s.f(s.body(x)), body=nn.Sequential(*layers), f=activation), outputs


def random_task(draw, rows):
    """The last layer's width and what follows it, the criterion, and the targets."""
    width = draw.choice([1, 1, 3])
    reduction = draw.choice(["mean", "mean", "sum"])
    kind = draw.choice(["bce", "logits", "classes", "nll", "soft", "mse", "l1", "smooth", "huber"])
    if kind in ("classes", "nll", "soft"):
        width = draw.choice([2, 5, 19])
    weight = draw.choice([None, torch.rand(width) + 0.5])
    labels = torch.randint(width, (rows,))
    if kind == "classes":
        labels[0] = ignored = draw.choice([-100, width])
        smoothing = draw.choice([0.0, 0.1])
        options = {"ignore_index": ignored, "reduction": reduction, "label_smoothing": smoothing}
        head = draw.choice([nn.Identity(), nn.Softmax(1)])
        return width, head, nn.CrossEntropyLoss(weight, **options), labels
    if kind == "nll":
        return width, nn.LogSoftmax(-1), nn.NLLLoss(weight, reduction=reduction), labels
    if kind == "soft":
        criterion = nn.CrossEntropyLoss(weight, reduction=reduction, label_smoothing=0.05)
        return width, nn.Identity(), criterion, torch.randn(rows, width).softmax(1)

    flatteners = [lambda x: x.squeeze(), lambda x: x.view(-1), torch.flatten, lambda x: x[:, 0]]
    shape = draw.choice([lambda x: x, *flatteners]) if width == 1 else nn.Flatten()
    targets = shape(torch.randn(rows, width))
    if kind == "bce":
        criterion = nn.BCELoss(weight, reduction=reduction)
        return width, lambda x: shape(torch.sigmoid(x)), criterion, (targets > 0).float()
    if kind == "logits":
        positive = draw.choice([None, torch.rand(width) * 3])
        criterion = nn.BCEWithLogitsLoss(weight, reduction=reduction, pos_weight=positive)
        return width, shape, criterion, targets.sigmoid()
    criteria = {
        "mse": nn.MSELoss,
        "l1": nn.L1Loss,
        "smooth": partial(nn.SmoothL1Loss, beta=0.5),
        "huber": partial(nn.HuberLoss, delta=0.7),
    }
    return width, shape, criteria[kind](reduction=reduction), targets


def random_optimizer(draw):
    def coin():
        return draw.random() < 0.3

    adaptive = {"lr": 3e-3, "eps": 1e-3}
    kind, options = draw.choice(
        [
            (torch.optim.SGD, {"lr": 3e-3}),
            (torch.optim.SGD, {"lr": 1e-3, "momentum": 0.9, "nesterov": coin()}),
            (torch.optim.SGD, {"lr": 2e-3, "momentum": 0.8, "dampening": 0.3}),
            (torch.optim.Adam, {**adaptive, "amsgrad": coin(), "betas": (0.8, 0.95)}),
            (torch.optim.AdamW, {**adaptive, "amsgrad": coin(), "maximize": coin()}),
            (
                torch.optim.RMSprop,
                {**adaptive, "lr": 3e-4, "centered": coin(), "momentum": 0.5 * coin()},
            ),
        ]
    )
    decay, cut = draw.choice([0, 0.05]), draw.choice([0, 0, 1, 2])

    def make(model):
        parameters = list(model.parameters())
        groups = [{"params": parameters[cut:]}]
        if cut:
            groups.append({"params": parameters[:cut], "lr": 5e-4, "weight_decay": 0.2})
        return kind(groups, weight_decay=decay, **options)

    return make


def network(s, numbers, codes=None):
    looked_up = [table(codes[:, at]) for at, table in enumerate(s.tables)]
    return s.head(s.last(s.blocks(torch.cat([*looked_up, numbers], dim=1))))


def random_problem(seed):
    draw = random.Random(seed)
    torch.manual_seed(seed)
    batch_size = draw.choice([7, 16, 33])
    rows = 2 * batch_size + draw.choice([0, 5])
    width = draw.choice([2, 6, 21])
    data = [torch.randn(rows, width)]
    sizes = [draw.choice([1, 4]) for _ in range(draw.choice([0, 0, 1, 3]))]
    tables = [nn.Embedding(LEVELS, size, padding_idx=draw.choice([None, 0])) for size in sizes]
    if tables:
        data.append(torch.randint(LEVELS, (rows, len(tables))))
    width += sum(sizes)
    blocks = nn.Sequential()
    for _ in range(draw.randrange(4)):
        block, width = random_block(draw, width)
        blocks.append(block)
    outputs, head, criterion, targets = random_task(draw, rows)
    model = Lambda(
        network,
        tables=nn.ModuleList(tables),
        blocks=blocks,
        last=nn.Linear(width, outputs),
        head=head,
    )
    for parameter in list(model.parameters())[:-1]:
        parameter.requires_grad_(draw.random() < 0.85)
    schedulers = [
        partial(lr_scheduler.StepLR, step_size=1, gamma=0.5),
        partial(lr_scheduler.CosineAnnealingLR, T_max=4),
    ]
    options = {
        "optimizer": random_optimizer(draw),
        "scheduler": draw.choice([None, *schedulers]),
        "batch_size": batch_size,
        "clip_grad_norm": draw.choice([None, None, 0.5]),
        "clip_grad_value": draw.choice([None, None, None, 0.1]),
    }
    return (model, [*data, targets], criterion), options


@pytest.mark.parametrize("seed", range(150))
def test_a_random_model_trains_as_in_pytorch(seed):
    problem, options = random_problem(seed)
    expected = train("torch", *problem, **options)
    for way in HOST_WAYS + (DEVICES if seed < 40 else []):
        assert_same_run(train(way, *problem, **options), expected)

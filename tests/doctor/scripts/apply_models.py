"""Ways to train a model, which --apply accelerates or leaves alone: python apply_models.py CASE...

The losses are the same either way. A comment marks each line that a report is to name.
"""

import copy
import gc
import io
import sys
import threading
import weakref

import torch
from torch import nn
from torch.optim import SGD, Adam, AdamW
from torch.optim.lr_scheduler import StepLR

torch.manual_seed(0)
X, Y = torch.randn(16, 3), torch.randn(16, 1)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.hidden, self.norm, self.last = nn.Linear(3, 4), nn.LayerNorm(4), nn.Linear(4, 1)

    def forward(self, x):
        return self.last(self.norm(self.hidden(x)).tanh())


class Branching(Net):
    def forward(self, x):
        if x.sum() > 0:  # branch
            x = -x
        return super().forward(x)


class Wrapper(nn.Module):
    def __init__(self):
        super().__init__()
        self.net, self.calls = Net(), 0

    def forward(self, x):
        self.calls += 1
        return self.net(x)


def train(call, *optimizers, steps=6, after=lambda: None):
    for _ in range(steps):
        loss = nn.functional.mse_loss(call(X), Y)  # call
        for optimizer in optimizers:
            optimizer.zero_grad()
        loss.backward()
        for optimizer in optimizers:
            optimizer.step()  # step
        after()
        print(loss.item())


def made(kind=Net):
    model = kind()
    return model, Adam(model.parameters(), 0.05)


def scheduler_before():
    model, optimizer = made()
    train(model, optimizer, after=StepLR(optimizer, 2).step)


def scheduler_after():
    model, optimizer = made()
    train(model, optimizer, steps=3)
    train(model, optimizer, steps=3, after=StepLR(optimizer, 1).step)


def folds():
    models = []
    for _ in range(4):
        model, optimizer = made()
        train(model, optimizer)
        models.append(weakref.ref(model))
    gc.collect()
    print(sum(each() is not None for each in models))


def saved():
    model, optimizer = made()
    train(model, optimizer)
    file = io.BytesIO()
    torch.save((model, optimizer), file)
    with torch.no_grad():
        print(copy.deepcopy(model).eval()(X).sum().item(), int(b"sprat" in file.getvalue()))


def next_optimizer():
    model, optimizer = made()
    train(model, optimizer)
    train(model, SGD(model.parameters(), 0.1))
    train(model, optimizer)


def two_optimizers():
    model = Net()
    train(model, Adam(model.hidden.parameters(), 0.05), SGD(model.last.parameters(), 0.1))


def two_models():
    (one, first), (other, second) = made(), made(lambda: nn.Linear(3, 1))
    train(lambda x: one(x) + other(x), first, second)


def one_optimizer():
    one, other = nn.Linear(3, 3), nn.Linear(3, 1)
    train(lambda x: other(one(x)), SGD([*one.parameters(), *other.parameters()], 0.1))


def wrapped():
    model, optimizer = made(Wrapper)
    train(model, optimizer)
    print(model.calls)


def direct():
    model, optimizer = made()
    train(lambda x: model.forward(x), optimizer)  # forward


def direct_wrapper():
    model, optimizer = made(Wrapper)
    train(model.forward, optimizer)


def keywords():
    model, optimizer = made()
    train(lambda x: model(x=x), optimizer)  # keywords


def tensors():
    weight = torch.zeros(3, 1, requires_grad=True)
    train(lambda x: x @ weight, SGD([weight], 0.1))


def branching():
    train(*made(Branching))


def hooked_later():
    model, optimizer = made()
    train(model, optimizer, steps=4)
    model.last.register_forward_hook(lambda module, inputs, output: 2 * output)
    train(model, optimizer, steps=2)


def autocast():
    model, optimizer = made()
    train(lambda x: torch.autocast("cpu")(model)(x).float(), optimizer, steps=3)


def two_steps():
    train(*made(), steps=2)


def single_steps():
    model = Net()
    for _ in range(3):
        train(model, SGD(model.parameters(), 0.1), steps=1)


def by_hand():
    weight = torch.zeros(3, 1, requires_grad=True)
    for _ in range(3):
        (X @ weight - Y).square().sum().backward()  # backward
        weight.data -= 0.01 * weight.grad


def normalised():
    for bias in (True, False):
        first = nn.Linear(3, 4, bias)
        model = nn.Sequential(first, nn.BatchNorm1d(4), nn.Tanh(), nn.Linear(4, 1))
        train(model, Adam(model.parameters()) if bias else AdamW(model.parameters()))
    model[0] = nn.Linear(3, 4)
    train(model, SGD(model.parameters(), 0.1))


def closure():
    """As Lightning steps."""
    model, optimizer = made()

    def training_step():
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(model(X), Y)
        loss.backward()
        return loss

    for _ in range(6):
        print(optimizer.step(closure=training_step).item())


def threaded():
    thread = threading.Thread(target=train, args=made())
    thread.start()
    thread.join()


def dropout():
    train(*made(lambda: nn.Sequential(nn.Linear(3, 4), nn.Dropout(), nn.Linear(4, 1))))


if __name__ == "__main__":
    plain_call = nn.Module.__call__
    for case in sys.argv[1:]:
        # A class for each case keeps them apart in the report.
        Net.__name__ = case
        globals()[case]()
        gc.collect()  # Steps must count even if their model is gone.
    print(torch.rand(()).item(), int(nn.Module.__call__ is plain_call))

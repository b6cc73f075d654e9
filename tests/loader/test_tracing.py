"""Which `__getitem__` methods are gathered whole. Either way, the batches must be torch's."""

import functools
import types

import numpy as np
import pytest
import torch
from loader_support import assert_same, compare, is_gathered, run
from torch.utils import data

from sprat.torch import DataLoader

pytestmark = pytest.mark.filterwarnings("ignore:__array_wrap__")

GLOBAL_TABLE = torch.arange(20.0).view(10, 2)


class Base(data.Dataset):
    def __init__(self):
        self.x = torch.arange(40.0).view(10, 4)
        self.y = torch.arange(10)
        self.a = np.arange(60.0).reshape(10, 2, 3) / 7
        self.b = np.arange(10, dtype=np.int32)
        self.frozen = np.broadcast_to(np.arange(3.0), (10, 3))
        self.swapped = self.b.astype(self.b.dtype.newbyteorder())
        self.parts = {"x": self.x, "b": self.b}
        self.inner = data.TensorDataset(self.x, self.y)
        self.names = list("abcdefghij")
        self.log = []
        self.nothing = None
        self.negate = torch.neg
        self.train = True
        self.width = 2

    def __len__(self):
        return 10

    def row(self, i):
        return self.x[i]


def dataset_with(body):
    """The source exists nowhere on disk, as in an interactive session."""
    scope = {"torch": torch, "np": np, "GLOBAL_TABLE": GLOBAL_TABLE}
    lines = body if "return " in body else f"return {body}"
    exec("def __getitem__(self, i):\n    " + lines.replace("\n", "\n    "), scope)
    return type("Made", (Base,), {"__getitem__": scope["__getitem__"]})()


@pytest.mark.parametrize(
    "body",
    [
        "self.x[i], self.y[i]",
        "self.x[i]",
        "[self.a[i], self.b[i], self.frozen[i]]",
        "{'x': self.x[i], 'more': (self.y[i], {0: self.b[i]})}",
        "self.x[i, :-1], self.x[i, -1], self.x[i][1::2], self.x[i, None]",
        "self.a[i, 1], self.a[i, ..., 2], self.a[i][0][1], self.a[i, :, :]",
        "self.x[i, : self.width], self.x[i, -self.width :]",
        "features, label = self.x[i], self.y[i]\nreturn features, label",
        "item = {'x': self.x[i]}\nif self.train:\n    item['y'] = self.y[i]\nreturn item",
        "x = self.x[i]\nif self.nothing is not None:\n    x = self.nothing(x)\nreturn x",
        "x = self.x[i]\nif self.nothing:\n    x = self.nothing(x)\nreturn x",
        "if torch.is_tensor(i):\n    i = i.tolist()\nreturn self.a[i]",
        "{key: value[i] for key, value in self.parts.items()}",
        "tuple(part[i] for part in (self.x, self.b))",
        "self.parts['x'][i]",
        "GLOBAL_TABLE[i]",
        "self.inner[i]",
        "self.row(i)",
        "torch.from_numpy(self.a[i]).float(), self.y[i].double(), self.x[i].long()",
        "torch.tensor(self.a[i], dtype=torch.float32), torch.tensor(self.b[i], dtype=torch.long)",
        "torch.tensor(self.a[i, 0, 0], dtype=torch.float), torch.as_tensor(self.b[i])",
        "torch.tensor(self.a[i, 0, 0]), self.x[i].to(torch.bfloat16)",
    ],
)
def test_only_indexes(body):
    dataset = dataset_with(body)
    assert is_gathered(compare(dataset, 4, shuffle=True))
    assert is_gathered(compare(data.Subset(dataset, [4, -1, 2]), 2))
    compare(data.Subset(dataset, torch.tensor([4, -1, 2])), 2)


@pytest.mark.parametrize(
    "body",
    [
        "self.x[i] * 2",
        "self.x[i] - self.x[i].mean()",
        "self.x[i].sum()",
        "self.x[i].flip(0)",
        "self.x[i - 1]",
        "self.x[-i]",
        "self.x[i % 3]",
        "self.x[0]",
        "self.x[i : i + 1]",
        "self.x[:, 0][i], self.width",
        "self.x[i, i % 4]",
        "self.x[i, [0, 2]]",
        "self.x[i, True]",
        "self.x[self.y[i]]",
        "self.x[i], i",
        "self.x[i], self.names[i]",
        "self.negate(self.x[i])",
        "self.x[i] if i else self.x[i].neg()",
        "self.x[i] if i == 3 else GLOBAL_TABLE[i, [0, 0, 1, 1]]",
        "self.y[i] if i in (1, 2) else self.inner[0][1]",
        "self.x[i, :2] if self.y[i] else self.x[i, 2:]",
        "self.x[i, :2] if '%s' % i == '3' else self.x[i, 2:]",
        "self.x[i, :2] if f'{i}' == '3' else self.x[i, 2:]",
        "self.x[i, :2] if self.x is self.x else self.x[i, 2:]",
        "self.x[i, :2] if isinstance(i, int) else self.x[i, 2:]",
        "self.x[i, :2] if i.__class__.__name__ == 'int' else self.x[i, 2:]",
        "self.x[i, :2] if self.negate else self.x[i, 2:]",
        "self.x[i, :2] if self.names else self.x[i, 2:]",
        "try:\n    return self.x[i] + 1\nexcept Exception:\n    return self.x[i]",
        "try:\n    x = self.x[i] + 1\nfinally:\n    pass\nreturn x",
        "import math\nreturn self.x[i]",
        "self.log.append(0)\nreturn self.x[i]",
        "self.log += [0]\nreturn self.x[i]",
        "self.parts['seen'] = 1\nreturn self.x[i]",
        "self.last = i\nreturn self.x[i]",
        "global last\nlast = i\nreturn self.x[i]",
        "print(end='')\nreturn self.x[i]",
        "self.x[i] = 0\nreturn self.x[i]",
        "self.swapped[i].item()",
        "torch.tensor(self.a[i, 0, 0], dtype=torch.int8)",
        "tuple(self.x[i])",
        "self.b[i][None]",
    ],
)
def test_does_more(body):
    assert not is_gathered(compare(dataset_with(body), 4, shuffle=True))


@pytest.mark.parametrize(
    "body", ["torch.from_numpy(self.b[i])", "self.a[i].float()", "self.a[i, ::-1]", "self.z[i]"]
)
def test_a_method_that_fails_still_fails(body):
    with pytest.raises((TypeError, AttributeError, ValueError)):
        list(DataLoader(dataset_with(body), 4))


@pytest.mark.parametrize("dtype", "? u1 i1 i2 i4 i8 f2 f4 f8 c8 c16".split())  # noqa: SIM905
def test_arrays_and_their_scalars_of_every_dtype(dtype):
    dataset = dataset_with("self.a[i], self.a[i, 1], torch.tensor(self.a[i, 0])")
    dataset.a = np.asfortranarray(np.arange(30).reshape(10, 3).astype(dtype))
    assert is_gathered(compare(dataset, 4, shuffle=True))


def test_random_augmentation_stays_random():
    loader = DataLoader(dataset_with("self.x[i] + torch.rand(4)"), 10)
    assert not torch.equal(next(iter(loader)), next(iter(loader)))


class Rows(Base):
    def __getitem__(self, i):
        return self.x[i]


def negated(method):
    @functools.wraps(method)
    def wrapper(self, i):
        return -method(self, i)

    return wrapper


class Decorated(Base):
    __getitem__ = negated(Rows.__getitem__)


class Computed(Rows):
    x = property(lambda self: self.y * 2, lambda self, value: None)


class Intercepted(Rows):
    def __getattribute__(self, name):
        return super().__getattribute__("y" if name == "x" else name)


class Forwarding(Rows):
    def __getattr__(self, name):
        if name == "__getitems__":
            return lambda indices: [-self.x[i] for i in indices]
        raise AttributeError(name)


class Batched(Rows):
    def __getitems__(self, indices):
        return [-self.x[i] for i in indices]


class Negating(np.ndarray):
    def __getitem__(self, key):
        return -np.asarray(self)[key]


class OfSubclass(Rows):
    def __init__(self):
        self.x = np.arange(10.0).view(Negating)


@pytest.mark.parametrize(
    "kind", [Decorated, Computed, Intercepted, Forwarding, Batched, OfSubclass]
)
def test_indirection_is_not_gathered(kind):
    assert not is_gathered(compare(kind(), 4))


def test_slots_closures_and_memory_maps(tmp_path):
    mapped = np.lib.format.open_memmap(tmp_path / "a.npy", "w+", np.float32, (10, 3))
    mapped[:] = np.arange(30).reshape(10, 3)

    class Slotted:
        __slots__ = ("x",)

        def __len__(self):
            return 10

        def __getitem__(self, i):
            return self.x[i], mapped[i]

    dataset = Slotted()
    dataset.x = GLOBAL_TABLE
    assert is_gathered(compare(dataset, 4, shuffle=True))


def test_a_patched_constructor_is_called(monkeypatch):
    monkeypatch.setattr(torch, "from_numpy", lambda array: torch.tensor(-array))
    assert not is_gathered(compare(dataset_with("torch.from_numpy(self.a[i])"), 4))


def test_each_epoch_is_traced_afresh(monkeypatch):
    dataset = dataset_with("self.nothing(self.row(i)) if self.nothing else self.row(i)")
    loader, theirs = DataLoader(dataset, 4), data.DataLoader(dataset, 4)
    negating = lambda self, i: -self.x[i]  # noqa: E731
    changes = [
        (dataset, "x", np.arange(10), True),
        (dataset, "nothing", np.negative, False),
        (dataset, "row", types.MethodType(negating, dataset), False),
        (dataset, "__getitems__", lambda indices: indices, False),
        (type(dataset), "__getitem__", negating, False),
        (Base.row, "__code__", negating.__code__, False),
    ]
    for owner, name, value, stays_gathered in changes:
        with monkeypatch.context() as patch:
            patch.setattr(owner, name, value, raising=False)
            assert_same(run(loader), run(theirs))
            assert is_gathered(loader) == stays_gathered
        vars(dataset).pop("row", None)
        assert_same(run(loader), run(theirs))
        assert is_gathered(loader)

"""What the traced code is given in place of a tensor."""

import contextlib
import operator
import threading
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NoReturn

import torch.fx
from torch import Tensor

from ._refusal import Unsupported, refusal

# What a symbol stands for when there is no batch.
ARGUMENT, RESULT, SIZE = "argument", "result", "size"


class Undecided(Exception):
    """Without a batch, there is no telling which way the code goes."""


class Symbol(torch.fx.Proxy):
    """A tensor that depends on the batch or on a trainable parameter."""

    node: Any  # Its Value or Total.
    tracer: Any
    whole: "Symbol | None" = None  # What was iterated over to give it.
    __array_priority__ = Tensor.__array_priority__  # So that a NumPy number may come first.

    def __getattr__(self, name: str) -> Any:
        member = None if name.startswith("_") else getattr(Tensor, name, None)
        if member is None or name == "values":  # It may stand for a dict.
            raise AttributeError(name)
        if callable(member):
            return partial(self._call, member)
        return self.tracer.call(name, operator.attrgetter(name), (self,), {})

    def _call(self, method: Any, *args: Any, **kwargs: Any) -> Any:
        return self.tracer.call(method.__name__, method, (self, *args), kwargs)

    def _read(self, *_: object, **__: object) -> NoReturn:
        if self.node is ARGUMENT or self.node is SIZE:
            raise Undecided
        raise self.tracer.noted(reads_data()) from None

    __bool__ = __int__ = __float__ = __index__ = __array__ = __repr__ = __format__ = _read

    def __len__(self) -> int:
        if self.tracer.builder is None:
            raise Undecided
        length: int = self.node.shape[0]
        return length

    def __iter__(self) -> Iterator[Any]:
        if self.tracer.builder is None:
            raise Undecided
        parts = tuple(self.unbind())
        for part in parts:
            part.whole = self
        return iter(parts)

    def __setitem__(self, index: Any, value: Any) -> None:
        raise self.tracer.noted(refusal("assigning to a part of a tensor is not covered"))

    def __iadd__(self, other: Any) -> Any:
        return self.add_(other)

    def __isub__(self, other: Any) -> Any:
        return self.sub_(other)

    def __imul__(self, other: Any) -> Any:
        return self.mul_(other)

    def __itruediv__(self, other: Any) -> Any:
        return self.div_(other)


def reads_data() -> Unsupported:
    return refusal("this reads a tensor's values in Python, so what is run may depend on the data")


@contextlib.contextmanager
def traced_builtins(namespaces: Sequence[dict[str, Any]]) -> Iterator[None]:
    """Shadows two of them in these globals. If a symbol itself claimed to be a tensor, torch's C++
    would believe it."""

    def is_instance(value: Any, kinds: Any) -> bool:
        return issubclass(Tensor, kinds) if type(value) is Symbol else isinstance(value, kinds)

    def refuse_to_print(*args: Any, **kwargs: Any) -> None:
        if threading.get_ident() == tracing_thread:
            raise refusal("the forward pass prints, which the engine would not repeat")
        print(*args, **kwargs)

    tracing_thread = threading.get_ident()
    shadows: dict[str, Any] = {"isinstance": is_instance, "print": refuse_to_print}
    free = [(names, name) for names in namespaces for name in shadows if name not in names]
    try:
        for names, name in free:
            names[name] = shadows[name]
        yield
    finally:
        for names, name in free:
            names.pop(name, None)

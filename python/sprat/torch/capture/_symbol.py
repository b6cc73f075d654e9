"""What the traced code is given in place of a tensor."""

import contextlib
import operator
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
def symbols_as_tensors(namespaces: Sequence[dict[str, Any]]) -> Iterator[None]:
    """For `isinstance`. If a symbol claimed that class itself, torch's C++ would believe it."""

    def is_instance(value: Any, kinds: Any) -> bool:
        return issubclass(Tensor, kinds) if type(value) is Symbol else isinstance(value, kinds)

    free = {id(names): names for names in namespaces if "isinstance" not in names}.values()
    try:
        for names in free:
            names["isinstance"] = is_instance
        yield
    finally:
        for names in free:
            names.pop("isinstance", None)

"""The real tensors that a trace meets: parameters, buffers and constants."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ._builder import Builder, Value
from ._refusal import refusal
from ._tensors import flatten, is_plain, require_floats, require_plain


def _storage(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


def _viewed_parameter(tensor: Tensor) -> Tensor | None:
    """An older torch indexes a parameter without telling the mode."""
    base = tensor._base
    if tensor.grad_fn is None or base is None or base.grad_fn is not None:
        return None
    return base if _storage(base) == _storage(tensor) else None


class RealTensors:
    """The engine reads float tensors where they lie, so it sees them change. Whatever the trace
    works out from a tensor becomes a constant, and that tensor is then among `baked`."""

    def __init__(self, model: nn.Module, builder: Builder | None) -> None:
        self.seen: dict[int, Tensor] = {}  # By id, all that the trace did not make itself.
        self.baked: dict[int, Tensor] = {}
        self.counters: list[Tensor] = []  # Each forward pass adds 1 to each.
        self._model = model
        self._builder = builder
        self._made: dict[int, Tensor] = {}  # By storage.
        self._overwritten: set[int] = set()
        self._values: dict[int, Value] = {}

    def name(self, tensor: Tensor) -> str:
        for name, known in (*self._model.named_parameters(), *self._model.named_buffers()):
            if known is tensor:
                return f"`{name}`"
        return "a tensor that the model reads"

    def admit(self, tensor: Tensor) -> None:
        if (base := _viewed_parameter(tensor)) is not None:
            tensor = base
        if id(tensor) not in self.seen:
            require = require_floats if tensor.requires_grad else require_plain
            try:
                require(tensor, "")
            except ValueError:  # Finding its name takes time.
                require(tensor, self.name(tensor))
            if tensor.grad_fn is not None:
                raise refusal(
                    "the model reads a tensor that was computed outside it, with a gradient"
                )
        if _storage(tensor) in self._overwritten:
            raise refusal("this reads a tensor after a view of it was changed in place")
        if not self._is_made(tensor):
            self.seen[id(tensor)] = tensor

    def read(self, tensor: Tensor) -> Tensor:
        self.admit(tensor)
        if any(tensor is counter for counter in self.counters):
            raise refusal("a cumulative average (`momentum=None`) is not covered")
        if not self._is_made(tensor):
            self.baked[id(tensor)] = tensor
        return tensor

    def allow_for_unseen(self, reachable: dict[int, Tensor], written: list[Tensor]) -> None:
        """A mode misses some operations, such as an older torch's indexing. If a tensor has come
        from nowhere, it may have been worked out from any other."""
        if self.seen.keys() - reachable.keys():
            for key in reachable.keys() - set(map(id, (*written, *self.counters))):
                if is_plain(tensor := reachable[key]) and not tensor.requires_grad:
                    self.seen[key] = self.baked[key] = tensor

    def overwrite(self, tensor: Tensor) -> None:
        """It is to be replaced by a symbol, as `total += ...` does to a tensor of zeros."""
        self._require_made(tensor)
        if self._builder is not None:
            self._values[id(tensor)] = self.value(tensor)
        self._overwritten.add(_storage(tensor))

    def value(self, tensor: Tensor) -> Value:
        assert self._builder is not None
        if id(tensor) in self._values:
            return self._values[id(tensor)]
        if (base := _viewed_parameter(tensor)) is not None:
            start = tensor.storage_offset() - base.storage_offset()
            layout = tensor.shape, tensor.stride(), start
            return self._builder.moved(self.value(base), lambda labels: labels.as_strided(*layout))
        if self._is_made(tensor):
            first = tensor.reshape(-1)[:1]
            if tensor.numel() < 2 or not torch.equal(tensor, first.expand(tensor.shape)):
                return self._builder.constant(tensor)
            # It may have the batch's size, and yet suit every row.
            one = self._builder.constant(first)
            return self._builder.moved(one, lambda label: label.expand(tensor.shape))
        if tensor.dtype is torch.float32 and tensor.is_contiguous():
            value = self._builder.stored(tensor, tensor.dtype)
        else:
            value = self._builder.constant(self.read(tensor))
        self._values[id(tensor)] = value
        return value

    def run(
        self,
        name: str,
        in_place: bool,
        function: Any,
        args: Any,
        kwargs: Any,
        tensors: list[Tensor],
    ) -> Any:
        """An operation on constants alone."""
        if in_place and tensors:
            counter = args[0]
            if name == "add" and self._counts(counter, args[1:], kwargs):
                self.admit(counter)
                self.counters.append(counter)
                return counter
            self._require_made(tensors[0])
        for tensor in tensors:
            self.read(tensor)
        state = torch.get_rng_state()
        result = function(*args, **kwargs)
        if not torch.equal(state, torch.get_rng_state()) or kwargs.get("generator") is not None:
            raise refusal(f"`{name}` draws random numbers, which only dropout may do")
        made: list[Tensor] = []
        flatten(result, made)
        given = {_storage(tensor) for tensor in tensors}
        shares_an_array = name in ("as_tensor", "asarray") and isinstance(args[0], np.ndarray)
        for tensor in made:
            require_plain(tensor, "a tensor that the model makes")
            if _storage(tensor) not in given and not shares_an_array:
                self._made[_storage(tensor)] = tensor
        return result

    def _counts(self, tensor: Tensor, others: Any, kwargs: Any) -> bool:
        is_one = len(others) == 1 and type(others[0]) is int and others[0] == 1 and not kwargs
        return is_one and tensor.dtype is torch.int64 and not (tensor.ndim or self._is_made(tensor))

    def _is_made(self, tensor: Tensor) -> bool:
        return _storage(tensor) in self._made

    def _require_made(self, tensor: Tensor) -> None:
        if not self._is_made(tensor):
            raise refusal(f"this changes {self.name(tensor)} in place")

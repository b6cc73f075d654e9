"""What a trace takes for granted of Python's objects: all that the traced code can name.

A script may set a dropout rate, swap a layer or anneal a global between steps. The guard then
fails, and the model is traced again.
"""

import dis
import functools
import inspect
import itertools
import random
import sys
from collections import deque
from collections.abc import Iterator
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.modules import module as module_hooks
from torch.nn.modules.lazy import LazyModuleMixin

from sprat import _core

from ._refusal import is_library, refusal
from ._tensors import Call

_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")
_GLOBAL_HOOKS = [getattr(module_hooks, f"_global{name}") for name in _HOOKS]
TENSOR_HOOKS = ("_backward_hooks", "_post_accumulate_grad_hooks")
_MEMBERS = ("_parameters", "_buffers", "_modules")
_LONGEST_FOLLOWED = 1000
_MOST_OBJECTS = 20_000
_ABSENT = object()


class _Names(NamedTuple):
    attributes: set[str]  # With its strings, which may go to getattr.
    globals: set[str]
    opened: set[str]  # The variables of which it reads more than the `shape`.


@functools.cache
def _names_in(code: CodeType) -> _Names:
    names = _Names({one for one in code.co_consts if isinstance(one, str)}, set(), set())
    for one, following in itertools.pairwise(dis.get_instructions(code)):
        if one.opcode in dis.hasname:
            (names.globals if "GLOBAL" in one.opname else names.attributes).add(one.argval)
        is_measured = (following.opname, following.argval) == ("LOAD_ATTR", "shape")
        if ("GLOBAL" in one.opname or "DEREF" in one.opname) and not is_measured:
            names.opened.add(one.argval)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            for ours, inner in zip(names, _names_in(constant), strict=True):
                ours.update(inner)
    return names


def _is_installed(module_name: str | None) -> bool:
    """A package's globals lead on to all of it, and are not what a script changes."""
    file = getattr(sys.modules.get(module_name or ""), "__file__", None) or ""
    return is_library(module_name) or "site-packages" in file or "dist-packages" in file


class Assumptions:
    """Made before a trace, so that it can also undo what the traced code changes."""

    def __init__(self, call: Call, arguments: Any = None) -> None:
        self.guard = _core.Guard()
        self.modules: list[nn.Module] = []
        self.tensors: dict[int, Tensor] = {}  # By id.
        self.using_builtins: list[dict[str, Any]] = []  # The globals of code that names one.
        self._names = {"forward"}
        self._computes_names = False
        self._visited: dict[int, Any] = {}
        self._owners: list[tuple[Any, set[str]]] = []  # Each with the names looked up so far.
        self._items: list[tuple[dict[str, Any], str, Any]] = []
        self._containers: list[tuple[Any, Any]] = []  # Each with a copy.
        self._arrays: list[tuple[np.ndarray[Any, Any], Any]] = []
        self._cells: list[tuple[str, Any, Any]] = []

        for hooks in _GLOBAL_HOOKS:
            self.guard.contents(hooks)
        self.guard.call(torch._C._is_any_autocast_enabled)
        self.guard.call(torch.is_anomaly_enabled)
        self._visit((call.model, call.criterion, arguments))
        while pending := [pair for pair in self._owners if len(pair[1]) < len(self._names)]:
            for owner, done in pending:
                names = self._names - done
                done |= names
                self._look_up(owner, names)
        for owner, _ in self._owners if self._computes_names else ():
            if type(own := getattr(owner, "__dict__", None)) is dict:
                self.guard.contents(own)
        self._random: Any = random.getstate(), np.random.get_state(), torch.get_rng_state()

    def require_no_hooks(self) -> None:
        if torch.is_anomaly_enabled():
            raise refusal("anomaly detection is on, and the engine has none")
        for hooks in _GLOBAL_HOOKS:
            for hook in hooks.values():
                raise refusal("a hook is registered for all modules", hook)
        for module in self.modules:
            is_compiled = hasattr(module._compiled_call_impl, "_torchdynamo_orig_callable")
            is_wrapper = (
                isinstance(module, torch.jit.ScriptModule) or "_orig_mod" in module._modules
            )
            if is_compiled or is_wrapper:
                raise refusal("a module is already compiled, so pass the original")
            if isinstance(module, LazyModuleMixin) and module.has_uninitialized_params():
                raise refusal(f"a {type(module).__name__} has no weights until it is first called")
            for name in _HOOKS:
                for hook in getattr(module, name).values():
                    kind = name.strip("_").removesuffix("s").replace("_", " ")
                    raise refusal(f"a {type(module).__name__} has a {kind}", hook)

    def undo_changes(self) -> list[str]:
        """Puts back all that the traced code has changed, and says what that was."""
        return [*self._undo_assignments(), *self._undo_draws()]

    def _undo_assignments(self) -> Iterator[str]:
        for owner, name, value in self._items:
            if owner.get(name, _ABSENT) is not value:
                yield f"assigns to `{name}`"
                owner.pop(name, None)
                if value is not _ABSENT:
                    owner[name] = value
        for name, cell, value in self._cells:
            if cell.cell_contents is not value:
                yield f"assigns to `{name}`"
                cell.cell_contents = value
        for array, copy in self._arrays:
            if not _has_bytes(array, copy.tobytes()):
                yield "changes an array"
                array[...] = copy
        for container, copy in self._containers:
            if _identities(container) != _identities(copy):
                yield f"changes a {type(container).__name__}"
                container.clear()
                (container.update if isinstance(container, dict | set) else container.extend)(copy)

    def _undo_draws(self) -> Iterator[str]:
        pythons, numpys, torchs = self._random
        now: Any = np.random.get_state()
        numpy_drew = now[2:] != numpys[2:] or now[1].tobytes() != numpys[1].tobytes()
        if numpy_drew or random.getstate() != pythons or not torchs.equal(torch.get_rng_state()):
            yield "draws random numbers"
            random.setstate(pythons)
            np.random.set_state(numpys)
            torch.set_rng_state(torchs)

    def _visit(self, value: Any) -> None:
        if isinstance(value, Tensor):
            self.tensors[id(value)] = value
        if isinstance(value, str | int | float | Tensor | None) or id(value) in self._visited:
            return
        if len(self._visited) == _MOST_OBJECTS:
            raise refusal(f"the model's code can reach over {_MOST_OBJECTS:,} objects")
        self._visited[id(value)] = value
        if isinstance(value, list | dict | tuple | set | deque):
            self._visit_container(value)
        elif isinstance(value, FunctionType):
            self._visit_function(value)
        elif isinstance(value, MethodType):
            self._visit((value.__func__, value.__self__))
        elif isinstance(value, functools.partial):
            self._visit((value.func, value.args, value.keywords))
        elif isinstance(value, np.ndarray):
            self._arrays.append((value, value.copy()))
            if value.flags.forc:
                self.guard.memory(value.ctypes.data, value.nbytes)
            else:
                self.guard.call(functools.partial(_has_bytes, value, value.tobytes()))
        elif isinstance(value, nn.Module):
            self._visit_module(value)
        elif isinstance(value, ModuleType | type):
            if not _is_installed(value.__module__ if isinstance(value, type) else value.__name__):
                self._owners.append((value, set()))
        elif isinstance(value, random.Random | np.random.Generator | np.random.RandomState):
            raise refusal("the model draws random numbers, which only dropout may do")
        else:
            self._owners.append((value, set()))
            self._visit(inspect.getattr_static(type(value), "__call__", None))

    def _visit_container(self, container: Any) -> None:
        if not isinstance(container, tuple):
            copy = _copy(container)
            self._containers.append((container, copy))
            if isinstance(container, list | dict):
                self.guard.contents(container)
            else:
                self.guard.call(lambda: _identities(container) == _identities(copy))
        if len(container) <= _LONGEST_FOLLOWED:
            for item in container.values() if isinstance(container, dict) else container:
                self._visit(item)

    def _visit_module(self, module: nn.Module) -> None:
        self.modules.append(module)
        self._owners.append((module, set()))
        for name in _HOOKS:
            self.guard.contents(getattr(module, name))
        for name in _MEMBERS:
            self._visit(getattr(module, name))
        if type(module).__call__ is not nn.Module.__call__:
            raise refusal(f"{type(module).__name__} has its own __call__", type(module).__call__)

    def _visit_function(self, function: FunctionType) -> None:
        code = function.__code__
        if is_library(function.__globals__.get("__name__")):
            self._names.update(code.co_names if code.co_name == "forward" else ())
            self._visit(getattr(function, "__wrapped__", None))
            return
        names = _names_in(code)
        self._names |= names.attributes
        self._computes_names |= not names.globals.isdisjoint(("getattr", "hasattr", "vars"))
        if not names.globals.isdisjoint(("isinstance", "print")):
            self.using_builtins.append(function.__globals__)
        if "is_tensor" in names.attributes | names.globals:
            self.using_builtins.append(vars(torch))
        for name in () if _is_installed(function.__globals__.get("__name__")) else names.globals:
            self._watch(function.__globals__, name, name in names.opened)
        self._visit((function.__defaults__, function.__kwdefaults__))
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            self.guard.attribute(cell, "cell_contents")
            try:
                self._cells.append((name, cell, cell.cell_contents))
            except ValueError:  # It is not yet assigned.
                continue
            self._follow(cell.cell_contents, name in names.opened)

    def _follow(self, value: Any, is_opened: bool) -> None:
        """A model may take its width from the whole table, which is too large to guard."""
        if is_opened or not isinstance(value, np.ndarray | Tensor):
            self._visit(value)

    def _watch(self, namespace: dict[str, Any], name: str, is_opened: bool = True) -> None:
        self.guard.item(namespace, name)
        self._items.append((namespace, name, namespace.get(name, _ABSENT)))
        self._follow(namespace.get(name), is_opened)

    def _look_up(self, owner: Any, names: set[str]) -> None:
        classes = (owner if isinstance(owner, type) else type(owner)).__mro__
        own = None if isinstance(owner, type) else getattr(owner, "__dict__", None)
        if isinstance(own, dict):
            for name in names & {*own, "forward"}:
                self._watch(own, name)
            # An attribute that the code adds is to be taken away again.
            self._items += [(own, name, _ABSENT) for name in names - own.keys()]
        for kind in classes:
            is_theirs = not is_library(kind.__module__)
            for name in names.intersection(vars(kind) if is_theirs else ["forward"]):
                member = vars(kind).get(name)
                if isinstance(member, property | staticmethod | classmethod):
                    self._visit(getattr(member, "fget", None) or member.__wrapped__)  # type: ignore[union-attr]
                elif isinstance(member, FunctionType | None):
                    self._visit(member)
                    if is_theirs:  # It may be replaced in the class, or hidden in the instance.
                        self.guard.attribute(kind, name)
                        if isinstance(own, dict) and name not in (*own, "forward"):
                            self.guard.item(own, name)
                else:  # A class's attribute, or a slot.
                    self.guard.attribute(owner, name)
                    self._visit(getattr(owner, name, None))


def _has_bytes(array: np.ndarray[Any, Any], expected: bytes) -> bool:
    return array.tobytes() == expected


def _copy(container: Any) -> Any:
    return dict(container) if isinstance(container, dict) else list(container)


def _identities(container: Any) -> list[int]:
    items = container.values() if isinstance(container, dict) else container
    return [id(item) for item in items]

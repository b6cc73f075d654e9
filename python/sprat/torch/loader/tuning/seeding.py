"""Whether a `worker_init_fn` does nothing but seed the global generators.

Its code is read, never run. Each name in it, with the attributes that follow, must stand for a
plain value or for a function that is known, or found in the same way, to do no more. So no object
of the script's can come within its reach.
"""

from __future__ import annotations

import builtins
import dis
import inspect
import itertools
import os
import pickle
import random
import sys
from functools import partial, reduce
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Iterator

import torch

_LIGHTNING = ("lightning.fabric.utilities.seed", "lightning_fabric.utilities.seed")
# By module. The frameworks' own also log and look for devices, so reading them would not do.
_SEEDERS = {
    "accelerate.utils": "set_seed",
    "keras.utils": "set_random_seed",
    "numpy.random": "seed",
    "random": "seed",
    "torch": "manual_seed seed cuda.manual_seed cuda.manual_seed_all random.manual_seed",
    "transformers.trainer_utils": "seed_worker set_seed",
    **dict.fromkeys(_LIGHTNING, "pl_worker_init_function seed_everything"),
}
# What seeds are made with.
_SOURCES = {
    "builtins": "abs hash int max min str",
    "numpy": "int32 int64 uint32 uint64 random.SeedSequence random.get_state",
    "os": "getpid",
    "time": "time time_ns",
    "torch": "cuda.is_available initial_seed utils.data.get_worker_info",
    "torch.distributed": "get_rank get_world_size is_available is_initialized",
}
# Of what those return. A worker's `dataset` is not among them.
_RESULT_ATTRIBUTES = {"generate_state", "id", "item", "num_workers", "seed"}
_ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD")
_PLAIN = (type(None), bool, int, float, str)
_UNKNOWN = object()


def only_seeds(function: Any, depth: int = 8) -> bool:
    """`depth` is how many calls within calls are followed."""
    if _is_listed(function, _SEEDERS):
        return True
    if type(function) is partial:
        given = [*function.args, *function.keywords.values()]
        return all(map(_is_plain, given)) and only_seeds(function.func, depth)
    function, bound = _unbound(function)
    if type(function) is not FunctionType or depth == 0:
        return False
    code = function.__code__
    if any(isinstance(constant, CodeType) for constant in code.co_consts):
        return False
    for name, cell in zip(code.co_freevars, function.__closure__ or ()):
        bound[name] = _UNKNOWN if cell == CellType() else cell.cell_contents
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    return all(
        _is_plain(value) or _is_listed(value, _SOURCES) or only_seeds(value, depth - 1)
        for value in itertools.chain(defaults, _named_values(function, bound))
    )


def draws_random_numbers(loader: Any) -> bool:
    """Whether a loader with no workers may draw from the global generators. It makes two batches,
    as the first also draws the epoch's seed and order."""
    batches = iter(loader)
    next(batches, None)
    before = _generator_states()
    return next(batches, _UNKNOWN) is _UNKNOWN or _generator_states() != before


def _generator_states() -> bytes:
    numpys = sys.modules.get("numpy.random")
    states = torch.get_rng_state().tolist(), random.getstate(), numpys and numpys.get_state()
    return pickle.dumps(states)


def _attribute(owner: object, name: str) -> object:
    """Runs no property or `__getattr__` of an object's."""
    if isinstance(owner, ModuleType):  # NumPy imports its parts on first use.
        return getattr(owner, name, _UNKNOWN)
    value = inspect.getattr_static(owner, name, _UNKNOWN)
    if isinstance(value, staticmethod):
        return value.__func__
    is_method = type(value) is FunctionType and value is getattr(type(owner), name, None)
    return MethodType(value, owner) if is_method else value


def _is_listed(value: object, table: dict[str, str]) -> bool:
    """Two names for one function count alike. A module that is not imported defines none."""
    return value is not _UNKNOWN and any(
        reduce(_attribute, path.split("."), sys.modules[module]) is value  # type: ignore[arg-type]
        for module, paths in table.items()
        if sys.modules.get(module) is not None
        for path in paths.split()
    )


def _is_plain(value: object) -> bool:
    numpy_integer = getattr(sys.modules.get("numpy"), "integer", ())
    return type(value) in _PLAIN or isinstance(value, numpy_integer)


def _is_determinism_switch(owner: object, following: list[dis.Instruction]) -> bool:
    """A script's `seed_everything` often sets these too. Neither acts on a running worker."""
    uses = [(step.opname, step.argval) for step in following[:2]]
    if owner is os.environ:
        return uses == [("LOAD_CONST", "PYTHONHASHSEED"), ("STORE_SUBSCR", None)]
    return owner is torch.backends.cudnn and uses[0][0] == "STORE_ATTR"


def _unbound(function: Any) -> tuple[Any, dict[str, object]]:
    """The function behind a method or a callable object, and its `self` by name."""
    if not isinstance(function, (FunctionType, MethodType, type)):
        function = _attribute(function, "__call__")
    if type(function) is not MethodType:
        return function, {}
    code = getattr(function.__func__, "__code__", None)
    if code is None or code.co_argcount == 0:
        return None, {}
    return function.__func__, {code.co_varnames[0]: function.__self__}


def _named_values(function: FunctionType, bound: dict[str, object]) -> Iterator[object]:
    """What each name in its code stands for, or _UNKNOWN for a step that cannot be followed.

    `bound` has the local names whose values are known. The others hold arguments and results.
    """
    steps = [step for step in dis.get_instructions(function) if step.opname != "EXTENDED_ARG"]
    while steps:
        step = steps.pop(0)
        value: object = None
        if step.opname == "IMPORT_NAME" and steps[0].opname == "STORE_FAST":
            name, module = steps.pop(0).argval, sys.modules.get(step.argval.partition(".")[0])
            if step.argval not in sys.modules or bound.setdefault(name, module) is not module:
                yield _UNKNOWN
        elif step.opname == "LOAD_GLOBAL":
            value = function.__globals__.get(step.argval, getattr(builtins, step.argval, _UNKNOWN))
        elif step.opcode in dis.haslocal or step.opcode in dis.hasfree:
            # From Python 3.13 one instruction may name two.
            *others, name = step.argval if isinstance(step.argval, tuple) else [step.argval]
            yield from (bound[other] for other in others if other in bound)
            if name in bound:
                value = bound[name] if "LOAD" in step.opname else _UNKNOWN
        elif step.opcode in dis.hasname and not (
            step.opname in _ATTRIBUTE_LOADS and step.argval in _RESULT_ATTRIBUTES
        ):
            yield _UNKNOWN
        if value is not None:
            while steps and steps[0].opname in _ATTRIBUTE_LOADS and not steps[0].is_jump_target:
                value = _attribute(value, steps.pop(0).argval)
            if _is_determinism_switch(value, steps):
                del steps[0]
            else:
                yield value

"""A torch optimiser, as the engine's rules. Its state stays in its own tensors."""

import inspect
import sys
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.optim import SGD, Adam, AdamW, Optimizer, RMSprop

from sprat import _core
from sprat._core import Method
from sprat.torch.capture import refusal, require_floats

Group = dict[str, Any]
# The keys of the state that a rule uses as a variable's `mean`, `square` and `extra`.
Layout = tuple[str | None, str | None, str | None]

_METHODS: dict[type[Optimizer], Method] = {
    SGD: Method.sgd,
    AdamW: Method.adam,
    Adam: Method.adam,
    RMSprop: Method.rmsprop,
}
_HOOKS = ("_optimizer_step_pre_hooks", "_optimizer_step_post_hooks")
_GLOBAL_HOOKS = [
    getattr(sys.modules[Optimizer.__module__], f"_global_optimizer_{when}_hooks")
    for when in ("pre", "post")
]
# A scheduler wraps `step`, to see that it is called, and marks the wrapper with one of these.
WRAPPER_MARKS = ("_wrapped_by_lr_sched", "_with_counter")


def _kind_of(optimizer: Optimizer) -> type[Optimizer]:
    if not isinstance(optimizer, Optimizer):
        raise TypeError(f"the optimizer must be torch's, not {type(optimizer).__name__}")
    step = inspect.unwrap(type(optimizer).step)
    for kind in _METHODS:
        if isinstance(optimizer, kind) and step is inspect.unwrap(kind.step):
            return kind
    raise refusal(
        f"the optimiser {type(optimizer).__name__} is not covered: only SGD, Adam, AdamW and "
        "RMSprop are, with their own `step`"
    )


def _rule_of(kind: type[Optimizer], group: Group) -> tuple[tuple[Any, ...], Layout]:
    method = _METHODS[kind]
    if group.get("differentiable") or group.get("capturable"):
        raise refusal("an optimiser that is `differentiable` or `capturable` is not covered")
    layout: Layout
    if method is Method.adam:
        momentum, smoothing = group["betas"]
        layout = "exp_avg", "exp_avg_sq", "max_exp_avg_sq" if group["amsgrad"] else None
    else:
        momentum, smoothing = group["momentum"], group.get("alpha", 0)
        layout = (
            "momentum_buffer" if momentum else None,
            "square_avg" if method is Method.rmsprop else None,
            "grad_avg" if group.get("centered") else None,
        )
    rate, decay, epsilon = group["lr"], group["weight_decay"], group.get("eps", 0)
    if Tensor in map(type, (rate, decay, momentum, smoothing, epsilon)):
        raise refusal("an optimiser's setting is a tensor, and only numbers are covered")
    rule = (
        *(method, float(rate), float(decay)),
        bool(group.get("decoupled_weight_decay", kind is AdamW)),
        bool(group.get("maximize")),
        *(float(momentum), float(smoothing), float(epsilon), float(group.get("dampening", 0))),
        *(bool(group.get("nesterov")), bool(group.get("amsgrad")), bool(group.get("centered"))),
    )
    return rule, layout


class Settings:
    """The optimiser's groups, read again whenever one has changed."""

    def __init__(self, optimizer: Optimizer) -> None:
        self.optimizer = optimizer
        self.kind = _kind_of(optimizer)
        self.layouts: list[Layout] = []
        self.require_plain_step()
        self.guard: _core.Guard
        self._read()

    def require_plain_step(self) -> None:
        own = vars(self.optimizer)
        for hooks in (*_GLOBAL_HOOKS, *(own[name] for name in _HOOKS)):
            for hook in hooks.values():
                raise refusal("the optimiser's step has a hook", hook)
        if "step" in own and not any(hasattr(own["step"], mark) for mark in WRAPPER_MARKS):
            raise refusal("the optimiser's `step` has been replaced", own["step"])
        parameters = self.parameters()
        if len(set(map(id, parameters))) < len(parameters):
            raise refusal("the optimiser lists a parameter twice")

    def parameters(self) -> list[Tensor]:
        return [one for group in self.optimizer.param_groups for one in group["params"]]

    def rules(self) -> _core.Rules:
        """It changes `layouts` in place."""
        if not self.guard.holds():
            self._read()
        return self._rules

    def _read(self) -> None:
        groups = self.optimizer.param_groups
        guard = _core.Guard()
        guard.item(vars(self.optimizer), "param_groups")
        guard.contents(groups)
        for group in groups:
            guard.contents(group)
            if type(group.get("betas")) is list:
                guard.contents(group["betas"])
        rules, layouts = zip(*[_rule_of(self.kind, group) for group in groups], strict=True)
        self._rules, self.guard = _core.Rules(rules), guard
        if list(layouts) != self.layouts:
            self.layouts[:] = layouts


class State:
    """What the optimiser keeps for some of its parameters. What is missing is made, as torch makes
    it in a parameter's first step. It is right for as long as `guard` holds."""

    def __init__(self, settings: Settings, parameters: Sequence[Tensor]) -> None:
        settings.require_plain_step()
        self.guard = guard = _core.Guard()
        self._optimizer = optimizer = settings.optimizer
        self._is_sgd = settings.kind is SGD
        self._kept: list[Tensor] = []
        self._int_steps: list[dict[str, Any]] = []  # An older RMSprop counts in Python.
        groups = optimizer.param_groups
        group_of = {id(one): at for at, group in enumerate(groups) for one in group["params"]}
        for parameter in parameters:
            self._require_usable(parameter, settings.layouts[group_of[id(parameter)]])
        # By a parameter's id: its group, and the addresses of its steps, mean, square and extra.
        self.places: dict[int, tuple[int, ...]] = {}
        for parameter in parameters:
            group = group_of[id(parameter)]
            self.places[id(parameter)] = (group, *self._addresses(parameter, settings, group))

        for name in ("state", "param_groups", "step"):
            guard.item(vars(optimizer), name)
        hooks = [*_GLOBAL_HOOKS, *(vars(optimizer)[name] for name in _HOOKS)]
        containers: list[Any] = [optimizer.state, groups, settings.layouts, *hooks]
        for container in containers:
            guard.contents(container)
        for entry in groups:
            guard.item(entry, "params")
            guard.contents(entry["params"])

    def counts_in_python(self) -> bool:
        """Whether `count` has anything to do after its first call."""
        return bool(self._int_steps) or "_step_count" in vars(self._optimizer)

    def count(self, steps: int) -> None:
        for state in self._int_steps:
            state["step"] += steps
        self.note_step(self._optimizer, steps)

    @staticmethod
    def note_step(optimizer: Optimizer, steps: int) -> None:
        """Or a scheduler would warn that it is stepped before the optimiser."""
        own = vars(optimizer)
        own["_opt_called"] = True
        if "_step_count" in own:
            own["_step_count"] += steps

    def _require_usable(self, parameter: Tensor, layout: Layout) -> None:
        require_floats(parameter, "a parameter of the optimiser")
        state = self._optimizer.state.get(parameter, {})
        for key in ("step", *filter(None, layout)):
            if isinstance(tensor := state.get(key), Tensor):
                require_floats(tensor, f"the optimiser's `{key}`")
                if tensor.shape != (() if key == "step" else parameter.shape):
                    raise refusal(f"the optimiser's `{key}` has the shape {list(tensor.shape)}")

    def _addresses(self, parameter: Tensor, settings: Settings, group: int) -> list[int]:
        layout = settings.layouts[group]
        state: dict[str, Any] = self._optimizer.state[parameter] if any(layout) else {}
        # SGD's first step differs only under dampening. Otherwise PyTorch may take it, unnoticed.
        is_dampened = self._optimizer.param_groups[group].get("dampening", 0) != 0
        has_begun = state.get("momentum_buffer") is not None or not is_dampened
        steps = torch.tensor(float(has_begun), dtype=torch.float32)
        if not self._is_sgd:
            in_python = settings.kind is RMSprop and "capturable" not in self._optimizer.defaults
            state.setdefault("step", 0 if in_python else torch.zeros_like(steps))
            if isinstance(state["step"], Tensor):
                steps = state["step"]
                self.guard.item(state, "step")
            else:
                steps.fill_(state["step"])
                self._int_steps.append(state)
        addresses = [self._watch(steps)]
        for key in layout:
            if key is not None:
                if state.get(key) is None:
                    state[key] = torch.zeros_like(parameter)
                self.guard.item(state, key)
            addresses.append(0 if key is None else self._watch(state[key]))
        return addresses

    def _watch(self, tensor: Tensor) -> int:
        self._kept.append(tensor.detach())
        self.guard.call(tensor.data_ptr)
        return tensor.data_ptr()

"""Traces the user's lines through a few steps: how often each runs, and which compute the loss.

Autograd numbers its nodes as it makes them. A line computes the loss if a node of the loss's graph
got its number while the line ran, so a forward pass is known however it is written.
"""

from __future__ import annotations

import atexit
import bisect
import functools
import inspect
import os
import sys
import weakref
from types import FrameType
from typing import Any, Callable

from ..core import channel, script, source, stacks
from ..core.source import Path
from ..tuning import libraries
from . import excess, graph, syncs

ROUTINE_STEPS = frozenset({1, 7, 37, 523})  # Primes, which seldom end an epoch.
MOST_TRACES = 24
MOST_EVENTS = 300_000  # About a third of a second.
MOST_LINES = 2000
MOST_UNFELT_EVENTS = 5000  # With more, the step is too slowed for its samples to count.


@functools.lru_cache(maxsize=4096)
def is_own(path: str) -> bool:
    return not libraries.is_library(path)


def own_frames(frame: FrameType | None) -> list[FrameType]:
    frames = []
    while frame is not None:
        if is_own(frame.f_code.co_filename):
            frames.append(frame)
        frame = frame.f_back
    return frames[::-1]


def path_of(frame: FrameType | None) -> Path:
    return tuple(map(source.site_of, own_frames(frame)))


def graph_of(outputs: Any) -> list[Any]:
    tensors = outputs if isinstance(outputs, (list, tuple)) else [outputs]
    roots = (each.grad_fn for each in tensors if isinstance(each, script.torch.Tensor))
    return [node for root in roots if root for node in graph.nodes_under(root)]


def shows_locals(frame: FrameType) -> bool:
    """Before 3.11, tracing a function keeps writing its variables to what `locals()` gave."""
    return sys.version_info < (3, 11) and "locals" in frame.f_code.co_names


def is_layer(module: Any) -> bool:
    """Whether it has weights of its own, and not only modules that do."""
    lists = script.torch.nn.ParameterList, script.torch.nn.ParameterDict
    parts = vars(module).get("_modules", {}).values()
    return bool(vars(module).get("_parameters")) or any(isinstance(each, lists) for each in parts)


class Trace:
    """From the end of one backward pass to the start of the next."""

    def __init__(self) -> None:
        self.thread = script.this_thread()
        self.events = 0
        self.is_running = True
        self.runs: dict[Path, int] = {}
        self.modules: dict[Path, Any] = {}  # The first that each line called.
        self.layers: set[object] = set()  # The code of each one's `forward`,
        self.layer_sites: set[source.Site] = set()  # and its lines.
        self.module_call = script.torch.nn.Module._call_impl.__code__
        self.grad_call = script.torch.autograd.grad.__code__
        self.differentiated: list[int] = []  # The numbers of nodes that went to `grad`.
        self.next_number = script.torch.autograd._get_sequence_nr
        self.path = path_of(sys._getframe())
        self.number = self.next_number()
        self.made: list[tuple[int, int, Path]] = []  # Ranges of nodes' numbers.
        sys.settrace(self.on_call)
        for frame in own_frames(sys._getframe()):
            frame.f_trace = self.follower(frame)

    def go_to(self, path: Path) -> None:
        number = self.next_number()
        if number != self.number:
            self.made.append((self.number, number, self.path))
        self.number, self.path = number, path

    def follower(self, frame: FrameType) -> Callable[[FrameType, str, Any], Any] | None:
        if shows_locals(frame):
            self.stop()
        if not self.is_running:
            return None
        callers = path_of(frame.f_back)

        def on_event(frame: FrameType, event: str, _argument: Any) -> Any:
            if not self.is_running:
                return None
            if event == "line":
                path = (*callers, source.site_of(frame))
                self.runs[path] = self.runs.get(path, 0) + 1
                if frame.f_code in self.layers:
                    self.layer_sites.add(path[-1])
                self.go_to(path)
                self.count_event()
            elif event == "return":
                self.go_to(callers)
            return frame.f_trace

        return on_event

    def on_call(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        code = frame.f_code
        if code is self.module_call:
            module = frame.f_locals["self"]
            self.modules.setdefault(self.path, weakref.ref(module))
            if is_layer(module):
                self.layers.add(getattr(inspect.unwrap(module.forward), "__code__", None))
        elif code is self.grad_call and self.is_running:
            nodes = graph_of(frame.f_locals.get("outputs"))
            self.differentiated += (node._sequence_nr() for node in nodes)
            self.events += len(nodes)
        self.count_event()
        return self.follower(frame) if is_own(code.co_filename) else None

    def count_event(self) -> None:
        self.events += 1
        if self.events > MOST_EVENTS or not self.is_running:
            self.stop()
        elif self.events >= MOST_UNFELT_EVENTS:
            stacks.board[stacks.TRACING] = 1

    def stop(self) -> None:
        stacks.board[stacks.TRACING] = 0
        if sys.gettrace() == self.on_call:  # Or this is another thread, or a debugger's by now.
            sys.settrace(None)
            for frame in own_frames(sys._getframe()):
                frame.f_trace = None
        self.is_running = False

    def maker_of(self, node: Any) -> Path:
        """Empty for a node from before the trace."""
        number = node._sequence_nr()
        place = bisect.bisect_left(self.made, (number + 1,)) - 1
        return self.made[place][2] if place >= 0 and number < self.made[place][1] else ()

    def loss_paths(self, nodes: list[Any]) -> set[Path]:
        numbers = sorted([*self.differentiated, *(node._sequence_nr() for node in nodes)])
        return {
            path
            for first, end, path in self.made
            if bisect.bisect_left(numbers, first) < bisect.bisect_left(numbers, end)
        }

    def frozen_paths(self, nodes: list[Any]) -> set[Path]:
        """A network that this loss does not train is a frozen part, a teacher or an adversary."""
        trained = set(map(id, graph.weights_among(nodes)))

        @functools.lru_cache(maxsize=None)
        def is_frozen(number: int) -> bool:
            weights = set(map(id, modules[number].parameters()))
            return bool(weights) and not weights & trained

        called = {path: reference() for path, reference in self.modules.items()}
        modules = {id(each): each for each in called.values()}
        calls = {path for path, each in called.items() if each is not None and is_frozen(id(each))}
        depths = set(map(len, calls))
        return calls | {each for each in self.runs if any(each[:n] in calls for n in depths)}

    def report(self, losses: list[Any]) -> dict[str, Any]:
        is_whole = self.is_running and sys.gettrace() == self.on_call
        self.go_to(path_of(sys._getframe()))
        self.stop()
        if not is_whole:
            del self.made[-1:]
        nodes = graph_of(losses)
        frozen = {site for path in self.frozen_paths(nodes) for site in path}
        learning = frozen | {site for path in self.loss_paths(nodes) | {self.path} for site in path}
        in_layers = {path[-1] for path in self.runs if not self.layer_sites.isdisjoint(path)}
        script.current.extra["layers"] = len(self.layers)
        excess.look(nodes, self.maker_of)
        # Part of the forward pass may have run in another thread, or before the trace.
        users = (node for node in nodes if graph.weights_among(graph.inputs(node)))
        is_whole = is_whole and all(map(self.maker_of, users))
        runs = dict.fromkeys(learning, 0)
        for path, count in self.runs.items():
            runs[path[-1]] = runs.get(path[-1], 0) + count
        self.runs, self.modules, self.made = {}, {}, []  # A generator may keep its follower.
        lines = [
            {
                "file": site[0],
                "line": site[1],
                "runs": count,
                "learns": site in learning,
                "frozen": site in frozen,
                "in_layer": site in in_layers,
            }
            for site, count in list(runs.items())[:MOST_LINES]
        ]
        return {"lines": lines, "whole": is_whole}


trace: Trace | None = None
traces = 0
seen: set[Path] = set()  # The calls of `backward` at which a trace has ended.
is_wanted = False


def forget_locals() -> None:
    """Before 3.11, tracing a function leaves a copy of its variables, which keeps them alive."""
    for frame in own_frames(sys._getframe()) if sys.version_info < (3, 11) else ():
        if frame.f_code.co_flags & inspect.CO_OPTIMIZED and not shows_locals(frame):
            frame.f_locals.clear()


def before_backward(losses: list[Any], step: int) -> None:
    """Ends a trace. Another follows if this call is new, as in a GAN or a second phase."""
    global trace, is_wanted
    path = path_of(sys._getframe())
    is_wanted = traces < MOST_TRACES and (path not in seen or step in ROUTINE_STEPS)
    if trace is not None and trace.thread is not script.this_thread():
        abandon()
    if trace is not None:
        ended, trace = trace, None
        seen.add(path)
        channel.send("trace", ended.report(losses))
        forget_locals()


@channel.guarded
def after_backward() -> None:
    global trace, traces, is_wanted
    excess.count_idle_gradients()
    was_wanted, is_wanted = is_wanted, False
    # A debugger or a coverage tool keeps its place, and torch.compile hides the graph.
    if was_wanted and trace is None and sys.gettrace() is None and not syncs.is_compiled():
        traces += 1
        trace = Trace()


def abandon() -> None:
    global trace
    if trace is not None:
        trace.stop()
    trace = None


atexit.register(abandon)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=abandon)

"""Switches that make a whole script slow: whether each is on, and the line that set it."""

from __future__ import annotations

import functools
import linecache
import re
import sys
from typing import Any, Callable, NamedTuple

from ..core import channel, script, source, stacks
from ..tuning import libraries


class Setting(NamedTuple):
    # What a line that sets it looks like. It finds one that is set in a way that has no hook.
    pattern: str
    is_on: Callable[[Any], object]
    likeliest: str = ""  # Of several such lines, one that also looks like this.


def has_python_profiler(_torch: Any) -> object:
    monitored = getattr(sys, "monitoring", None)
    is_monitored = monitored and monitored.get_tool(monitored.PROFILER_ID)
    tracemalloc = sys.modules.get("tracemalloc")
    return sys.getprofile() or is_monitored or (tracemalloc and tracemalloc.is_tracing())


SETTINGS = {
    "anomaly": Setting(r"detect_anomaly|set_anomaly", lambda torch: torch.is_anomaly_enabled()),
    "profiler": Setting(
        r"\bprofile\(|\bprofiler *=", lambda torch: torch.autograd._profiler_enabled()
    ),
    "python_profiler": Setting(
        r"\bProfile\(|cProfile\.run|setprofile\(|tracemalloc\.start", has_python_profiler
    ),
    "float64": Setting(
        r"float64|\bdouble\b|DoubleTensor",
        lambda _: script.current.extra.get("float64_share"),
        r"(?i)model|net\b|\bnn\.|^\s*\)",
    ),
    "denormals": Setting(
        r"set_flush_denormal|\de-(3[5-9]|4\d)\b|weight_decay",
        lambda _: script.current.extra.get("denormal_share"),
    ),
    "embedding": Setting(r"\bEmbedding\(", lambda _: script.current.extra.get("embedding_rows")),
    "mkldnn_off": Setting(
        r"mkldnn\.(enabled|flags)", lambda torch: not torch._C._get_mkldnn_enabled()
    ),
    "cudnn_off": Setting(
        r"cudnn\.(enabled|flags)", lambda torch: not torch._C._get_cudnn_enabled()
    ),
    # Tracing finds the lines of these two.
    "carried_graph": Setting("", lambda _: script.current.extra.get("graph_steps")),
    "unused_gradients": Setting("", lambda _: script.current.extra.get("idle_weights")),
    # These always have a value, and other rules judge it.
    "threads": Setting(r"set_num_threads|(OMP|MKL)_NUM_THREADS", lambda _: True),
    "affinity": Setting(r"sched_setaffinity|cpu_affinity\([^)]|KMP_AFFINITY", lambda _: True),
    "batch_size": Setting(
        r"(?i)(batch_?size|\bbs|\bbatch)\s*(: *int *)?= *\d|batch.size.*default *= *\d",
        lambda _: True,
        r"(?<![\w.])[1-8]\b(?!\.)",
    ),
    "validation": Setting(r"\b(val_check_interval|eval_steps) *=", lambda _: True),
    "duplicates": Setting(r"KMP_DUPLICATE_LIB_OK", lambda _: True),
}
MOST_FILES = 200
LONG_STRING = re.compile(r"(\"{3}|'{3}).*?\1", re.DOTALL)

setters: dict[str, source.Site] = {}


@channel.guarded
def note_setter(name: str) -> None:
    setters[name] = source.caller()


def own_files() -> list[str]:
    """The stack's come first."""
    paths = [frame.f_code.co_filename for frame in source.callers()]
    paths += reversed(list(stacks.cells()))  # The latest first.
    modules = (getattr(each, "__dict__", {}) for each in list(sys.modules.values()))
    paths += (each["__file__"] for each in modules if isinstance(each.get("__file__"), str))
    return [path for path in dict.fromkeys(paths) if not libraries.is_library(path)][:MOST_FILES]


def code_lines(path: str) -> list[tuple[source.Site, str]]:
    """Without comments or docstrings, which may well speak of a setting."""
    text = LONG_STRING.sub(
        lambda found: "\n" * found[0].count("\n"), "".join(linecache.getlines(path))
    )
    return [
        ((path, number), line.partition("#")[0]) for number, line in enumerate(text.split("\n"), 1)
    ]


def site_of(name: str, files: Callable[[], list[str]]) -> source.Site:
    """A setter that is only handed its value, as `set_default_dtype(KIND)` is, yields to the line
    that has it."""
    setter = setters.get(name, source.NOWHERE)
    pattern, code = re.compile(SETTINGS[name].pattern), linecache.getline(*setter)
    if pattern.search(code):
        return setter
    lines = (line for path in dict.fromkeys([setter[0], *files()]) for line in code_lines(path))
    found = [(site, text) for site, text in lines if pattern.search(text)]
    names = set(re.findall(r"\w+", code))
    linked = [site for site, text in found if text.partition("=")[0].strip() in names]
    likely = [site for site, text in found if re.search(SETTINGS[name].likeliest, text)]
    return next(iter(linked or likely or [site for site, _ in found]), setter)


def look(steps: int) -> None:
    """What is on now is taken to have been on since the last look."""
    current, files = script.current, functools.lru_cache(own_files)
    for name, setting in SETTINGS.items():
        if setting.is_on(script.torch):
            if name not in current.settings:
                current.settings[name] = {"place": source.place(site_of(name, files)), "on": 0}
            current.settings[name]["on"] += steps - current.settings_steps
    current.settings_steps = steps

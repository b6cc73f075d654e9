"""Switches that make a whole script slow: whether each is on, and the line that set it."""

from __future__ import annotations

import linecache
import re
import sys
from typing import Any, Callable, NamedTuple

from ..core import channel, script, source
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
    # These always have a value, and other rules judge it.
    "threads": Setting(r"set_num_threads|(OMP|MKL)_NUM_THREADS", lambda _: True),
    "affinity": Setting(r"sched_setaffinity|cpu_affinity\([^)]|KMP_AFFINITY", lambda _: True),
    "duplicates": Setting(r"KMP_DUPLICATE_LIB_OK", lambda _: True),
}
MOST_FILES = 200

setters: dict[str, source.Site] = {}


@channel.guarded
def note_setter(name: str) -> None:
    setters[name] = source.caller()


def own_lines(first: str) -> list[tuple[source.Site, str]]:
    """Without comments. The lines of that file come first, then the stack's, then the rest."""
    paths = [first, *(frame.f_code.co_filename for frame in source.callers())]
    paths += reversed(list(linecache.cache))  # A notebook's cells, the latest first.
    modules = (getattr(each, "__dict__", {}) for each in list(sys.modules.values()))
    paths += (each["__file__"] for each in modules if isinstance(each.get("__file__"), str))
    own = [path for path in dict.fromkeys(paths) if path and not libraries.is_library(path)]
    return [
        ((path, number), text.partition("#")[0])
        for path in own[:MOST_FILES]
        for number, text in enumerate(linecache.getlines(path), 1)
    ]


def site_of(name: str) -> source.Site:
    """A setter that is only handed its value, as `set_default_dtype(KIND)` is, yields to the line
    that has it."""
    setter = setters.get(name, source.NOWHERE)
    pattern, code = re.compile(SETTINGS[name].pattern), linecache.getline(*setter)
    if pattern.search(code):
        return setter
    found = [(site, text) for site, text in own_lines(setter[0]) if pattern.search(text)]
    names = set(re.findall(r"\w+", code))
    linked = [site for site, text in found if text.partition("=")[0].strip() in names]
    likely = [site for site, text in found if re.search(SETTINGS[name].likeliest, text)]
    return next(iter(linked or likely or [site for site, _ in found]), setter)


def look(steps: int) -> None:
    """What is on now is taken to have been on since the last look."""
    current = script.current
    for name, setting in SETTINGS.items():
        if setting.is_on(script.torch):
            known = current.settings.get(name) or {"place": source.place(site_of(name)), "on": 0}
            known["on"] += steps - current.settings_steps
            current.settings[name] = known
    current.settings_steps = steps

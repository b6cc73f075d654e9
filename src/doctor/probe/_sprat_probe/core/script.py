"""What is known of the process that trains. It is sent whole, and does not grow with the run."""

from __future__ import annotations

import atexit
import contextlib
import multiprocessing
import os
import sys
import threading
import time
from typing import Any, NoReturn

from . import channel, clock, memory, stacks

MODE = os.environ.get("SPRAT_DOCTOR_MODE", "watch")


class Script:
    def __init__(self) -> None:
        self.name = f"{os.getpid()}-{time.time_ns()}"
        self.loaders: dict[Any, Any] = {}  # Each can `describe` itself.
        self.last_loader: tuple[Any, Any] = (lambda: None, None)  # A weak reference, and its entry.
        self.accelerations: dict[Any, Any] = {}  # As can these.
        self.facts: dict[str, Any] = {}  # What the other modules have found out.
        self.extra: dict[str, float] = {}
        self.settings: dict[str, dict[str, Any]] = {}  # The place of each, and its steps "on",
        self.settings_steps = 0  # of these.
        self.sampled_thread: object = None
        self.loop_start: float | None = None
        self.loop_end = 0.0
        self.due = self.memory_due = 0.0
        self.waited = 0.0  # For any loader.
        self.trial_seconds = 0.0

        self.quiet_until = 0  # The next step to be timed.
        self.step_thread = 0
        self.step_times: list[float] = []
        self.step_stride = 1
        self.offered = 0
        self.last_step = 0, 0.0  # That was timed: its number, and the time then without waits.
        self.last_length = self.step_due = 0.0

    @property
    def steps(self) -> int:
        return stacks.board[stacks.STEPS]

    def enter_loop(self, steps: bool = False) -> None:
        """The watcher samples the thread that steps, or until one does, the first that loads."""
        thread = this_thread()
        if self.sampled_thread is not thread and (steps or not self.sampled_thread):
            self.sampled_thread = thread
            stacks.announce("loop")

    def next_look(self, now: float) -> float:
        """Between two steps the caches forget the probe's code, and each call of it costs
        microseconds. So few batches and steps are looked at closely, and fewer as the loop ages."""
        age = now - (self.loop_start or now)
        return now + min(max(age / 20, 0.05), 1.0)

    def worked(self, began: float, ended: float) -> None:
        if self.loop_start is None:
            self.loop_start = began
        self.loop_end = ended
        if ended > self.due:
            cpu = clock.cpu()
            if channel.is_read():
                self.send()
            pause = min(max(channel.PERIOD, 400 * (clock.cpu() - cpu)), 1.0)
            self.due = max(ended + pause, self.next_look(ended))

    def set_aside(self, began: float) -> float:
        """Keeps the probe's own work since then out of the loop's time. Returns its seconds."""
        seconds = time.perf_counter() - began
        if self.loop_start is not None:
            self.trial_seconds += seconds
            self.last_step = 0, 0.0
        return seconds

    def sample_step(self, seconds: float) -> None:
        """Keeps a bounded, even sample of the steps' lengths."""
        self.offered += 1
        if self.offered % self.step_stride == 0:
            self.step_times.append(max(seconds, 0.0))
            if len(self.step_times) == 256:
                del self.step_times[::2]
                self.step_stride = self.step_stride * 2 + 1  # Odd, so that steps may alternate.

    def measure_memory(self, now: float) -> None:
        """Always at the same point of a step, so that readings can be compared."""
        if now < self.memory_due:
            return
        self.facts["allocated"] = memory.allocated()
        if "gpu" in self.facts:
            self.facts["gpu_heap"] = torch.cuda.memory_allocated(self.facts["gpu"])
        self.memory_due = now + max(channel.PERIOD, 300 * (time.perf_counter() - now))

    def send(self) -> None:
        body = {**library, **self.facts, "name": self.name, "steps": self.steps}
        body["threads"] = torch.get_num_threads() if torch and self.loop_start is not None else 0
        body["duplicate_allowed"] = os.environ.get("KMP_DUPLICATE_LIB_OK", "").lower() in YES
        body["gpus_hidden"] = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
        body["loaders"] = [loader.describe(self.step_thread) for loader in self.loaders.values()]
        body["accelerations"] = [each.describe() for each in self.accelerations.values()]
        body["settings"] = [
            {"name": name, "place": each["place"], "share": each["on"] / self.settings_steps}
            for name, each in self.settings.items()
        ]
        body["extra"] = self.extra
        body["trial_seconds"] = self.trial_seconds
        body["imported"] = channel.stamp(imported)
        if self.loop_start is not None:
            body["loop_start"] = channel.stamp(self.loop_start)
            body["loop_end"] = channel.stamp(self.loop_end)
        if self.step_times:
            body["step_seconds"] = sorted(self.step_times)[len(self.step_times) // 2]
        channel.send("script", body)


YES = ("1", "true", "yes", "on")
torch: Any = None
imported = time.perf_counter()
library: dict[str, Any] = {}  # Empty until a framework is imported.
threads = threading.local()
current = Script()
in_worker = False  # Whether this process is a loader's worker.


def this_thread() -> object:
    """Unlike a thread's number, it does not pass to a later one."""
    return vars(threads).setdefault("token", object())


def inherited() -> dict[str, Any]:
    """Plain data that multiprocessing hands to a new process, however it is started."""
    return vars(multiprocessing.current_process())["_config"]  # type: ignore[no-any-return]


def is_stream(loader: Any) -> bool:
    return isinstance(loader.dataset, torch.utils.data.IterableDataset)


def length(sized: Any) -> int:
    """Of a loader or a dataset. 0 if it has none."""
    try:
        return len(sized)
    except Exception:
        return 0


@channel.guarded
def finish(error: BaseException | None) -> None:
    if error is not None:
        current.facts["error"] = channel.describe_without_data(error)
    if library:
        current.send()


def end_process() -> NoReturn:
    """Runs none of the script's handlers: one might save an untrained model over a good one."""
    current.facts["ended_early"] = True
    stacks.board[stacks.STEPS] = 0
    current.send()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    os._exit(0)


def start_afresh() -> None:
    global current
    current = Script()
    stacks.board[stacks.STEPS] = stacks.board[stacks.BATCHES] = 0


def begin(module: Any, import_seconds: float) -> None:
    global torch
    torch = module
    architectures = getattr(torch._C, "_cuda_getArchFlags", lambda: "")()
    library.update(
        python=sys.version.split()[0],
        torch=str(torch.__version__),
        torch_cuda=torch.version.cuda or "",
        architectures=(architectures or "").split(),
        import_seconds=import_seconds,
        import_heap=memory.resident(),
    )
    current.send()


atexit.register(lambda: finish(getattr(sys, "last_value", None)))
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=start_afresh)

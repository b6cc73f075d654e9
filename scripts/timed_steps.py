"""Runs the steps of scripts/gpu-check, alone or side by side, each with a log and a deadline."""

import contextlib
import os
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


class Failed(Exception):
    pass


class Skipped(Exception):
    pass


def stop(process: subprocess.Popen[bytes]) -> None:
    """Ends it and its children, after a moment in which a test runner can say how far it got."""
    with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
        os.killpg(process.pid, signal.SIGINT)
        process.wait(2)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Step:
    def __init__(self, log: Path, seconds: float, interrupted: threading.Event) -> None:
        self.log = log
        self.seconds = seconds
        self.deadline = time.monotonic() + seconds
        self.interrupted = interrupted
        log.write_bytes(b"")

    def call(self, *command: object, output: Path | None = None) -> int:
        """All that it prints goes to the log as it comes, but for a result sent to `output`."""
        words = [str(word) for word in command]
        with (
            self.log.open("ab", buffering=0) as log,
            output.open("wb") if output else contextlib.nullcontext(log) as result,
        ):
            log.write(f"\n$ {shlex.join(words)}\n".encode())
            try:
                process = subprocess.Popen(
                    words, cwd=ROOT, stdout=result, stderr=log, start_new_session=True
                )
            except OSError as error:
                raise Failed(f"cannot run {words[0]}: {error.strerror}") from error
        while process.poll() is None:
            if self.interrupted.wait(0.05) or time.monotonic() > self.deadline:
                stop(process)
                raise Failed(f"stopped unfinished; see {self.log.name}, or give more --minutes")
        return process.returncode

    def require(self, *command: object, output: Path | None = None) -> None:
        if status := self.call(*command, output=output):
            tail = self.log.read_text(encoding="utf-8", errors="replace").splitlines()[-25:]
            print("\n".join(line[:200] for line in tail), flush=True)
            program = Path(str(command[0])).name
            raise Failed(f"{program} ended with status {status}; see {self.log.name}")


Action = Callable[[Step], str]


class Steps:
    def __init__(self, folder: Path, seconds: float) -> None:
        self.folder = folder
        self.deadline = time.monotonic() + seconds
        self.summary: list[str] = []
        self.failed = False
        self.lock = threading.Lock()
        self.interrupted = threading.Event()
        folder.mkdir(parents=True, exist_ok=True)

    def run(self, actions: Mapping[str, Action], share: float = 1) -> bool:
        """Side by side, within `share` of the time that is left. Says whether all passed."""
        seconds = share * (self.deadline - time.monotonic())
        with ThreadPoolExecutor(len(actions)) as pool:
            try:
                steps = [pool.submit(self.take, *named, seconds) for named in actions.items()]
                passed = [step.result() for step in steps]
            except KeyboardInterrupt:
                self.interrupted.set()
                raise
        return all(passed)

    def take(self, name: str, action: Action, seconds: float) -> bool:
        print(f"{name}, for at most {seconds:.0f} s ...", flush=True)
        start = time.monotonic()
        step = Step(self.folder / f"{name}.log", seconds, self.interrupted)
        try:
            outcome, detail = "passed", action(step)
        except Skipped as reason:
            outcome, detail = "skipped", str(reason)
        except Failed as reason:
            outcome, detail = "FAILED", str(reason)
            self.failed = True
        with self.lock:
            self.summary.append(f"{name:<8}{outcome:<8}{time.monotonic() - start:4.0f} s  {detail}")
            print(self.summary[-1], flush=True)
            # After each step, in case the machine is taken away.
            text = "\n".join(self.summary) + "\n"
            (self.folder / "summary.txt").write_text(text, encoding="utf-8")
        return outcome == "passed"

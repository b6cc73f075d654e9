"""Runs the sample scripts under the doctor, each with the limits that its fault needs.

Run as a program, it records them again: python cases.py SPRAT FOLDER [NAME...]
"""

import contextlib
import ctypes.util
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
SCRIPTS = HERE / "scripts"
TUTORIALS = {
    "tutorial/fork": ["table.csv", "20", "8"],
    "tutorial/no_workers": ["table.csv", "100", "0"],
    "tutorial/spawn": ["table.csv", "2", "8", "spawn"],
}


class UnavailableError(Exception):
    """This machine cannot produce the fault."""


def names(*groups):
    return [
        f"{each}/{path.stem}" for each in groups for path in sorted((SCRIPTS / each).glob("*.py"))
    ]


def cause_of(name):
    return name.split("/")[1].split("-")[0]


def marked_line(name):
    """The one that the finding must name, if the script says."""
    lines = (SCRIPTS / f"{name}.py").read_text(encoding="utf-8").splitlines()
    return next((n for n, line in enumerate(lines, 1) if line.endswith("# Here.")), None)


def write_table(folder):
    draw = random.Random(0)
    rows = [[f"{draw.random():.6f}" for _ in range(8)] + [str(row % 2)] for row in range(759)]
    (folder / "table.csv").write_text("".join(",".join(row) + "\n" for row in rows))


@contextlib.contextmanager
def own_cgroup(controller, version_1, version_2):
    """A new child of this process's group. Yields the words that start a command in it."""
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    groups = {name: line.split(":")[2] for line in lines for name in line.split(":")[1].split(",")}
    mount, settings = (controller, version_1) if controller in groups else ("", version_2)
    folder = Path(f"/sys/fs/cgroup/{mount}{groups.get(mount, '')}/sprat-test-{os.getpid()}")
    try:
        try:
            folder.mkdir()
            for name, value in settings.items():
                (folder / name).write_text(value)
        except OSError as error:
            raise UnavailableError(f"cannot make a cgroup: {error}") from error
        yield ["sh", "-c", 'echo $$ > "$0/cgroup.procs" && exec "$@"', str(folder)]
    finally:
        time.sleep(0.2)
        with contextlib.suppress(OSError):
            folder.rmdir()


@contextlib.contextmanager
def own_shared_memory():
    mount = 'mount -t tmpfs -o size=32m tmpfs /dev/shm && exec "$@"'
    words = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    if subprocess.run([*words, "true"], capture_output=True).returncode != 0:
        raise UnavailableError("cannot make a mount namespace")
    yield words


def limits_for(name):
    if name == "faulty/cpu_quota":
        return own_cgroup("cpu", {"cpu.cfs_quota_us": "50000"}, {"cpu.max": "50000 100000"})
    if name == "faulty/memory_pressure":
        return own_cgroup("memory", {"memory.limit_in_bytes": "700M"}, {"memory.max": "700M"})
    if name == "faulty/shared_memory_full":
        return own_shared_memory()
    return contextlib.nullcontext([])


def arguments_for(name):
    if name == "faulty/duplicate_openmp":
        found = ctypes.util.find_library("omp") or ctypes.util.find_library("iomp5")
        if found is None:
            raise UnavailableError("LLVM's OpenMP is not installed")
        return [found]
    return TUTORIALS.get(name, [])


def run(sprat, name, folder):
    """Returns the saved run."""
    write_table(folder)
    script = SCRIPTS / ("tutorial.py" if name in TUTORIALS else f"{name}.py")
    command = [sys.executable, script, *arguments_for(name)]
    with limits_for(name) as prefix:
        subprocess.run(
            [sprat, "doctor", "--lang", "en", "--save", "run.json", "--", *prefix, *command],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(SCRIPTS), "PYTHONDONTWRITEBYTECODE": "1"},
            stdout=subprocess.DEVNULL,
            timeout=600,
        )
    return json.loads((folder / "run.json").read_text(encoding="utf-8"))


def record(sprat, name, target):
    """Keeps the recording alone, without this machine's paths."""
    with tempfile.TemporaryDirectory() as folder:
        saved = run(sprat, name, Path(folder))
    recording = saved["recording"]
    script = "tutorial.py" if name in TUTORIALS else f"{name}.py"
    recording["command"] = ["python", script, *arguments_for(name)]
    kept = {"format_version": saved["format_version"], "recording": recording}
    text = json.dumps(kept, separators=(",", ":")).replace(f"{SCRIPTS}/", "")
    text = re.sub(r'"/[^"]*/(site-packages|lib)/', r'"\1/', text)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(text + "\n")


if __name__ == "__main__":
    for case in sys.argv[3:] or [*names("faulty", "lines", "healthy"), *TUTORIALS]:
        print(f"== {case}", file=sys.stderr)
        try:
            record(Path(sys.argv[1]).resolve(), case, Path(sys.argv[2]) / f"{case}.json")
        except UnavailableError as reason:
            print(reason, file=sys.stderr)

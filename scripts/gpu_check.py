"""Builds sprat, tests it on each GPU of this machine, and times it beside PyTorch.

    scripts/gpu-check run FOLDER    # leaves a log, pages and figures in FOLDER
    scripts/gpu-check prepare       # first, elsewhere, if the GPU's machine has no network

`prepare` fills build/offline, and `run` builds from that alone if it is there.
"""

import argparse
import importlib.util
import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

import offline_kit

ROOT = Path(__file__).resolve().parents[1]
KIT = ROOT / "build" / "offline"
STEPS = ["tests", "goals", "bench", "doctor", "loader", "torch", "fit"]
OPTIONS = ["-DSPRAT_BUILD_TESTS=ON", "-Wno-deprecated"]
SUITES = ["backend", "graph", "gpu", "train", "bench"]


class Failed(Exception):
    pass


class Skipped(Exception):
    pass


def expose_nvidia_libraries(folder: Path) -> None:
    """Containers often hold NVRTC, cuBLAS and NVIDIA's OpenCL driver where no loader looks."""
    packages = importlib.util.find_spec("nvidia")
    roots = [Path(root) for root in (packages and packages.submodule_search_locations) or []]
    found = [str(path) for root in roots for path in sorted(root.glob("*/lib"))]
    if found:
        before = os.environ.get("LD_LIBRARY_PATH")
        os.environ["LD_LIBRARY_PATH"] = os.pathsep.join([before, *found] if before else found)
    if "OCL_ICD_VENDORS" not in os.environ and not any(Path("/etc/OpenCL/vendors").glob("*.icd")):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "nvidia.icd").write_text("libnvidia-opencl.so.1\n", encoding="utf-8")
        os.environ["OCL_ICD_VENDORS"] = f"{folder}/"


def need(*packages: str) -> None:
    if missing := [name for name in packages if not importlib.util.find_spec(name)]:
        raise Skipped(f"{sys.executable} lacks {', '.join(missing)}")


def passed_tests(junit: Path) -> list[str]:
    cases = ElementTree.parse(junit).iter("testcase")
    outcomes = ["skipped", "failure", "error"]
    return [case.attrib["name"] for case in cases if all(case.find(x) is None for x in outcomes)]


class Check:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.folder: Path = arguments.folder.resolve()
        self.build: Path = arguments.build.resolve()
        self.jobs: int = arguments.jobs
        self.brief: bool = arguments.quick
        self.devices: list[str] = arguments.device
        self.sprat = self.build / "sprat"
        self.summary: list[str] = []
        self.failed = False
        self.folder.mkdir(parents=True, exist_ok=True)
        self.log = self.folder / "log.txt"
        self.log.write_bytes(b"")

    def call(self, *command: object, output: Path | None = None) -> int:
        """All that it prints goes to the log as it comes, but for a result sent to `output`."""
        words = [str(word) for word in command]
        with self.log.open("ab", buffering=0) as log:
            log.write(f"\n$ {shlex.join(words)}\n".encode())
            try:
                if output is None:
                    return subprocess.call(words, cwd=ROOT, stdout=log, stderr=log)
                with output.open("wb") as file:
                    return subprocess.call(words, cwd=ROOT, stdout=file, stderr=log)
            except OSError as error:
                raise Failed(f"cannot run {words[0]}: {error.strerror}") from error

    def require(self, *command: object, output: Path | None = None) -> None:
        if status := self.call(*command, output=output):
            tail = self.log.read_text(encoding="utf-8", errors="replace").splitlines()[-25:]
            print("\n".join(line[:200] for line in tail), flush=True)
            raise Failed(f"{Path(str(command[0])).name} ended with status {status}; see log.txt")

    def step(self, name: str, action: Callable[[], str]) -> bool:
        print(f"{name} ...", flush=True)
        start = time.monotonic()
        try:
            outcome, detail = "passed", action()
        except Skipped as reason:
            outcome, detail = "skipped", str(reason)
        except Failed as reason:
            outcome, detail = "FAILED", str(reason)
            self.failed = True
        self.summary.append(f"{name:<8}{outcome:<8}{time.monotonic() - start:4.0f} s  {detail}")
        print(self.summary[-1], flush=True)
        # After each step, in case the machine is taken away.
        (self.folder / "summary.txt").write_text("\n".join(self.summary) + "\n", encoding="utf-8")
        return outcome == "passed"

    def compile(self) -> str:
        flags = offline_kit.unpack(KIT, self.build / "kit") if KIT.is_dir() else []
        self.require("cmake", "-B", self.build, "-G", "Ninja", *flags, *OPTIONS)
        targets = ["sprat_command", "sprat_shared", *(f"{suite}_tests" for suite in SUITES)]
        self.require("cmake", "--build", self.build, "-j", self.jobs, "--target", *targets)
        return "offline, from build/offline" if flags else "with this machine's packages"

    def find_devices(self) -> str:
        os.environ["SPRAT_CACHE_DIR"] = str(self.build / "cache")
        expose_nvidia_libraries(self.build / "opencl-vendors")
        self.require(self.sprat, "devices")
        self.require(self.sprat, "devices", "--json", output=self.build / "devices.json")
        listed = json.loads((self.build / "devices.json").read_bytes())["devices"]
        usable = {device["id"]: device for device in listed if device["usable"]}
        self.devices = self.devices or [name for name, device in usable.items() if device["gpu"]]
        if not self.devices or not set(self.devices) <= set(usable):
            reasons = [f"{each['id']}: {each['reason']}" for each in listed if not each["usable"]]
            lack = f"{' or '.join(self.devices)} is not" if self.devices else "no GPU is"
            raise Failed("\n  ".join([f"{lack} among the usable: {', '.join(usable)}", *reasons]))
        return "; ".join(
            f"{name}: {usable[name]['name']}{'' if usable[name]['gpu'] else ' (not a GPU)'}"
            for name in self.devices
        )

    def tests(self) -> str:
        junit = self.build / "tests.xml"
        # Those that are left out use a simulator, a compiler or a stand-in, and no card.
        chosen = ["-R", rf"^({'|'.join(SUITES)})\.", "-E", r"^gpu\.(oclgrind|cuda|stand_in)$"]
        flags = ["--output-on-failure", "--output-junit", junit, "--timeout", 300]
        # Much of a test's time goes to compiling kernels, but each also takes memory on the card.
        self.require("ctest", "--test-dir", self.build, *chosen, *flags, "-j", min(self.jobs, 8))
        passed = passed_tests(junit)
        # The suites take whatever devices they find, so they would also pass on none.
        counts = {name: sum(name.replace(":", "") in x for x in passed) for name in self.devices}
        detail = ", ".join(f"{count} on {name}" for name, count in counts.items())
        if not all(counts.values()):
            raise Failed(f"the suites missed a device: {detail}")
        return f"{len(passed)} tests, {detail}"

    def goals(self) -> str:
        need("numpy", "torch")
        report = self.folder / "goals.md"
        command = [sys.executable, ROOT / "benchmarks" / "gpu.py", self.sprat, *self.devices]
        status = self.call(*command, "--seconds", 0.5 if self.brief else 4, output=report)
        print(report.read_text(encoding="utf-8"), flush=True)
        if status != 0:
            raise Failed("a goal was missed or not measured; see goals.md and log.txt")
        return "see goals.md"

    def bench(self) -> str:
        statuses = []
        lines = []
        for name in ["matmul", "train"]:
            result = self.folder / f"{name}.json"
            flags = ["--json", "--report", result.with_suffix(".html"), "--time-limit", "60s"]
            quick = ["--quick"] if self.brief else []
            statuses.append(self.call(self.sprat, "bench", name, *flags, *quick, output=result))
            for each in json.loads(result.read_bytes() or b"{}").get("crossovers", []):
                size, with_transfer = each["size"] or "none", each["size_with_transfer"] or "none"
                lines.append(f"{name} on {each['device']}: {size}; with transfer, {with_transfer}")
        if any(statuses):
            raise Failed("a device failed or gave a wrong result; see log.txt")
        return "\n  ".join(["of the sizes tried, those from which each leads the CPU:", *lines])

    def pytest(self, suite: str, *selection: str) -> str:
        junit = self.build / f"{suite}.xml"
        flags = [*selection, "-rs", f"--build={self.build}", f"--junit-xml={junit}"]
        self.require(sys.executable, "-m", "pytest", f"tests/{suite}", *flags)
        if not (passed := passed_tests(junit)):
            raise Skipped("every test skipped itself; log.txt says why")
        return f"{len(passed)} tests"

    def doctor(self) -> str:
        need("pytest")
        return self.pytest("doctor", "-m", "gpu")

    def build_package(self) -> None:
        need("numpy", "torch", "nanobind")
        python = ["-DSPRAT_BUILD_PYTHON=ON", f"-DPython_EXECUTABLE={sys.executable}"]
        self.require("cmake", "-B", self.build, *python)
        self.require("cmake", "--build", self.build, "-j", self.jobs, "--target", "sprat_python")
        paths = [str(self.build / "site"), os.environ.get("PYTHONPATH")]
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))

    def loader(self) -> str:
        need("pytest")
        self.build_package()
        return self.pytest("loader", "-m", "gpu")

    def torch(self) -> str:
        need("pytest")
        self.build_package()
        os.environ["SPRAT_TEST_DEVICES"] = ",".join(self.devices)
        return self.pytest("torch")

    def fit(self) -> str:
        self.build_package()
        report = self.folder / "fit.md"
        command = [sys.executable, ROOT / "benchmarks" / "gpu_fit.py", *self.devices]
        brief = ["--seconds", "0.1", "--only", "tiny", "mixed"] if self.brief else []
        self.require(*command, *brief, output=report)
        print(report.read_text(encoding="utf-8"), flush=True)
        return "see fit.md"


def main() -> int:
    parser = argparse.ArgumentParser(
        "scripts/gpu-check", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("prepare", help="fetch what an offline build needs")
    run = commands.add_parser("run", help="build, test and time")
    run.add_argument("folder", type=Path, help="for the log and the results")
    run.add_argument("--only", nargs="*", choices=STEPS, default=STEPS, help="after the build")
    run.add_argument(
        "--device", action="append", default=[], help="an id from `sprat devices` [every GPU]"
    )
    run.add_argument("--quick", action="store_true", help="time briefly, for a rehearsal")
    run.add_argument("--build", type=Path, default=ROOT / "build" / "gpu-check", metavar="FOLDER")
    run.add_argument("--jobs", type=int, default=os.cpu_count() or 1, metavar="N")
    arguments = parser.parse_args()
    if arguments.command == "prepare":
        offline_kit.prepare(KIT)
        return 0

    check = Check(arguments)
    if check.step("build", check.compile) and check.step("devices", check.find_devices):
        for name in arguments.only:
            check.step(name, getattr(check, name))
    print("", *check.summary, sep="\n")
    return 1 if check.failed else 0


if __name__ == "__main__":
    sys.exit(main())

"""Builds sprat, tests it on each GPU of this machine, and times it beside PyTorch.

    scripts/gpu-check run FOLDER    # leaves logs, pages and figures in FOLDER
    scripts/gpu-check prepare       # first, elsewhere, if the GPU's machine has no network

`prepare` fills build/offline, and `run` builds from that alone if it is there.
"""

import argparse
import importlib.util
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import offline_kit
from timed_steps import ROOT, Failed, Skipped, Step, Steps

KIT = ROOT / "build" / "offline"
# Each round has its share of the time that is left. Steps that measure time have the machine to
# themselves, and fit their work to their share. The tests come last, and get whatever those spare.
ROUNDS = [
    (["goals"], 6),
    (["bench"], 2),
    (["fit"], 2),
    (["doctor"], 3),
    (["tests", "loader", "torch"], 6),
]
STEPS = [name for names, _ in ROUNDS for name in names]
PACKAGE_STEPS = {"fit", "loader", "torch"}
PACKAGE_NEEDS = ["numpy", "torch", "nanobind"]
OPTIONS = ["-DSPRAT_BUILD_TESTS=ON", "-Wno-deprecated"]
SUITES = ["backend", "graph", "gpu", "train", "bench"]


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


def rounds_for(wanted: list[str]) -> Iterator[tuple[list[str], float]]:
    """The steps of each round, and their share of the time that is left by then."""
    rounds = [([name for name in names if name in wanted], weight) for names, weight in ROUNDS]
    left = sum(weight for names, weight in rounds if names)
    for names, weight in rounds:
        if names:
            yield names, weight / left
            left -= weight


class Check:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.folder: Path = arguments.folder.resolve()
        self.build: Path = arguments.build.resolve()
        self.jobs: int = arguments.jobs
        self.brief: bool = arguments.quick
        self.devices: list[str] = arguments.device
        self.sprat = self.build / "sprat"
        self.wants_package = not PACKAGE_STEPS.isdisjoint(arguments.only)
        self.has_package = False

    def compile(self, step: Step) -> str:
        flags = offline_kit.unpack(KIT, self.build / "kit") if KIT.is_dir() else []
        configure = ["cmake", "-B", self.build, "-G", "Ninja", *flags, *OPTIONS]
        targets = ["sprat_command", "sprat_shared", *(f"{suite}_tests" for suite in SUITES)]
        # With the rest, since a few long files leave most cores idle.
        if self.wants_package and all(map(importlib.util.find_spec, PACKAGE_NEEDS)):
            python = ["-DSPRAT_BUILD_PYTHON=ON", f"-DPython_EXECUTABLE={sys.executable}"]
            self.has_package = step.call(*configure, *python) == 0
        if self.has_package:
            targets.append("sprat_python")
            paths = [str(self.build / "site"), os.environ.get("PYTHONPATH")]
            os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        else:
            step.require(*configure, "-DSPRAT_BUILD_PYTHON=OFF")
        step.require("cmake", "--build", self.build, "-j", self.jobs, "--target", *targets)
        return "offline, from build/offline" if flags else "with this machine's packages"

    def need_package(self) -> None:
        need(*PACKAGE_NEEDS)
        if not self.has_package:
            raise Failed("the Python package could not be configured; see build.log")

    def find_devices(self, step: Step) -> str:
        os.environ["SPRAT_CACHE_DIR"] = str(self.build / "cache")
        expose_nvidia_libraries(self.build / "opencl-vendors")
        step.require(self.sprat, "devices")
        step.require(self.sprat, "devices", "--json", output=self.build / "devices.json")
        listed = json.loads((self.build / "devices.json").read_bytes())["devices"]
        usable = {device["id"]: device for device in listed if device["usable"]}
        self.devices = self.devices or [name for name, device in usable.items() if device["gpu"]]
        if not self.devices or not set(self.devices) <= set(usable):
            reasons = [f"{each['id']}: {each['reason']}" for each in listed if not each["usable"]]
            lack = f"{' or '.join(self.devices)} is not" if self.devices else "no GPU is"
            raise Failed("\n  ".join([f"{lack} among the usable: {', '.join(usable)}", *reasons]))
        os.environ["SPRAT_TEST_DEVICES"] = ",".join(self.devices)
        return "; ".join(
            f"{name}: {usable[name]['name']}{'' if usable[name]['gpu'] else ' (not a GPU)'}"
            for name in self.devices
        )

    def tests(self, step: Step) -> str:
        junit = self.build / "tests.xml"
        # Those that are left out use a simulator, a compiler or a stand-in, and no card.
        chosen = ["-R", rf"^({'|'.join(SUITES)})\.", "-E", r"^gpu\.(oclgrind|cuda|stand_in)$"]
        flags = ["--output-on-failure", "--output-junit", junit]
        # Much of a test's time goes to compiling kernels, but each also takes memory on the card.
        step.require("ctest", "--test-dir", self.build, *chosen, *flags, "-j", min(self.jobs, 8))
        passed = passed_tests(junit)
        # The suites take whatever devices they find, so they would also pass on none.
        counts = {name: sum(name.replace(":", "") in x for x in passed) for name in self.devices}
        detail = ", ".join(f"{count} on {name}" for name, count in counts.items())
        if not all(counts.values()):
            raise Failed(f"the suites missed a device: {detail}")
        return f"{len(passed)} tests, {detail}"

    def goals(self, step: Step) -> str:
        need("numpy", "torch")
        report = self.folder / "goals.md"
        command = [sys.executable, ROOT / "benchmarks" / "gpu.py", self.sprat, *self.devices]
        brief = ["--seconds", "0.5"] if self.brief else []
        status = step.call(*command, "--time-limit", 0.9 * step.seconds, *brief, output=report)
        print(report.read_text(encoding="utf-8"), flush=True)
        if status != 0:
            raise Failed("a goal was missed or not measured; see goals.md and goals.log")
        return "see goals.md"

    def bench(self, step: Step) -> str:
        statuses = []
        lines = []
        for name in ["matmul", "train"]:
            result = self.folder / f"{name}.json"
            # The limit leaves out compilation.
            limit = f"{min(step.seconds / 3, 60):.0f}s"
            flags = ["--json", "--report", result.with_suffix(".html"), "--time-limit", limit]
            quick = ["--quick"] if self.brief else []
            statuses.append(step.call(self.sprat, "bench", name, *flags, *quick, output=result))
            for each in json.loads(result.read_bytes() or b"{}").get("crossovers", []):
                size, with_transfer = each["size"] or "none", each["size_with_transfer"] or "none"
                lines.append(f"{name} on {each['device']}: {size}; with transfer, {with_transfer}")
        if any(statuses):
            raise Failed("a device failed or gave a wrong result; see bench.log")
        return "\n  ".join(["of the sizes tried, those from which each leads the CPU:", *lines])

    def pytest(self, step: Step, suite: str, *selection: str) -> str:
        junit = self.build / f"{suite}.xml"
        flags = [*selection, "-rs", f"--build={self.build}", f"--junit-xml={junit}"]
        step.require(sys.executable, "-m", "pytest", f"tests/{suite}", *flags)
        if not (passed := passed_tests(junit)):
            raise Skipped(f"every test skipped itself; {step.log.name} says why")
        return f"{len(passed)} tests"

    def doctor(self, step: Step) -> str:
        need("pytest")
        return self.pytest(step, "doctor", "-m", "gpu")

    def loader(self, step: Step) -> str:
        need("pytest")
        self.need_package()
        return self.pytest(step, "loader", "-m", "gpu")

    def torch(self, step: Step) -> str:
        need("pytest")
        self.need_package()
        return self.pytest(step, "torch")

    def fit(self, step: Step) -> str:
        self.need_package()
        report = self.folder / "fit.md"
        command = [sys.executable, ROOT / "benchmarks" / "gpu_fit.py", *self.devices]
        brief = ["--seconds", "0.1", "--only", "tiny", "mixed"] if self.brief else []
        step.require(*command, "--time-limit", 0.9 * step.seconds, *brief, output=report)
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
    run.add_argument(
        "--minutes", type=float, help="for everything [under 10, or more with fewer than 16 jobs]"
    )
    arguments = parser.parse_args()
    if arguments.command == "prepare":
        offline_kit.prepare(KIT)
        return 0

    check = Check(arguments)
    minutes = arguments.minutes or 9.75 * max(16 / arguments.jobs, 1)
    steps = Steps(check.folder, 60 * minutes)
    if steps.run({"build": check.compile}) and steps.run({"devices": check.find_devices}):
        for names, share in rounds_for(arguments.only):
            steps.run({name: getattr(check, name) for name in names}, share)
    print("", *steps.summary, sep="\n")
    return 1 if steps.failed else 0


if __name__ == "__main__":
    sys.exit(main())

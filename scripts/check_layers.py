"""Fails if a folder includes from one that is not below it. docs/architecture.md gives the why."""

import re
import sys
from pathlib import Path

# From the bottom up. Folders in one row may not include each other.
ROWS = [
    ["include/sprat"],
    ["src/base"],
    ["src/system"],
    ["src/table"],
    ["src/options"],
    ["src/features"],
    ["src/model"],
    ["src/backend"],
    ["src/backend/cpu", "src/backend/gpu"],
    ["src/store", "src/runtime"],
    ["src/infer"],
    ["src/train"],
    ["src/tune", "src/bench", "src/doctor"],
    ["src/report", "src/api"],
    ["cli"],
    ["python"],
]
LEVELS = {folder: level for level, row in enumerate(ROWS) for folder in row}
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')
OS_HEADER = re.compile(r"sys/.*|(unistd|fcntl|sched|dlfcn|pthread|windows)\.h")
# What works on Linux and goes wrong on Windows. docs/contributing.md says what to use.
UNPORTABLE = re.compile(r"\b(getenv|fopen|fputs)\(|\.string\(\)|std::(cout|cerr|clock\()")
LINUX_ONLY = ("posix", "linux")


def layer_of(path: Path) -> str | None:
    return next((parent.as_posix() for parent in path.parents if parent.as_posix() in LEVELS), None)


def faults_in(root: Path, path: Path) -> list[str]:
    own = layer_of(path)
    if own is None:
        return [f"{path}: its folder is in no layer"]
    faults = []
    for number, line in enumerate((root / path).read_text(encoding="utf-8").splitlines(), 1):
        if (call := UNPORTABLE.search(line)) and path.parent.name not in LINUX_ONLY:
            faults.append(f"{path}:{number}: {call[0]} does not do the same on Windows")
        match = INCLUDE.match(line)
        if not match:
            continue
        name = match[2]
        if OS_HEADER.fullmatch(name) and own != "src/system":
            faults.append(f"{path}:{number}: only src/system may include {name}")
        places = [root / folder / name for folder in (path.parent, "src", "include")]
        found = next((place.resolve() for place in places if place.is_file()), None)
        other = layer_of(found.relative_to(root)) if found else None
        if other is not None and other != own and LEVELS[other] >= LEVELS[own]:
            faults.append(f"{path}:{number}: {own} may not include {name}, which is in {other}")
    return faults


def main() -> int:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else ".").resolve()
    paths = sorted(
        path.relative_to(root)
        for top in ("include", "src", "cli", "python")
        for path in (root / top).rglob("*")
        if path.suffix in {".h", ".cpp"}
    )
    faults = [fault for path in paths for fault in faults_in(root, path)]
    print("\n".join(faults) or f"The layers hold in {len(paths)} files.")
    return 1 if faults or not paths else 0


if __name__ == "__main__":
    sys.exit(main())

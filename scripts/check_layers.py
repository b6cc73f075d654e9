"""Fails if the C++ crosses a boundary of the tree. docs/architecture.md gives the reasons."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# From the bottom up, each folder with its namespace. Folders in one row may not include each other.
ROWS = [
    {"include/sprat": "sprat"},
    {"src/base": "sprat"},
    {"src/system": "sprat::system"},
    {"src/table": "sprat::table"},
    {"src/options": "sprat::options"},
    {"src/features": "sprat::features"},
    {"src/model": "sprat", "src/graph": "sprat::graph"},
    {"src/backend": "sprat"},
    {"src/backend/cpu": "sprat", "src/backend/gpu": "sprat"},
    {"src/store": "sprat::store", "src/runtime": "sprat"},
    {"src/infer": "sprat::infer"},
    {"src/train": "sprat::training"},
    {"src/tune": "sprat::tuning", "src/bench": "sprat::bench", "src/doctor": "sprat::doctor"},
    {"src/report": "sprat::report", "src/api": "sprat"},
    {"cli": "sprat::cli", "python": "sprat::python"},
]
LEVELS = {folder: level for level, row in enumerate(ROWS) for folder in row}
NAMESPACES = {folder: namespace for row in ROWS for folder, namespace in row.items()}
MOST_FILES = 40

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')
NAMESPACE = re.compile(r"namespace (sprat[\w:]*) \{")
OS_HEADER = re.compile(r"sys/.*|(unistd|fcntl|sched|dlfcn|pthread|windows)\.h")
# What works on Linux and goes wrong on Windows. docs/contributing.md says what to use.
UNPORTABLE = re.compile(r"\b(getenv|fopen|fputs)\(|\.string\(\)|std::(cout|cerr|clock\()")
LINUX_ONLY = ("src/system/posix", "src/system/linux")
# These cut a job's options into those of its stages. No stage takes them all.
WHOLE_OPTIONS = re.compile(r"\b(Train|Tune)Options\b")
ENTRY_POINTS = re.compile(
    r"include/|cli/|python/|src/(api|options|report)/|src/(train/fit|tune/tune|bench/bench)\."
)


def layer_of(path: Path) -> str | None:
    return next((parent.as_posix() for parent in path.parents if parent.as_posix() in LEVELS), None)


def resolve(root: Path, path: Path, name: str) -> Path | None:
    places = (root / folder / name for folder in (path.parent, "src", "include"))
    return next((place.resolve().relative_to(root) for place in places if place.is_file()), None)


def faults_in_line(path: Path, own: str, line: str, header: Path | None) -> Iterator[str]:
    if (call := UNPORTABLE.search(line)) and path.parent.as_posix() not in LINUX_ONLY:
        yield f"{call[0]} does not do the same on Windows"
    if (opened := NAMESPACE.match(line)) and not f"{opened[1]}::".startswith(
        f"{NAMESPACES[own]}::"
    ):
        yield f"the namespace of {own} is {NAMESPACES[own]}"
    if (whole := WHOLE_OPTIONS.search(line)) and not ENTRY_POINTS.match(path.as_posix()):
        yield f"a stage takes its own options, and not all of {whole[0]}"
    if (name := INCLUDE.match(line)) and OS_HEADER.fullmatch(name[1]) and own != "src/system":
        yield f"only src/system may include {name[1]}"
    if header is None or (other := layer_of(header)) in (None, own):
        return
    if LEVELS[other] >= LEVELS[own]:
        yield f"{own} may not include {header.as_posix()}, which is not below it"
    elif header.parent.as_posix() != other:
        yield f"{header.as_posix()} is private to {other}: include a header at its top"


def faults_in(root: Path, paths: list[Path]) -> Iterator[str]:
    includes: TopologicalSorter[Path] = TopologicalSorter()
    for path in paths:
        if (own := layer_of(path)) is None:
            yield f"{path}: its folder is in no layer"
            continue
        for number, line in enumerate((root / path).read_text(encoding="utf-8").splitlines(), 1):
            name = INCLUDE.match(line)
            header = resolve(root, path, name[1]) if name else None
            if header is not None:
                includes.add(path, header)
            for fault in faults_in_line(path, own, line, header):
                yield f"{path}:{number}: {fault}"
    try:
        includes.prepare()
    except CycleError as error:
        cycle = [str(path) for path in error.args[1]]
        yield f"{min(cycle)}: it includes itself: {' <- '.join(cycle)}"


def files_under(root: Path, *tops: str) -> list[Path]:
    found = (path for top in tops for path in (root / top).rglob("*") if path.is_file())
    return sorted(path.relative_to(root) for path in found if "__pycache__" not in path.parts)


def main() -> int:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else ".").resolve()
    sources = files_under(root, "include", "src", "cli", "python")
    paths = [path for path in sources if path.suffix in {".h", ".cpp"}]
    faults = list(faults_in(root, paths))
    others = files_under(root, "benchmarks", "docs", "scripts", "tests")
    for folder, count in Counter(path.parent for path in sources + others).items():
        if count > MOST_FILES:
            faults.append(f"{folder}: it has {count} files; divide it when it passes {MOST_FILES}")
    print("\n".join(faults) or f"The layers hold in {len(paths)} files.")
    return 1 if faults or not paths else 0


if __name__ == "__main__":
    sys.exit(main())

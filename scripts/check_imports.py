"""Fails if Python imports make a cycle, or cross a boundary.

Imports inside functions and under TYPE_CHECKING count. So does a cycle between two packages, even
if no single module is in one, and a cycle through a package's own `__init__`.
"""

import ast
import graphlib
import itertools
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

Name = tuple[str, ...]

PACKAGES = ["python/sprat", "src/doctor/probe/_sprat_probe"]
# These run in the script's own Python, which may have torch and nothing else.
STANDALONE = [("_sprat_probe",), ("sprat", "torch", "loader", "tuning")]
# No module of these knows another.
INDEPENDENT = [("_sprat_probe", "hooks")]


def modules_under(root: Path) -> dict[Name, Path]:
    """A stub stands for a module that the build supplies."""
    found = {}
    for package in PACKAGES:
        for path in sorted((root / package).rglob("*.py*")):
            name = path.relative_to((root / package).parent).with_suffix("").parts
            if path.suffix in (".py", ".pyi"):
                found[name[:-1] if path.stem == "__init__" else name] = path
    return found


def imports_of(name: Name, modules: dict[Name, Path]) -> Iterator[tuple[int, Name]]:
    """Each with its line."""
    path = modules[name]
    package = name if path.stem == "__init__" else name[:-1]
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, tuple(alias.name.split("."))) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = package[: len(package) + 1 - node.level] if node.level else ()
            source += tuple(node.module.split(".")) if node.module else ()
            for alias in node.names:
                submodule = (*source, alias.name)
                yield node.lineno, submodule if submodule in modules else source


def shared_depth(one: Name, other: Name) -> int:
    return next(n for n in range(min(len(one), len(other)), -1, -1) if one[:n] == other[:n])


def breach(name: Name, target: Name) -> str:
    """Why the module may not import the target, or ""."""
    depth = shared_depth(name, target)
    if name[0] == target[0] and any(part.startswith("_") for part in target[depth + 1 :]):
        return f"it is private to {'.'.join(target[: depth + 1])}"
    if name[:depth] in INDEPENDENT and len(name) > depth < len(target):
        return f"the modules of {'.'.join(name[:depth])} are independent"
    is_at_hand = target[0] == "torch" or target[0] in sys.stdlib_module_names
    for package in STANDALONE:
        if name[: len(package)] == package and depth < len(package) and not is_at_hand:
            return "the script's Python may lack it"
    return ""


def faults_under(root: Path, modules: dict[Name, Path]) -> Iterator[str]:
    # An import joins the two children of the innermost package that holds both of its ends.
    graph: dict[Name, dict[Name, str]] = defaultdict(dict)
    for name, path in modules.items():
        for line, target in imports_of(name, modules) if path.suffix == ".py" else ():
            place = f"{path.relative_to(root).as_posix()}:{line}"
            if reason := breach(name, target):
                yield f"{place}: may not import {'.'.join(target)}: {reason}"
            if target in modules and target != name:
                depth = shared_depth(name, target) + 1
                graph[name[:depth]].setdefault(target[:depth], place)
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1]
        for target, name in itertools.pairwise(cycle):
            yield f"{graph[name][target]}: a cycle: {'.'.join(name)} imports {'.'.join(target)}"


def main() -> int:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else ".").resolve()
    modules = modules_under(root)
    faults = list(dict.fromkeys(faults_under(root, modules)))
    print("\n".join(faults) or f"The imports hold in {len(modules)} modules.")
    return 1 if faults or not modules else 0


if __name__ == "__main__":
    sys.exit(main())

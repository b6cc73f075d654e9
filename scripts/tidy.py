"""Runs clang-tidy so that it reads each of the files given: tidy.py BUILD FILE... [-- FLAG...]

Most of a file's time goes on the system's headers, so files that the build compiles together are
checked together.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Newer versions skip the system's headers, and take half the time.
CLANG_TIDY = shutil.which("clang-tidy-22") or "clang-tidy"


def translation_units(build: Path, files: set[Path]) -> list[Path]:
    """They hold all of `files` between them. The largest come first, so that no core waits."""
    units = {file: {file} for file in files}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        unit = Path(entry["file"])
        if unit.parent.name != "Unity":
            continue
        included = {
            Path(name).resolve() for name in re.findall(r'#include "(.*)"', unit.read_text())
        }
        if own := {file for file in included if units.pop(file, None)}:
            units[unit] = own
    return sorted(units, key=lambda unit: -sum(file.stat().st_size for file in units[unit]))


def main() -> int:
    build, *arguments = sys.argv[1:]
    end = arguments.index("--") if "--" in arguments else len(arguments)
    files = {Path(name).resolve() for name in arguments[:end]}

    def passes(unit: Path) -> bool:
        command = [CLANG_TIDY, "-p", build, "--quiet", *arguments[end + 1 :], str(unit)]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout, result.stderr, flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(int(os.environ.get("JOBS", 1))) as pool:
        results = list(pool.map(passes, translation_units(Path(build), files)))
    print(f"clang-tidy: {len(files)} files in {len(results)} units; {results.count(False)} failed.")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

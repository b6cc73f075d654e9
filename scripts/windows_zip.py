"""Packs a Windows build's sprat.exe with its licences and manual, if it is self-contained."""

import argparse
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOOLS = "x86_64-w64-mingw32-"
# Every Windows 10 has these.
SYSTEM_LIBRARIES = {"advapi32", "kernel32", "msvcrt", "ntdll", "psapi", "shell32"}


def imported_libraries(program: Path) -> set[str]:
    headers = subprocess.check_output([f"{TOOLS}objdump", "-p", program], text=True)
    return set(re.findall(r"dll name: (\S+)\.dll", headers.lower()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("output", type=Path, help="the folder for the zip")
    arguments = parser.parse_args()

    program = arguments.build / "sprat.exe"
    if foreign := imported_libraries(program) - SYSTEM_LIBRARIES:
        sys.exit(f"{program} needs libraries that Windows lacks: {', '.join(sorted(foreign))}")
    cache = (arguments.build / "CMakeCache.txt").read_text(encoding="utf-8")
    (version,) = re.findall(r"^CMAKE_PROJECT_VERSION:STATIC=(.+)$", cache, re.M)
    name = f"sprat-{version}-windows-x64"
    pages = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("docs/images/*.svg")])
    pages += sorted(
        path for path in ROOT.glob("examples/**/*") if path.suffix in {".md", ".py", ".sh"}
    )

    arguments.output.mkdir(parents=True, exist_ok=True)
    path = arguments.output / f"{name}.zip"
    with tempfile.TemporaryDirectory() as folder:
        stripped = Path(folder) / "sprat.exe"
        subprocess.run([f"{TOOLS}strip", "-o", stripped, program], check=True)
        files = {
            "sprat.exe": stripped,
            "LICENSE.txt": ROOT / "LICENSE",
            "THIRD_PARTY_NOTICES.txt": arguments.build / "THIRD_PARTY_NOTICES.txt",
        } | {page.relative_to(ROOT).as_posix(): page for page in pages}
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for inside, source in files.items():
                archive.write(source, f"{name}/{inside}")
    print(path)


if __name__ == "__main__":
    main()

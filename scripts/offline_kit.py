"""All that a build needs besides a compiler, for a machine with no network and no packages."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

# Each name in cmake/dependencies.cmake, and its source package in Debian and Ubuntu.
SOURCES = {
    "cli11": "cli11",
    "fast_float": "fast-float",
    "fmt": "fmtlib",
    "googletest": "googletest",
    "highway": "highway",
    "json": "nlohmann-json3",
    "uchardet": "uchardet",
    "utf8proc": "utf8proc",
    "zstd": "libzstd",
}
# These ask next to nothing of the system, so their ordinary packages serve on other distributions.
PACKAGES = ["opencl-c-headers", "libprotozero-dev", "librapidcheck-dev", "zlib1g", "zlib1g-dev"]
# Wheels of the build tools, and where each keeps its programs.
TOOLS = {"cmake": "cmake/data/bin", "ninja": "ninja-*.data/scripts"}


def private_apt(work: Path) -> list[str]:
    """apt-get with source packages turned on, in lists of its own: the system's are only read."""
    for folder in ["sources", "lists/partial", "cache"]:
        (work / folder).mkdir(parents=True)
    system = Path("/etc/apt")
    for index, path in enumerate([*system.glob("sources.list"), *system.glob("sources.list.d/*")]):
        text = path.read_text(encoding="utf-8")
        text = re.sub(r"(?m)^Types:.*", "Types: deb deb-src", text)
        text = re.sub(r"(?m)^deb\s(.*)", r"deb \1\ndeb-src \1", text)
        if re.search(r"debian|ubuntu", text):  # Other vendors' lists have no sources.
            (work / "sources" / f"{index}{path.suffix}").write_text(text, encoding="utf-8")
    settings = {
        "Dir::Etc::SourceList": os.devnull,
        "Dir::Etc::SourceParts": work / "sources",
        "Dir::State::Lists": work / "lists",
        "Dir::Cache": work / "cache",
    }
    return ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in settings.items())]


def run_in(folder: Path, *command: str | Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"error: {command[0]} ... {command[-1]} failed:\n{done.stderr}")
    return folder


def fetch_source(apt: list[str], package: str, folder: Path) -> Path:
    """The authors' own release. Debian's revisions of it differ only in patches, so any will do."""
    folder.mkdir()
    show = ["apt-cache", *apt[2:], "showsrc", "--only-source", package]
    records = subprocess.run(show, capture_output=True, text=True)
    errors = records.stderr
    for version in re.findall(r"(?m)^Version: (.*)", records.stdout):
        flags = ["--only-source", "--tar-only", "--download-only"]
        command = [*apt, "source", *flags, f"{package}={version}"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode == 0:
            return next(path for path in folder.glob("*.orig.tar.*") if path.suffix != ".asc")
        errors += done.stderr
    sys.exit(f"error: apt has no sources of {package}:\n{errors}")


def prepare(kit: Path) -> None:
    """Fills `kit`. Needs the network and apt, but not root."""
    if not shutil.which("apt-get"):
        sys.exit("error: the sources come from apt. Prepare on Debian or Ubuntu.")
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        apt = private_apt(work)
        new = run_in(work / "kit", *apt, "update")
        for name, package in SOURCES.items():
            fetch_source(apt, package, work / name).rename(new / f"{name}.source")
        for archive in run_in(work / "debs", *apt, "download", *PACKAGES).glob("*.deb"):
            run_in(work / "packages", "dpkg-deb", "-x", archive, ".")
        run_in(work / "packages", "tar", "-czf", new / "packages.tar.gz", ".")
        run_in(new, sys.executable, "-m", "pip", "download", "--only-binary=:all:", *TOOLS)

        kit.mkdir(parents=True, exist_ok=True)
        for old in [wheel for tool in TOOLS for wheel in kit.glob(f"{tool}-*.whl")]:
            old.unlink()
        shutil.copytree(new, kit, dirs_exist_ok=True)
    print(f"{kit} holds {sum(path.stat().st_size for path in kit.iterdir()) / 2**20:.0f} MiB.")


def unpack_once(archive: Path, folder: Path) -> Path:
    """Unpacking again would make every file new, and so rebuild everything."""
    if not folder.is_dir():
        partial = folder.with_name(folder.name + ".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        if archive.suffix == ".whl":
            with zipfile.ZipFile(archive) as wheel:
                wheel.extractall(partial)
        else:
            subprocess.run(["tar", "-xf", archive, "-C", partial, "--no-same-owner"], check=True)
        partial.rename(folder)
    return folder


def unpack(kit: Path, folder: Path) -> list[str]:
    """Returns CMake's flags for the sources. Adds the tools that this machine lacks to PATH."""
    for tool, pattern in TOOLS.items():
        wheel = next(kit.glob(f"{tool}-*.whl"), None)
        if wheel is None or shutil.which(tool):
            continue
        (programs,) = unpack_once(wheel, folder / tool).glob(pattern)
        for program in programs.iterdir():
            program.chmod(0o755)
        os.environ["PATH"] += os.pathsep + str(programs)
    flags = ["-DFETCHCONTENT_FULLY_DISCONNECTED=ON"]
    for name in SOURCES:
        (tree,) = unpack_once(kit / f"{name}.source", folder / name).iterdir()
        flags.append(f"-DFETCHCONTENT_SOURCE_DIR_{name.upper()}={tree}")
    root = unpack_once(kit / "packages.tar.gz", folder / "packages")
    return [
        *flags,
        f"-DFETCHCONTENT_SOURCE_DIR_OPENCL={root / 'usr/include'}",
        f"-DFETCHCONTENT_SOURCE_DIR_PROTOZERO={root / 'usr'}",
        f"-Drapidcheck_DIR={next(root.rglob('rapidcheckConfig.cmake')).parent}",
        f"-DZLIB_INCLUDE_DIR={root / 'usr/include'}",
        f"-DZLIB_LIBRARY={next(root.rglob('libz.so.1.*'))}",
    ]

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def pytest_addoption(parser):
    parser.addoption("--build", default=ROOT / "build" / "dev", help="CMake's build folder")
    parser.addoption("--data", help="a folder of outside data, for the conformance tests")
    parser.addoption("--no-skips", action="store_true", help="fail a test that lacks a tool")


def refuse_skip(report, config):
    if report.skipped and not hasattr(report, "wasxfail") and config.getoption("--no-skips"):
        report.outcome = "failed"
        report.longrepr = f"{report.longrepr[2]}, which --no-skips does not allow"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return refuse_skip((yield), collector.config)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    lacks_data = "data" in item.fixturenames and item.config.getoption("--data") is None
    if lacks_data or item.get_closest_marker("may_skip"):
        return report
    return refuse_skip(report, item.config)


def pytest_configure():
    # A shell starts its background jobs deaf to Ctrl-C, and every child would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The command follows the locale, and the tests read English.
    for name in ("LC_ALL", "LC_MESSAGES", "LANG"):
        if os.environ.get(name, "").startswith("zh"):
            os.environ[name] = "C.UTF-8"


class Sprat:
    """The installed command, run in a test's own folder."""

    def __init__(self, program, folder):
        self.program = program
        self.folder = folder

    def __call__(self, *arguments, status=0, **options):
        options = {"capture_output": True, "text": True, "timeout": 300} | options
        result = subprocess.run([self.program, *map(str, arguments)], cwd=self.folder, **options)
        assert result.returncode == status, result.stderr
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def error(self, *arguments, status=1, **options):
        result = self(*arguments, status=status, **options)
        assert result.stdout == ""
        return result.stderr[result.stderr.index("error: ") :]


@pytest.fixture(scope="session", autouse=True)
def own_cache(request):
    """Compiled kernels and probes stay out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        folder = Path(request.config.getoption("--build")).resolve() / "cache"
        patch.setenv("SPRAT_CACHE_DIR", str(folder))
        yield


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def prefix(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    build = request.config.getoption("--build")
    subprocess.run(["cmake", "--install", build, "--prefix", folder], check=True)
    return folder


@pytest.fixture
def sprat(prefix, tmp_path):
    return Sprat(prefix / "bin" / "sprat", tmp_path)


@pytest.fixture(scope="session")
def hires(tmp_path_factory):
    """The demo's table."""
    path = tmp_path_factory.mktemp("tables") / "hires.csv"
    path.write_bytes(subprocess.check_output([sys.executable, ROOT / "examples" / "make_table.py"]))
    return path


@pytest.fixture(scope="session")
def numbers():
    """70 rows: five numbers, then 0 or 1."""
    return ROOT / "tests" / "data" / "trajectories" / "binary.csv"


@pytest.fixture(scope="session")
def old_model():
    """As much of a model as lets a new one replace it."""
    return bytes(8) + b'{"format":"sprat"}'


@pytest.fixture(scope="session")
def data(request):
    folder = request.config.getoption("--data")
    if folder is None:
        pytest.skip("needs --data")
    return Path(folder).resolve()

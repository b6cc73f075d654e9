"""A search on a real cluster, which these tests start on loopback."""

import contextlib
import http.server
import io
import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
import warnings
from pathlib import Path

import pytest
from ray_cluster import ENVIRONMENT, Cluster

import sprat as package

pytestmark = [
    pytest.mark.filterwarnings("ignore::sprat.SpratWarning"),
    pytest.mark.skipif(sys.platform != "linux", reason="a node's processes are found in /proc"),
]

SEARCH = {"trials": 16, "epochs": 2, "hidden": 32, "knots": 8, "members": 8, "seed": 5}
FLAGS = [f"--{name}={value}" for name, value in SEARCH.items()]


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setenv("SPRAT_PYTHON", sys.executable)
    monkeypatch.setenv("TERM", "xterm")


@pytest.fixture(scope="module")
def pair():
    with Cluster(cores=1) as cluster:
        cluster.add(cores=2)
        yield cluster


def outcome(model):
    """All of a result that does not depend on the clock or the place."""
    board = [trial | {"seconds": 0} for trial in model.report["leaderboard"]]
    return model.__getstate__()["file"], board, model.report["validation_loss"]


@pytest.fixture(scope="module")
def without_ray(hires):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", package.SpratWarning)
        return outcome(package.tune(hires, device="cpu", **SEARCH))


def warned(model):
    return {warning["code"]: warning["message"] for warning in model.report["warnings"]}


def tune_and_meanwhile(act, *arguments, **keywords):
    """Calls `act` once, when the progress bar shows that a trial has finished."""
    acts = [act]

    class Screen(io.StringIO):
        def isatty(self):
            return True

        def write(self, text):
            if "  best " in text and acts:
                acts.pop()()
            elif acts:
                time.sleep(0.1)  # The bar is then due again, so it misses no state of the search.

    with contextlib.redirect_stderr(Screen()):
        return package.tune(*arguments, **keywords)


def with_sprat_replaced(folder, source):
    """The variables under which `import sprat` runs `source`."""
    (folder / "sprat").mkdir(parents=True)
    (folder / "sprat" / "__init__.py").write_text(source)
    return {"PYTHONPATH": str(folder)}


def chunks_received(node):
    """By Ray's own count. An object of under 5 MiB travels between nodes as one chunk."""
    reports = []
    limit = time.monotonic() + 60
    while len(reports) < 3:  # The last was begun after this call was.
        assert time.monotonic() < limit
        report = node.logs("debug_state.txt")
        if "num chunks received total" in report and report not in reports:
            reports.append(report)
        time.sleep(0.05)
    return int(re.search(r"num chunks received total: (\d+)", reports[-1])[1])


def test_the_result_is_the_same_and_the_table_travels_once(pair, hires, without_ray):
    head, other = pair.nodes
    before = chunks_received(head), chunks_received(other)
    model = package.tune(hires, ray_address=pair.address, **SEARCH)
    assert outcome(model) == without_ray
    assert (model.report["device"], model.report["threads"], warned(model)) == ("ray", 3, {})
    assert any("3 cores on 2 nodes" in note for note in model.report["notes"])
    assert chunks_received(other) - before[1] == 1
    assert chunks_received(head) - before[0] > 1  # The other's results, of many batches.


def test_the_command_gives_the_same_too(pair, sprat, hires, without_ray):
    (sprat.folder / "ray.py").write_text("raise SystemExit('a file of the user')")
    report = sprat.json("tune", hires, *FLAGS, "--ray", pair.address, "--threads", 1)
    assert report["device"] == "ray"
    assert report["threads"] <= 2  # One on each node.
    assert (sprat.folder / "model.sprat").read_bytes() == without_ray[0]


def test_the_nodes_open_the_device(pair, sprat, numbers):
    message = sprat.error("tune", numbers, "--ray", pair.address, "--device", "cuda:99")
    assert re.search(r"no node can take part; node \S+ \(\w+\): --device cuda:99: ", message)


def test_a_time_limit_shortens_the_batches(pair, hires):
    model = package.tune(
        hires, ray_address=pair.address, time_limit=6, trials=3, hidden=8, epochs=10**7
    )
    assert model.report["validation_loss"] < 2 * model.report["constant_loss"]


def test_ctrl_c_keeps_the_best_and_ends_the_workers(pair, sprat, hires):
    ours, theirs = os.openpty()
    command = [
        sprat.program,
        "tune",
        hires,
        "--epochs=1",
        "--hidden=8",
        "--time-limit=1h",
        "--json",
    ]
    options = {"stdout": subprocess.PIPE, "stderr": theirs, "start_new_session": True}
    with subprocess.Popen(
        [*command, "--ray", pair.address], cwd=sprat.folder, **options
    ) as process:
        os.close(theirs)
        shown = b""
        try:
            while b"  best " not in shown:
                shown += os.read(ours, 4096)
            os.killpg(process.pid, signal.SIGINT)  # As a terminal does.
            report = json.loads(process.communicate(timeout=60)[0])
        finally:
            process.kill()
            os.close(ours)
    assert (process.returncode, report["interrupted"], report["warnings"]) == (130, True, [])
    assert sprat.json("inspect", "model.sprat")["members"] == report["members"]
    # The workers held every core, so this would find none if they had stayed.
    assert (
        package.tune(hires, ray_address=pair.address, trials=1, epochs=1, members=1).report[
            "threads"
        ]
        > 0
    )


def test_a_script_s_own_connection_gives_the_address_and_the_environment(pair, numbers, tmp_path):
    variables = with_sprat_replaced(tmp_path, "raise ImportError('not installed')")
    code = (
        f"import ray, sprat; ray.init({pair.address!r}, runtime_env={{'env_vars': {variables!r}}});"
        f"sprat.tune({str(numbers)!r}, ray_address='auto')"
    )
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=200
    )
    assert re.search(
        r"sprat.Error: \S+ no node can take part; node 127.0.0.1 \(\w+\): it cannot import sprat "
        r"\(not installed\)\. Install sprat \S+ there\.",
        result.stderr,
    )


def test_a_node_that_is_killed_changes_nothing(hires, without_ray):
    with Cluster(cores=1) as cluster:
        doomed = cluster.add(cores=2)
        model = tune_and_meanwhile(doomed.kill, hires, ray_address=cluster.address, **SEARCH)
    assert outcome(model) == without_ray
    assert list(warned(model)) == ["node_lost"]
    assert doomed.id[:8] in warned(model)["node_lost"]


def test_another_version_is_passed_over_and_a_lost_cluster_is_survived(
    hires, without_ray, tmp_path
):
    with Cluster(cores=1) as cluster:
        cluster.add(cores=1, **with_sprat_replaced(tmp_path, "__version__ = '0.0.7'"))
        head = cluster.nodes[0]
        model = tune_and_meanwhile(head.kill, hires, ray_address=cluster.address, **SEARCH)
    assert outcome(model) == without_ray
    assert "it has sprat 0.0.7." in warned(model)["node_unusable"]
    assert "trials are run on this machine" in warned(model)["cluster_unavailable"]


@pytest.fixture(scope="module")
def partly_busy():
    """The two addresses of a node with three cores, one of which another job holds."""
    with Cluster(cores=3) as cluster:
        code = (
            f"import ray, sys, time; ray.init({cluster.address!r}, log_to_driver=False)\n"
            "ray.get((group := ray.util.placement_group([{'CPU': 1}])).ready())\n"
            "while ray.available_resources()['CPU'] > 2: time.sleep(0.1)\n"
            "print(flush=True); sys.stdin.read()"
        )
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(
            [sys.executable, "-c", code], env=os.environ | ENVIRONMENT, **pipes
        ) as job:
            assert job.stdout.readline()
            yield {"direct": cluster.address, "client": cluster.client_address()}


def test_through_a_client_a_worker_takes_the_free_cores(partly_busy, hires, without_ray):
    model = package.tune(hires, ray_address=partly_busy["client"], **SEARCH)
    assert outcome(model) == without_ray
    assert (model.report["device"], model.report["threads"], warned(model)) == ("ray", 2, {})


@pytest.mark.parametrize("way", ["direct", "client"])
@pytest.mark.parametrize("fault", ["wrong", "missing", "switched off"])
def test_a_token_that_will_not_do_is_named(partly_busy, way, fault, sprat, numbers, monkeypatch):
    monkeypatch.setenv("HOME", str(sprat.folder))  # Ray would look for a token there.
    monkeypatch.delenv("RAY_AUTH_TOKEN")
    if fault == "wrong":
        monkeypatch.setenv("RAY_AUTH_TOKEN", "0" * 64)
    if fault == "switched off":
        monkeypatch.setenv("RAY_AUTH_MODE", "disabled")
    message = sprat.error("tune", numbers, "--ray", partly_busy[way])
    assert re.search("token is missing or incorrect|missing authentication token|no token", message)
    assert "ray get-auth-token" in message
    assert "0" * 64 not in message


def test_an_address_where_nothing_answers(sprat, numbers):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        message = sprat.error("tune", numbers, "--ray", address)
        with pytest.raises(package.Error, match="nothing answers there"):
            package.tune(numbers, ray_address=f"ray://{address}")
    assert message.startswith(f"error: {address}: nothing answers there (Connection refused).\n")
    assert "this is not an address" in sprat.error("tune", numbers, "--ray", "head")
    assert list(sprat.folder.iterdir()) == []


def test_an_address_where_something_else_answers(sprat, numbers):
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        message = sprat.error("tune", numbers, "--ray", f"127.0.0.1:{server.server_port}")
    assert "what answers there is not a Ray cluster" in message


def test_the_wheel_s_command_finds_its_own_python(numbers, tmp_path, monkeypatch):
    program = Path(sys.executable).with_name("sprat")
    if not program.exists():
        pytest.skip("needs the installed wheel")
    monkeypatch.delenv("SPRAT_PYTHON")
    monkeypatch.setenv("PATH", str(tmp_path))
    command = [program, "tune", numbers, "--ray", "head"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert "this is not an address" in result.stderr  # It is the driver that says so.


@pytest.mark.parametrize(
    ("start", "fault"),
    [
        ("sys.modules['sprat'] = None", "No module named 'sprat._ray'"),
        ("sys.modules['ray'] = None", "it has no ray."),
        ("sys.argv[1] = '0.0.7'", f"it has sprat {package.__version__}."),
    ],
)
def test_the_command_says_why_a_python_will_not_do(start, fault, sprat, numbers, monkeypatch):
    python = sprat.folder / "python"
    python.write_text(
        '#!/bin/sh\necho Welcome; code=$2; shift 2\nexec "$REAL" -c "$START;$code" "$@"'
    )
    python.chmod(0o755)
    monkeypatch.setenv("REAL", sys.executable)
    monkeypatch.setenv("START", f"import sys; {start}")
    monkeypatch.setenv("SPRAT_PYTHON", str(python))
    message = sprat.error("tune", numbers, "--ray", "head")
    assert f"These will not do:\n    {python}: " in message
    assert fault in message

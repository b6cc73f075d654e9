"""Two processes, which meet on loopback."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("accelerate")
pytest.importorskip("lightning")

FOLDER = Path(__file__).parent


def test_accelerate_and_fabric_shard_it_as_they_do_torchs(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
    paths = [str(FOLDER.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    shared = os.environ | {
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(port),
        "GLOO_SOCKET_IFNAME": "lo",
        "WORLD_SIZE": "2",
        "LOCAL_WORLD_SIZE": "2",
        "PYTHONPATH": os.pathsep.join(paths),
    }
    logs = [tmp_path / f"{rank}.log" for rank in range(2)]
    ranks = []
    try:
        for rank, log in enumerate(logs):
            with log.open("w") as file:
                variables = shared | {"RANK": str(rank), "LOCAL_RANK": str(rank)}
                command = [sys.executable, FOLDER / "ranks.py"]
                ranks.append(subprocess.Popen(command, env=variables, stdout=file, stderr=file))
        statuses = [process.wait(timeout=300) for process in ranks]
    finally:
        for process in ranks:
            process.kill()
    output = "".join(log.read_text() for log in logs)
    assert statuses == [0, 0], output
    assert output.count("checked 2") == 2

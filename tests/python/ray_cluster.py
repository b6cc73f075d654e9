"""A Ray cluster on loopback that contacts nothing else. Run as a script, this is one of its nodes.

`ray start` will not do. Whatever its flags, it starts an API server that asks the clouds' metadata
services where it is, and reports even that usage statistics are off.
"""

import contextlib
import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

ENVIRONMENT = {
    # Ray then takes 127.0.0.1 for its address, rather than open a socket to a public name server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(),
}


def _with_descendants(process):
    """Ray's workers leave their node's process group."""
    parents = {}
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            parents[int(path.name)] = int((path / "stat").read_bytes().rsplit(b")")[-1].split()[1])
    family = [process]
    for member in family:
        family.extend(child for child, parent in parents.items() if parent == member)
    return family


class Node:
    def __init__(self, options, variables):
        self._options = options
        self._process = subprocess.Popen(
            [sys.executable, __file__, json.dumps(options)],
            env=os.environ | ENVIRONMENT | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.address, self.id = self._process.stdout.readline().split()

    def logs(self, pattern):
        folder = Path(self._options["temp_dir"])
        return "".join(path.read_text() for path in folder.glob(f"session_2*/logs/{pattern}"))

    def kill(self):
        """All its processes at once, as when a machine fails."""
        if self._process.returncode is not None:
            return
        with self._process:
            for process in _with_descendants(self._process.pid):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)


class Cluster:
    """It starts with a head node that has `cores`."""

    def __init__(self, cores):
        # A socket's path must be short, and pytest's are not.
        self._folder = tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True)
        self.nodes = []
        self.address = None
        self.address = self.add(cores).address

    def add(self, cores, **variables):
        folder = Path(self._folder.name) / str(len(self.nodes))
        options = {"num_cpus": cores, "gcs_address": self.address, "temp_dir": str(folder)}
        self.nodes.append(Node(options, variables))
        return self.nodes[-1]

    def client_address(self):
        """Starts a server for `ray://`."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.nodes.append(Node({"client_port": port, "gcs_address": self.address}, {}))
        return self.nodes[-1].address

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for node in reversed(self.nodes):
            node.kill()
        self._folder.cleanup()


def serve_clients(client_port, gcs_address):
    import ray
    from ray.util.client.server import server

    ray.init(gcs_address, log_to_driver=False)
    # A client that leaves shuts its server's driver down, so the next must connect it again.
    handle = server.serve(
        "127.0.0.1", client_port, lambda *_, **__: ray.init(gcs_address, ignore_reinit_error=True)
    )
    print(f"ray://127.0.0.1:{client_port}", "-", flush=True)
    sys.stdin.read()
    handle.stop(0)


def serve(options):
    from ray._private import node, parameter, ray_constants

    assert not ray_constants.ENABLE_RAY_CLUSTER
    assert callable(node.Node.start_api_server)
    node.Node.start_api_server = lambda *_, **__: None

    head = options["gcs_address"] is None
    if head:
        options["_system_config"] = {
            "debug_dump_period_milliseconds": 250,
            "health_check_initial_delay_ms": 0,
            "health_check_period_ms": 500,
            "memory_monitor_refresh_ms": 0,
        }
    settings = parameter.RayParams(
        node_ip_address="127.0.0.1",
        num_gpus=0,
        resources={"TPU": 0},  # On finding one, Ray would ask Google's metadata service about it.
        object_store_memory=100 << 20,
        include_dashboard=False,
        include_log_monitor=False,
        no_monitor=True,
        min_worker_port=0,
        max_worker_port=0,
        node_manager_port=0,
        dashboard_agent_listen_port=0,
        **options,
    )
    own = node.Node(settings, head=head, spawn_reaper=False)
    print(own.gcs_address, own.node_id, flush=True)
    sys.stdin.read()  # Until the tests end, in whatever way.


if __name__ == "__main__":
    given = json.loads(sys.argv[1])
    if "client_port" in given:
        serve_clients(**given)
    else:
        serve(given)

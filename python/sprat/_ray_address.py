"""Finding the Ray cluster that an address means."""

import contextlib
import json
import os
import socket
import sys

from sprat._errors import Error

_ANSWER_SECONDS = 5.0
_HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])


def driver_for(address: str) -> tuple[str, list[bytes]]:
    """The address to use, and the command that starts a driver with this process's modules."""
    environment = None
    ray = sys.modules.get("ray")
    if ray is not None and ray.is_initialized() and not ray.util.client.ray.is_connected():
        context = ray.get_runtime_context()
        if address in ("auto", context.gcs_address):
            address, environment = context.gcs_address, dict(context.runtime_env)
    path = [os.path.abspath(entry) for entry in sys.path]  # noqa: PTH100
    code = (
        f"import sys; sys.path[:] = {path!a}; from sprat._ray import main; "
        f"main({json.dumps(environment)!a})"
    )
    return address, [os.fsencode(sys.executable), b"-c", code.encode()]


def check_reachable(address: str) -> None:
    """Fails unless a gRPC server is there. Ray itself would go on trying for many minutes."""
    place = address.removeprefix("ray://")
    if address == "auto" or "://" in place:
        return
    host, _, port = place.rpartition(":")
    if not host or not port.isdecimal() or not 0 < int(port) < 65536:
        raise Error(
            "this is not an address.",
            "Give HOST:PORT as `ray start` prints it, ray://HOST:PORT, or auto.",
        )
    try:
        line = socket.create_connection((host.strip("[]"), int(port)), _ANSWER_SECONDS)
    except (OSError, UnicodeError) as error:
        raise Error(
            f"nothing answers there ({getattr(error, 'strerror', None) or error}).",
            "Start a cluster with `ray start --head`, which prints its address.",
        ) from None
    with line, contextlib.suppress(OSError):
        if os.environ.get("RAY_USE_TLS", "0").lower() in ("1", "true"):
            return
        line.settimeout(2 * _ANSWER_SECONDS)
        line.sendall(_HTTP2_GREETING)
        if line.makefile("rb").read(4)[3:] == b"\x04":  # Its first frame is SETTINGS.
            return
    raise Error(
        "what answers there is not a Ray cluster.",
        "Give the port that `ray start` prints, by default 6379, and not the dashboard's.",
    )

"""The driver of a Ray cluster, in a process of its own.

The engine decides what runs where (src/tune/remote), and this passes its bytes on. A message is
the line `sprat VERB SUBJECT SIZE`, then a body of that size.

    From the engine       Body
    piece                 The next part of the table.
    table                 None: the table is complete.
    batch REQUEST         `WORKER THREADS SECONDS`, a line feed, and the batch.
    abandon REQUEST       None: that request and all earlier ones are of no more use.

    To the engine
    reached               None: something answers at the address.
    hired WORKER          Its cores and its node's name.
    counted               None: each node that has a free core now has a worker.
    ready WORKER          Its device. It has the table.
    result REQUEST        The batch's result.
    lost WORKER           A message, a line feed and a hint.
    failed                The same, for the whole cluster.
"""

from __future__ import annotations

import importlib.util
import json
import os
import queue
import sys
import threading
import time
from typing import TYPE_CHECKING, Any, BinaryIO

from sprat import _core
from sprat._errors import Error
from sprat._ray_address import check_reachable

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

_JOIN_SECONDS = 30.0


def _worker_class() -> type:
    """A local class is sent whole, so that a node without sprat can still say so."""

    class Worker:
        def open(self, version: str, device: str) -> tuple[str, str]:
            """What it trains on, or else what is wrong."""
            try:
                import sprat
            except ImportError as error:
                return "", f"it cannot import sprat ({error}).\nInstall sprat {version} there."
            if sprat.__version__ != version:
                return "", f"it has sprat {sprat.__version__}.\nInstall sprat {version} there."
            sprat._devices.show_engine_the_wheels()
            try:
                self.engine = sprat._core.Worker(device)
            except sprat.Error as error:
                return "", "\n".join(error._with_flags)
            return self.engine.device, ""

        def load(self, table: Any) -> None:
            self.engine.load(table)

        def run(self, request: int, batch: bytes, threads: int, seconds: float) -> bytes:
            return self.engine.run(request, batch, threads, seconds)

        def abandon(self, request: int) -> None:
            self.engine.abandon(request)

    return Worker


def _free_resources_reader(through_client: bool) -> Callable[[], dict[str, Any] | None]:
    """What gives the free resources of each node, by its id, or None if Ray will not say."""
    import ray

    def read() -> dict[str, Any] | None:
        import ray._private.state

        reader = getattr(ray._private.state, "available_resources_per_node", None)
        return None if reader is None else dict(reader())

    if not through_client:
        return read
    # A client is told only the cluster's sum, so it has a node ask.
    task = ray.remote(num_cpus=0)(read)
    return lambda: ray.get(task.remote())


def _explain(error: BaseException) -> str:
    """A message, a line feed and a hint."""
    cause = getattr(error, "cause", None) or error  # What a task raised, without its traceback.
    if isinstance(cause, Error):
        return "\n".join(cause._with_flags)
    lines = str(cause).strip().splitlines() or [""]
    return f"{type(cause).__name__}: {' '.join(lines)[:1000].rstrip('. ')}.\n"


class _Driver:
    def __init__(self, output: BinaryIO, version: str, device: str, threads: int) -> None:
        self._output = output
        self._version = version
        self._device = device
        self._threads = threads or sys.maxsize
        self._outbox: queue.SimpleQueue[tuple[str, int, bytes]] = queue.SimpleQueue()
        self._workers: dict[int, Any] = {}
        self._table: Any = None  # Its bytes, then its place in Ray's object store.
        self._table_complete = threading.Event()
        self._table_stored = threading.Event()

    def send(self, verb: str, subject: int = 0, body: str | bytes = b"") -> None:
        encoded = body.encode(errors="backslashreplace") if isinstance(body, str) else body
        self._outbox.put((verb, subject, encoded))

    def start(self, work: Callable[..., None], *arguments: Any) -> None:
        def run() -> None:
            try:
                work(*arguments)
            except Exception as error:
                self.send("failed", 0, _explain(error))

        threading.Thread(target=run, daemon=True).start()

    def write_messages(self) -> None:
        """One thread writes, so that none of Ray's ever waits for the engine."""
        while True:
            verb, subject, body = self._outbox.get()
            self._output.write(f"sprat {verb} {subject} {len(body)}\n".encode())
            self._output.write(body)
            self._output.flush()

    def read_messages(self, source: BinaryIO) -> None:
        table = bytearray()
        for line in source:
            _, verb, subject, size = line.decode().split()
            body = source.read(int(size))
            if verb == "piece":
                table += body
            elif verb == "table":
                self._table, table = table, bytearray()
                self._table_complete.set()
            elif verb == "batch":
                self._send_batch(int(subject), body)
            elif verb == "abandon":
                for worker in list(self._workers.values()):
                    worker.abandon.remote(int(subject))

    def join(self, address: str, environment: dict[str, Any] | None) -> None:
        check_reachable(address)
        self.send("reached")
        # Otherwise Ray opens a socket to a public name server, to see which address it has. A
        # driver takes its node's address either way.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        import numpy as np
        import ray

        timeout_message = (
            f"Ray has not joined the cluster in {_JOIN_SECONDS:.0f} s.\n"
            "Run this on one of the cluster's machines, or give ray://HOST:10001."
        )
        alarm = threading.Timer(_JOIN_SECONDS, self.send, ("failed", 0, timeout_message))
        alarm.start()
        try:
            ray.init(address, runtime_env=environment, log_to_driver=False, logging_level="error")
        finally:
            alarm.cancel()
        self.start(self._start_workers, address.startswith("ray://"))
        self._table_complete.wait()
        # A node reads an array straight from its object store, and fetches it only once.
        self._table = ray.put(np.frombuffer(self._table, np.uint8))
        self._table_stored.set()

    def _places(self, free: dict[str, Any] | None) -> Iterator[tuple[dict[str, Any], int, int]]:
        """A node, cores and GPUs for each worker that the cluster can take."""
        import ray

        for node in ray.nodes():
            resources = node["Resources"] if free is None else free.get(node["NodeID"], {})
            cores = min(int(resources.get("CPU", 0)), self._threads) if node["Alive"] else 0
            if self._device == "cpu":
                yield from [(node, cores, 0)] * min(cores, 1)
            elif "GPU" in node["Resources"]:
                yield from [(node, 1, 1)] * min(cores, int(resources.get("GPU", 0)))
            else:  # Ray does not count every device that OpenCL offers.
                yield from [(node, 1, 0)] * min(cores, 1)

    def _start_workers(self, through_client: bool) -> None:
        """Goes on for as long as the search, since nodes may join or become free."""
        import ray
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        actor = ray.remote(_worker_class())
        seen: set[str] = set()
        read_free = _free_resources_reader(through_client)
        while True:
            fresh = [each for each in self._places(read_free()) if each[0]["NodeID"] not in seen]
            for node, cores, gpus in fresh:
                seen.add(node["NodeID"])
                number = len(self._workers) + 1
                self._workers[number] = actor.options(
                    num_cpus=cores,
                    num_gpus=gpus,
                    max_concurrency=cores + 1,  # One more, to hear `abandon`.
                    scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False),
                ).remote()
                name = f"{node['NodeManagerAddress']} ({node['NodeID'][:8]})"
                self.send("hired", number, f"{cores} {name}")
                self.start(self._prepare, number)
            if fresh:
                self.send("counted")
            time.sleep(1)

    def _prepare(self, number: int) -> None:
        import ray

        worker = self._workers[number]
        try:
            device, fault = ray.get(worker.open.remote(self._version, self._device))
            if not fault:
                self._table_stored.wait()
                ray.get(worker.load.remote(self._table))
        except ray.exceptions.RayError as error:
            fault = _explain(error)
        if fault:
            self._drop_worker(number, fault)
        else:
            self.send("ready", number, device)

    def _drop_worker(self, number: int, fault: str) -> None:
        import ray

        self.send("lost", number, fault)
        ray.kill(self._workers[number])

    def _send_batch(self, request: int, body: bytes) -> None:
        import ray

        line, _, batch = body.partition(b"\n")
        number, threads, seconds = line.split()

        def report(future: Any) -> None:
            try:
                self.send("result", request, future.result())
            except ray.exceptions.RayActorError:
                self.start(self._drop_worker, int(number), "the node or its worker has died.\n")
            except Exception as error:
                self.start(self._drop_worker, int(number), _explain(error))

        result = self._workers[int(number)].run.remote(request, batch, int(threads), float(seconds))
        result.future().add_done_callback(report)


def main(environment: str = "null") -> None:
    """`environment` is Ray's `runtime_env`, as JSON. The engine gives the rest as arguments."""
    version, address, device, threads = sys.argv[1:5]
    if version != _core.version():
        sys.exit(f"it has sprat {_core.version()}.")
    if importlib.util.find_spec("ray") is None:
        sys.exit("it has no ray.")
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address

    # Whatever else is printed must not get among the messages.
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    driver = _Driver(output, version, device, int(threads))
    driver.start(driver.write_messages)
    driver.start(driver.join, address, json.loads(environment))
    driver.read_messages(sys.stdin.buffer)
    os._exit(0)  # Ray ends the workers of a driver that has gone, and this needs no cluster.

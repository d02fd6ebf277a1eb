"""What the benchmarks share: processes, a light HTTP client, and the report."""

import http.client
import itertools
import json
import math
import os
import selectors
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
MODERN = "2026-07-28"
LEGACY = "2025-11-25"
MIB = 1 << 20
PATIENCE_SECONDS = 120

Command = Sequence[str | Path]
Headers = Mapping[str, str]
request_ids = itertools.count(1)


def progress(text: str) -> None:
    print(f"{text}...", file=sys.stderr)


# Processes


def bare_environment(folder: Path) -> dict[str, str]:
    """Keeps the caller's settings and data out of reach. Under CI, qmd refuses to run a model."""
    return {"PATH": os.environ["PATH"], "HOME": str(folder), "CI": "true", "DO_NOT_TRACK": "1"}


def run(command: Command, folder: Path) -> bytes:
    done = subprocess.run(command, cwd=folder, env=bare_environment(folder), capture_output=True)
    if done.returncode:
        raise RuntimeError(f"{command} failed: {(done.stdout + done.stderr).decode()[-2000:]}")
    return done.stdout


def process_tree(root: int) -> list[int]:
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            parents[int(stat.parent.name)] = int(stat.read_bytes().rpartition(b")")[2].split()[1])
    tree = [root]
    for member in tree:
        tree.extend(child for child, parent in parents.items() if parent == member)
    return tree


def cpu_seconds(pids: Iterable[int]) -> float:
    # The clock that clock_getcpuclockid names. Unlike schedstat, it keeps the time of threads that have ended.
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in pids)


def resident_mib(pids: Iterable[int]) -> float:
    pages = sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in pids)
    return pages * os.sysconf("SC_PAGE_SIZE") / MIB


@contextmanager
def started(command: Command, folder: Path, piped: bool = False) -> Iterator[subprocess.Popen[bytes]]:
    with tempfile.TemporaryFile() as log:
        stdout = subprocess.PIPE if piped else log
        environment = bare_environment(folder)
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.PIPE, stdout=stdout, stderr=log
        )
        try:
            yield process
        except Exception as error:
            log.seek(0)
            if said := log.read()[-1000:].decode(errors="replace"):
                error.add_note(f"{command[0]} said: {said}")
            raise
        finally:
            stop(process)


def stop(process: subprocess.Popen[bytes]) -> None:
    # Once it has been waited for, its id may be another's.
    if process.poll() is None:
        for pid in process_tree(process.pid):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


# Requests and replies


@dataclass(frozen=True)
class Request:
    wire: bytes
    expected: bytes
    """What the reply must hold, since an empty answer is as cheap as a refusal."""


def message(method: str, params: Mapping[str, Any]) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": next(request_ids), "method": method, "params": params}


def successful(body: bytes, expected: bytes = b"") -> Any:
    reply = json.loads(body)
    result = reply.get("result", reply)
    if "error" in reply or result.get("isError") or expected not in body:
        raise RuntimeError(f"not a success: {body[:1000]!r}")
    return result


def is_whole(reply: bytes) -> bool:
    body = reply.find(b"\r\n\r\n") + 4
    if body < 4:
        return False
    _, has_length, rest = reply[:body].lower().partition(b"\r\ncontent-length:")
    return len(reply) >= body + int(rest[: rest.index(b"\r")]) if has_length else reply.endswith(b"\r\n0\r\n\r\n")


def body_of(reply: bytes) -> bytes:
    head, _, body = reply.partition(b"\r\n\r\n")
    if not head.startswith(b"HTTP/1.1 200"):
        raise RuntimeError(f"not a success: {reply[:1000]!r}")
    if b"\r\ncontent-length:" in head.lower():
        return body
    chunks = []
    while body:
        size, _, rest = body.partition(b"\r\n")
        chunks.append(rest[: int(size, 16)])
        body = rest[int(size, 16) + 2 :]
    return b"".join(chunks)


@dataclass
class Sample:
    latencies: list[float] = field(default_factory=list)
    cpu_seconds: float = 0
    wall_seconds: float = 0
    resident_mib: float = 0

    def add(self, later: "Sample") -> None:
        self.latencies += later.latencies
        self.cpu_seconds += later.cpu_seconds
        self.wall_seconds += later.wall_seconds
        self.resident_mib = later.resident_mib

    def percentile_ms(self, percent: int) -> float:
        return 1000 * sorted(self.latencies)[math.ceil(len(self.latencies) * percent / 100) - 1]

    @property
    def p50_ms(self) -> float:
        return self.percentile_ms(50)

    @property
    def cpu_ms(self) -> float:
        return 1000 * self.cpu_seconds / len(self.latencies)


def alternate(sides: Mapping[str, Callable[[], Sample]], rounds: int) -> dict[str, Sample]:
    """After a round to warm up, the sides take turns, forwards and then backwards, so that drift cancels."""
    totals = {name: Sample() for name in sides}
    for measure in sides.values():
        measure()
    for number in range(rounds):
        for name in list(sides)[:: -1 if number % 2 else 1]:
            totals[name].add(sides[name]())
    return totals


@dataclass(frozen=True)
class Server:
    pid: int
    port: int

    def post(self, path: str, body: object, headers: Headers, expected: bytes = b"") -> Request:
        content = json.dumps(body).encode()
        fixed = {"host": f"{HOST}:{self.port}", "content-type": "application/json", "content-length": len(content)}
        lines = "".join(f"{name}: {value}\r\n" for name, value in {**fixed, **headers}.items())
        return Request(f"POST {path} HTTP/1.1\r\n{lines}\r\n".encode() + content, expected)

    def legacy(self, method: str, params: Mapping[str, Any], headers: Headers, expected: bytes = b"") -> Request:
        common = {"accept": "application/json, text/event-stream", "mcp-protocol-version": LEGACY}
        return self.post("/mcp", message(method, params), {**common, **headers}, expected)

    def tool(self, name: str, arguments: Mapping[str, Any], headers: Headers, expected: bytes = b"") -> Request:
        meta = {"io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {}}
        mirrors = {"mcp-protocol-version": MODERN, "mcp-method": "tools/call", "mcp-name": name}
        params = {"name": name, "arguments": arguments, "_meta": meta}
        return self.legacy("tools/call", params, {**mirrors, **headers}, expected)

    def searches(self, queries: Iterable[str], key: Headers) -> list[Request]:
        return [self.tool("search_pages", {"query": query, "limit": 5}, key, b'"snippet"') for query in queries]

    def prepare(self, method: str, path: str, body: object, headers: Headers) -> tuple[http.client.HTTPMessage, bytes]:
        """One untimed request, for setting a peer up."""
        with closing(http.client.HTTPConnection(HOST, self.port, timeout=PATIENCE_SECONDS)) as connection:
            content = None if body is None else json.dumps(body)
            connection.request(method, path, content, {"content-type": "application/json", **headers})
            reply = connection.getresponse()
            if reply.status >= 300:
                raise RuntimeError(f"{path} gave {reply.status}: {reply.read()[:1000]!r}")
            return reply.headers, reply.read()

    def results(self, requests: Sequence[Request]) -> list[Any]:
        return self._exchange(requests, 1, True)[1]

    def measure(self, requests: Sequence[Request], connections: int = 1) -> Sample:
        return self._exchange(requests, connections, False)[0]

    def _exchange(self, requests: Sequence[Request], connections: int, keep: bool) -> tuple[Sample, list[Any]]:
        pids = process_tree(self.pid)
        # The connections are new each time because peers close idle ones while the other sides have their turns.
        sockets = [socket.create_connection((HOST, self.port)) for _ in range(min(connections, len(requests)))]
        try:
            cpu, wall = cpu_seconds(pids), time.perf_counter()
            latencies, replies = keep_busy(sockets, [request.wire for request in requests])
            wall, cpu = time.perf_counter() - wall, cpu_seconds(pids) - cpu
        finally:
            for connection in sockets:
                connection.close()
        checked = (successful(body_of(got), sent.expected) for sent, got in zip(requests, replies, strict=True))
        return Sample(latencies, cpu, wall, resident_mib(pids)), [result for result in checked if keep]


def keep_busy(sockets: Sequence[socket.socket], requests: Sequence[bytes]) -> tuple[list[float], list[bytes]]:
    """Each connection sends the next request as soon as its reply is whole. Nothing is decoded here."""
    latencies, replies = [0.0] * len(requests), [b""] * len(requests)
    unsent, buffer = iter(range(len(requests))), memoryview(bytearray(MIB))
    waiting: dict[socket.socket, tuple[int, float]] = {}

    def send_next(connection: socket.socket) -> None:
        if (number := next(unsent, None)) is not None:
            waiting[connection] = number, time.perf_counter()
            connection.sendall(requests[number])

    with selectors.DefaultSelector() as selector:
        for connection in sockets:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            # Python's own timeout would poll before every call.
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", PATIENCE_SECONDS, 0))
            selector.register(connection, selectors.EVENT_READ, connection)
            send_next(connection)
        while waiting:
            ready = sockets if len(sockets) == 1 else [key.data for key, _ in selector.select(PATIENCE_SECONDS)]
            if not ready:
                raise TimeoutError("the server does not reply")
            for connection in ready:
                size, now = connection.recv_into(buffer), time.perf_counter()
                if not size:
                    raise ConnectionError("the server closed a connection")
                number, sent = waiting[connection]
                replies[number] += buffer[:size]
                if is_whole(replies[number]):
                    latencies[number] = now - sent
                    del waiting[connection]
                    send_next(connection)
    return latencies, replies


# Servers


@contextmanager
def peer(command: Callable[[int], Command], folder: Path) -> Iterator[Server]:
    """Starts the command for a free port, and waits until it listens."""
    with socket.create_server((HOST, 0)) as reserved:
        port = reserved.getsockname()[1]
    with started(command(port), folder) as process:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            with suppress(ConnectionRefusedError), socket.create_connection((HOST, port)):
                break
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command(port)} did not start")
            time.sleep(0.1)
        yield Server(process.pid, port)


class Scopewell:
    """An installation in a new folder."""

    def __init__(self, binary: Path, parent: Path, config: str = "") -> None:
        self.folder = Path(tempfile.mkdtemp(dir=parent))
        self.command: Command = [binary, "--json", "--data", self.folder / "data", "--config", "config.toml"]
        self.configure(config)

    def configure(self, config: str) -> None:
        (self.folder / "config.toml").write_text(config)

    def run(self, *arguments: str | Path) -> Any:
        return json.loads(run([*self.command, *arguments], self.folder))

    def publish(self, tree: Path, *flags: str) -> None:
        published, pages = self.run("publish", tree, "--project", "docs", *flags)["pages"], len(pages_in(tree))
        if published != pages:
            raise RuntimeError(f"{published} of {pages} pages were published")

    def key(self, *flags: str) -> Headers:
        return {"authorization": "Bearer " + self.run("key", "create", "--user", "bench", *flags)["secret"]}

    @contextmanager
    def listening(self, subcommand: str = "serve", *arguments: str | Path) -> Iterator[Server]:
        command = [*self.command, subcommand, "--listen", f"{HOST}:0", "--rate-limit", "off", *arguments]
        with started(command, self.folder, piped=True) as process:
            announcement = b""
            for line in process.stdout or ():
                announcement += line
                with suppress(json.JSONDecodeError):
                    json.loads(announcement)
                    break
            if b'"listen"' not in announcement:
                raise RuntimeError(f"{subcommand} did not start: {announcement!r}")
            yield Server(process.pid, int(json.loads(announcement)["listen"].rpartition(":")[2]))


def pages_in(tree: Path) -> list[Path]:
    return sorted(tree.rglob("*.md"))


def queries_in(dataset: Path) -> list[str]:
    return [json.loads(line)["query"] for line in (dataset / "queries.jsonl").read_text().splitlines()]


# The report


def shown(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


class Report:
    def __init__(self) -> None:
        self.samples = ["| Requests | Connections | Count | Server CPU, ms | p50, ms | p99, ms | A second |"]
        self.figures = ["| Figure | Value |"]
        self.ratios = ["| Ratio | Value |"]

    def sample(self, name: str, connections: int, sample: Sample) -> None:
        count = len(sample.latencies)
        numbers = connections, count, sample.cpu_ms, sample.p50_ms, sample.percentile_ms(99)
        self.samples.append(f"| {name} | {' | '.join(map(shown, (*numbers, count / sample.wall_seconds)))} |")

    def figure(self, name: str, value: float, unit: str = "") -> None:
        self.figures.append(f"| {name} | {f'{shown(value)} {unit}'.strip()} |")

    def ratio(self, name: str, value: float) -> None:
        self.ratios.append(f"| {name} | {shown(value)} |")

    def show(self) -> None:
        for head, *rows in (self.samples, self.figures, self.ratios):
            if rows:
                print(head, "|---" * (head.count("|") - 1) + "|", *rows, "", sep="\n")

"""Measures the median latency that Scopewell and mcp-proxy each add to a call of a stdio server's tool, and
the memory that Scopewell takes to pass on a large result."""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from measuring import (
    HOST,
    LEGACY,
    MIB,
    Report,
    Sample,
    Scopewell,
    alternate,
    cpu_seconds,
    message,
    peer,
    resident_mib,
    started,
    successful,
)

ROUNDS = 20
CALLS = 200
SETTLING_SECONDS = 12
UPSTREAM = [sys.executable, str(Path(__file__).resolve().with_name("echo_server.py"))]
ROWS_SERVER = [sys.executable, str(Path(__file__).resolve().with_name("rows_server.py"))]
RESULT_BYTES = 12 * MIB
ROW = b'{"a":1},'
TEXT = "there and back"
CALL = {"name": "echo", "arguments": {"text": TEXT}}
INITIALIZE = {"protocolVersion": LEGACY, "capabilities": {}, "clientInfo": {"name": "bench", "version": "1.0.0"}}
INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}


def line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"


def direct(stack: ExitStack, work: Path) -> Callable[[], Sample]:
    process = stack.enter_context(started(UPSTREAM, work, piped=True))
    assert process.stdin and process.stdout
    stdin, stdout = process.stdin, process.stdout

    def exchange(request: bytes) -> tuple[float, bytes]:
        sent = time.perf_counter()
        stdin.write(request)
        stdin.flush()
        reply = stdout.readline()
        return time.perf_counter() - sent, reply

    def measure() -> Sample:
        requests = [line(message("tools/call", CALL)) for _ in range(CALLS)]
        cpu, wall = cpu_seconds([process.pid]), time.perf_counter()
        exchanges = [exchange(request) for request in requests]
        wall, cpu = time.perf_counter() - wall, cpu_seconds([process.pid]) - cpu
        for _, reply in exchanges:
            successful(reply, TEXT.encode())
        return Sample([latency for latency, _ in exchanges], cpu, wall)

    successful(exchange(line(message("initialize", INITIALIZE)))[1])
    stdin.write(line(INITIALIZED))
    return measure


def through_proxy(stack: ExitStack, work: Path, proxy: Path) -> Callable[[], Sample]:
    # By default it logs two lines for each call, which would flatter Scopewell.
    flags = ["--log-level", "WARNING", "--host", HOST, "--port"]
    server = stack.enter_context(peer(lambda port: [proxy, *flags, str(port), "--", *UPSTREAM], work))
    headers = {"accept": "application/json, text/event-stream"}
    reply_headers, _ = server.prepare("POST", "/mcp", message("initialize", INITIALIZE), headers)
    headers["mcp-session-id"] = reply_headers["mcp-session-id"]
    server.prepare("POST", "/mcp", INITIALIZED, headers)
    # A session may not reuse a request's id, so each round builds its own.
    return lambda: server.measure([server.legacy("tools/call", CALL, headers, TEXT.encode()) for _ in range(CALLS)])


def through_scopewell(stack: ExitStack, work: Path, binary: Path) -> Callable[[], Sample]:
    installation = Scopewell(binary, work)
    upstream = ["--lock", "echo.lock.json", "--", *UPSTREAM]
    installation.run("pin", *upstream)
    key = installation.key()
    server = stack.enter_context(installation.listening("guard", *upstream))
    # Scopewell starts the server once to see that it works, and that process must be gone before any is measured.
    time.sleep(SETTLING_SECONDS)
    return lambda: server.measure([server.tool("echo", {"text": TEXT}, key, TEXT.encode()) for _ in range(CALLS)])


def memory_for_a_result(work: Path, binary: Path, transport: str) -> float:
    """How far the gateway's peak rises above what it held before, in MiB."""
    with ExitStack() as stack:
        target = ["--", *ROWS_SERVER, transport]
        if transport != "stdio":
            upstream = stack.enter_context(peer(lambda port: [*ROWS_SERVER, transport, str(port)], work))
            target = [f"http://{HOST}:{upstream.port}/mcp"]
        installation = Scopewell(binary, work)
        installation.run("pin", "--lock", "rows.lock.json", *target)
        headers = {**installation.key(), "accept": "application/json, text/event-stream"}
        server = stack.enter_context(installation.listening("guard", "--lock", "rows.lock.json", *target))
        for count in (10, RESULT_BYTES // len(ROW)):
            before = resident_mib([server.pid])
            call = message("tools/call", {"name": "rows", "arguments": {"count": count}})
            if server.prepare("POST", "/mcp", call, headers)[1].count(ROW) != count - 1:
                raise RuntimeError("the result did not arrive whole")
        peak_kib = Path(f"/proc/{server.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
        return int(peak_kib) / 1024 - before


def main(binary: Path, proxy: Path) -> None:
    with ExitStack() as stack:
        work = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        sides = {
            "direct": direct(stack, work),
            "mcp-proxy": through_proxy(stack, work, proxy),
            "Scopewell": through_scopewell(stack, work, binary),
        }
        samples = alternate(sides, ROUNDS)
        memory = {transport: memory_for_a_result(work, binary, transport) for transport in ("stdio", "json", "events")}
    report = Report()
    for name, sample in samples.items():
        report.sample(f"`echo`: {name}", 1, sample)
    added = {name: samples[name].p50_ms - samples["direct"].p50_ms for name in ("mcp-proxy", "Scopewell")}
    for name, milliseconds in added.items():
        report.figure(f"Added to the median: {name}", milliseconds, "ms")
    report.ratio("Added latency, Scopewell / mcp-proxy", added["Scopewell"] / added["mcp-proxy"])
    for transport, mib in memory.items():
        report.figure(f"Memory for a result of {RESULT_BYTES // MIB} MiB of small objects: {transport}", mib, "MiB")
        report.ratio(f"Memory / the result's bytes: {transport}", mib * MIB / RESULT_BYTES)
    report.show()


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))

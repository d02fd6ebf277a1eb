"""Measures the median latency that Scopewell and mcp-proxy each add to a call of a stdio server's tool."""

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
    Report,
    Sample,
    Scopewell,
    alternate,
    cpu_seconds,
    message,
    peer,
    started,
    successful,
)

ROUNDS = 20
CALLS = 200
SETTLING_SECONDS = 12
UPSTREAM = [sys.executable, str(Path(__file__).resolve().with_name("echo_server.py"))]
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


def main(binary: Path, proxy: Path) -> int:
    with ExitStack() as stack:
        work = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        sides = {
            "direct": direct(stack, work),
            "mcp-proxy": through_proxy(stack, work, proxy),
            "Scopewell": through_scopewell(stack, work, binary),
        }
        samples = alternate(sides, ROUNDS)
    report = Report()
    for name, sample in samples.items():
        report.sample(f"`echo`: {name}", 1, sample)
    added = {name: samples[name].p50_ms - samples["direct"].p50_ms for name in ("mcp-proxy", "Scopewell")}
    for name, milliseconds in added.items():
        report.figure(f"Added to the median: {name}", milliseconds, "ms")
    report.ratio("Added latency, Scopewell / mcp-proxy", added["Scopewell"] / added["mcp-proxy"], ("at most", 0.25))
    return report.finish()


if __name__ == "__main__":
    sys.exit(main(*(Path(argument).resolve() for argument in sys.argv[1:])))

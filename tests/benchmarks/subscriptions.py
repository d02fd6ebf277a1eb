"""Holds 10,000 subscriptions on one node while pages are read, published and subscribed to anew."""

import json
import resource
import socket
import statistics
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

from measuring import HOST, MODERN, Headers, Report, Scopewell, Server, progress, resident_mib

USERS = 125
STREAMS = 10_000
RENEWED_EACH_ROUND = 500
PAGES = 100


def uri(number: int) -> str:
    return f"docs://docs/latest/en/page{number % PAGES}"


def await_text(stream: socket.socket, text: str) -> None:
    heard = b""
    while text.encode() not in heard:
        if not (more := stream.recv(4096)):
            raise ConnectionError(f"a stream closed before it said {text}: {heard!r}")
        heard += more


def subscribe(server: Server, key: Headers, number: int) -> socket.socket:
    meta = {"io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {}}
    params = {"notifications": {"resourceSubscriptions": [uri(number)]}, "_meta": meta}
    headers = {"mcp-protocol-version": MODERN, "mcp-method": "subscriptions/listen", **key}
    stream = socket.create_connection((HOST, server.port), timeout=60)
    stream.sendall(server.legacy("subscriptions/listen", params, headers).wire)
    await_text(stream, json.dumps(uri(number)))
    return stream


def main(binary: str, seconds: str = "600") -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (STREAMS + 1000, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    with tempfile.TemporaryDirectory() as folder:
        scopewell, tree = Scopewell(Path(binary), Path(folder)), Path(folder) / "tree"
        tree.mkdir()

        def publish(edition: int) -> None:
            for number in range(PAGES):
                (tree / f"page{number}.md").write_text(f"# Page {number}\n\nEdition {edition} of the handbook.\n")
            scopewell.publish(tree)

        publish(0)
        secrets = [scopewell.run("key", "create", "--user", f"user{number}")["secret"] for number in range(USERS)]
        keys = [{"authorization": f"Bearer {secret}"} for secret in secrets]
        with scopewell.listening() as server:
            progress(f"Opening {STREAMS} streams")
            streams = deque(subscribe(server, keys[number % USERS], number) for number in range(STREAMS))
            opened, end, memory = resident_mib([server.pid]), time.monotonic() + float(seconds), list[float]()
            progress(f"Soaking for {seconds} seconds")
            while time.monotonic() < end:
                publish(len(memory) + 1)
                for stream in streams:
                    await_text(stream, "notifications/resources/updated")
                server.measure(server.searches(["handbook edition"] * 1000, keys[0]), 8)
                for number in range(len(memory) * RENEWED_EACH_ROUND, (len(memory) + 1) * RENEWED_EACH_ROUND):
                    streams.popleft().close()
                    streams.append(subscribe(server, keys[number % USERS], number))
                memory.append(resident_mib([server.pid]))
                if len(memory) % 10 == 0:
                    progress(f"{memory[-1]:.0f} MiB after {len(memory)} publishes")
                time.sleep(3)
    fifth, report = max(len(memory) // 5, 1), Report()
    report.figure("Memory once the streams are open", opened, "MiB")
    report.figure("Publishes, each of which every stream announced", len(memory))
    report.figure("Most memory", max(memory) * 2**20 / 1e6, "MB")
    growth = statistics.median(memory[-fifth:]) / statistics.median(memory[fifth : 2 * fifth])
    report.ratio("Memory in the last fifth of the run, to that in the second", growth)
    report.show()


if __name__ == "__main__":
    main(*sys.argv[1:])

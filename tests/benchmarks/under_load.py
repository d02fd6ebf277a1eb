"""What large messages, a busy tenant and invented keys cost everyone else."""

import os
import random
import socket
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from access_growth import bearer, meanwhile, peak_mib
from measuring import HOST, MIB, Report, Sample, Scopewell, Server, cpu_seconds, keep_busy, message, peer, progress

MESSAGES = 64
BUSY_CONNECTIONS = 256
FLOOD_CONNECTIONS = 800
FLOOD_KEYS = 20_000
WORDS = [f"word{number}" for number in range(300)]


def statuses(server: Server, requests: Sequence[bytes], connections: int) -> Counter[int]:
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_connection((HOST, server.port))) for _ in range(connections)]
        return Counter(int(reply.split()[1]) for reply in keep_busy(sockets, requests)[1])


def send_together(server: Server, request: bytes) -> set[int]:
    """No message ends until all the others have all but arrived."""
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_connection((HOST, server.port))) for _ in range(MESSAGES)]
        for connection in sockets:
            connection.sendall(request[:-1])
        return {int(reply.split()[1]) for reply in keep_busy(sockets, [request[-1:]] * MESSAGES)[1]}


def measure_messages(scopewell: Scopewell, report: Report) -> None:
    objects = [{"a": 1}] * (MIB // 10 - 100)
    # As many values as are parsed, and a text for the rest.
    worst_taken = [*objects[:990], "x" * (MIB - 20_000)]
    key = scopewell.key()
    cases = [
        ("small objects from a stranger", "/mcp", {}, objects, 401),
        ("small objects at a public endpoint", "/t/default/mcp", {}, objects, 413),
        ("small objects with a key", "/mcp", key, objects, 413),
        ("the most that is parsed, at a public endpoint", "/t/default/mcp", {}, worst_taken, 200),
    ]
    for name, path, headers, padding, status in cases:
        with scopewell.listening() as server:
            server.results(server.searches(WORDS[:1], key))
            request = server.post(path, message("ping", {"padding": padding}), headers).wire
            memory, cpu = peak_mib(server.pid), cpu_seconds([server.pid])
            if (got := send_together(server, request)) != {status}:
                raise RuntimeError(f"{name} got {got}")
            report.figure(f"CPU for 1 MiB of {name}", 1000 * (cpu_seconds([server.pid]) - cpu) / MESSAGES, "ms")
            swelling = (peak_mib(server.pid) - memory) * MIB / (MESSAGES * len(request))
            report.ratio(f"Memory for {MESSAGES} messages of {name}, to their bytes", swelling)


def measure_tenants(scopewell: Scopewell, report: Report) -> None:
    choose = random.Random(2)
    queries = [" ".join(choose.sample(WORDS, 8)) for _ in range(100)]
    busy_key, quiet_key = scopewell.key(), scopewell.key("--tenant", "quiet")
    with scopewell.listening() as server:
        busy = [request.wire for request in server.searches(queries, busy_key)]

        def keep_asking() -> None:
            statuses(server, busy * 10_000, BUSY_CONNECTIONS)

        def ask_now_and_then() -> Sample:
            sample = Sample()
            for start in range(0, len(queries), 5):
                sample.add(server.measure(server.searches(queries[start : start + 5], quiet_key)))
                time.sleep(0.02)
            return sample

        ask_now_and_then()
        alone = ask_now_and_then()
        with meanwhile(keep_asking):
            time.sleep(1)
            beside = ask_now_and_then()
        report.sample("The busy tenant", BUSY_CONNECTIONS, server.measure(server.searches(queries * 20, busy_key), 256))
    report.sample("A quiet tenant alone", 1, alone)
    report.figure("A quiet tenant's median beside the busy one", beside.p50_ms, "ms")
    report.ratio("A quiet tenant's median beside a busy one, to alone", beside.p50_ms / alone.p50_ms)


def measure_flood(scopewell: Scopewell, report: Report) -> None:
    real_keys = [scopewell.key() for _ in range(20)]
    # With the default rate limit.
    serve = [*scopewell.command, "serve", "--listen"]
    with peer(lambda port: [*serve, f"{HOST}:{port}"], scopewell.folder) as server, ThreadPoolExecutor() as threads:
        invented = [server.legacy("ping", {}, bearer(f"swk_{number:064}")).wire for number in range(FLOOD_KEYS)]
        began, most_threads = time.monotonic(), 0
        flood = threads.submit(statuses, server, invented, FLOOD_CONNECTIONS)
        while not flood.done():
            most_threads = max(most_threads, len(os.listdir(f"/proc/{server.pid}/task")))
            if real_keys:
                # One that the server has never seen, from the flood's own address. A refusal fails the benchmark.
                server.results([server.legacy("ping", {}, real_keys.pop())])
            time.sleep(0.01)
        seconds = time.monotonic() - began
    report.figure("Invented keys sent, a second", FLOOD_KEYS / seconds)
    looked_up = flood.result()[401] / (200 * (2 + seconds))
    if looked_up > 1:
        raise RuntimeError("the rate limit let more invented keys reach the database than it allows")
    report.ratio("Invented keys that reached the database, to one address's allowance", looked_up)
    report.figure("Most threads in that flood, besides one a core", most_threads - (os.cpu_count() or 1))


def main(binary: str, pages: str = "3000") -> None:
    report, choose = Report(), random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        scopewell, tree = Scopewell(Path(binary), Path(folder)), Path(folder) / "tree"
        tree.mkdir()
        for number in range(int(pages)):
            (tree / f"page{number}.md").write_text(f"# Page {number}\n\n{' '.join(choose.choices(WORDS, k=300))}\n")
        scopewell.publish(tree, "--visibility", "public")
        scopewell.publish(tree, "--tenant", "quiet")
        for measure in measure_messages, measure_tenants, measure_flood:
            progress(measure.__name__.replace("measure_", "Measuring "))
            measure(scopewell, report)
    report.show()


if __name__ == "__main__":
    main(*sys.argv[1:])

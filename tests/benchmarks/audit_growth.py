"""Measures how queries of the log and the Audit screen grow with the log, when their answers stay the same size."""

import hashlib
import http.client
import json
import resource
import sqlite3
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from measuring import HOST, MIB, PATIENCE_SECONDS, Report, Scopewell, Server, cpu_seconds, progress

# The smaller log is a tenth of this. The screen verifies a log of under 50,000 events unasked, which is other work.
EVENTS = 1_000_000
USERS = 5000
PAGES = 20_000
# The events of the user and the page that are asked for, in a log of any length.
WANTED = 100
RARE_PAGE = "docs://docs/latest/en/rare"
SPAN_MICROSECONDS = 20 * 3600 * 1_000_000
ROUNDS = 9

Row = tuple[int, str, int, str, str, str, int, bytes, bytes, str]


def rows(first_id: int, count: int) -> Iterator[Row]:
    """Searches and reads over the last day, linked as a server would link them."""
    chain, start = "chain_benchmark", time.time_ns() // 1000 - SPAN_MICROSECONDS
    link = hashlib.sha256(chain.encode()).digest()
    for number in range(count):
        is_wanted, is_denied, is_search = number % (count // WANTED) == 0, number % 50 == 1, number % 2 == 0
        pages = [f"docs://docs/latest/en/page-{(number * 7919 + n * 31) % PAGES}" for n in range(5 if is_search else 1)]
        user, outcome = "rare" if is_wanted else f"user-{number % USERS}", "denied" if is_denied else "allowed"
        moment = start + number * SPAN_MICROSECONDS // count
        second = datetime.fromtimestamp(moment // 1_000_000, UTC)
        event = {
            "time": f"{second:%Y-%m-%dT%H:%M:%S}.{moment % 1_000_000:06}Z",
            "correlation": f"{number:032x}",
            "tenant": "default",
            "user": user,
            "client": "agent",
            "credential": "key_3f9a1c0b7e52d846",
            "method": "tools/call",
            "tool": "search_pages" if is_search else "get_page",
            "target": f"hmac:3f9a1c:{number:032x}" if is_search else pages[0],
            "outcome": outcome,
            "results": [] if is_denied else pages + [RARE_PAGE] * is_wanted,
            "policy": "epoch:1",
            "micros": 900,
            "count": 1,
        }
        body, record = json.dumps(event, separators=(",", ":")), first_id + number
        digest = hashlib.sha256(body.encode()).digest()
        link = hashlib.sha256(link + digest + record.to_bytes(8)).digest()
        yield record, "default", moment, user, outcome, chain, number + 1, digest, link, body


def command_cpu(installation: Scopewell, expected: int, *flags: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    found = len(installation.run("audit", "query", *flags)["events"])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if found != expected:
        raise RuntimeError(f"{flags} gave {found} events, not {expected}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def sign_in(server: Server, secret: str) -> str:
    with closing(http.client.HTTPConnection(HOST, server.port, timeout=PATIENCE_SECONDS)) as connection:
        form = {"content-type": "application/x-www-form-urlencoded"}
        connection.request("POST", "/console/sign-in", f"key={secret}", form)
        return connection.getresponse().headers["set-cookie"].partition(";")[0]


def screen_cpu(server: Server, cookie: str, query: str) -> float:
    before = cpu_seconds([server.pid])
    _, page = server.prepare("GET", f"/console/audit{query}", None, {"cookie": cookie})
    if b"search_pages" not in page:
        raise RuntimeError(f"the screen shows no event: {page[-1000:]!r}")
    return cpu_seconds([server.pid]) - before


def measure(binary: Path, work: Path, events: int, report: Report) -> dict[str, float]:
    progress(f"{events:,} events")
    installation = Scopewell(binary, work)
    secret = installation.run("key", "create", "--user", "auditor", "--role", "auditor")["secret"]
    file = installation.folder / "data/scopewell.db"
    with closing(sqlite3.connect(file)) as database, database:
        (last,) = database.execute("SELECT MAX(id) FROM audit_events").fetchone()
        database.executemany("INSERT INTO audit_events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows(last + 1, events))
    installation.run("audit", "checkpoint")
    size = file.stat().st_size
    deriving = command_cpu(installation, WANTED, "--user", "rare")
    report.figure(f"CPU to derive the lookups of {events:,} events, for each", deriving / events * 1e6, "µs")
    report.figure(f"Lookups of {events:,} events", (file.stat().st_size - size) / MIB, f"MiB beside {size // MIB}")

    with installation.listening() as server:
        cookie = sign_in(server, secret)
        questions: dict[str, Callable[[], float]] = {
            "`audit query --user`": partial(command_cpu, installation, WANTED, "--user", "rare"),
            "`audit query --page`": partial(command_cpu, installation, WANTED, "--page", RARE_PAGE),
            "The newest 100 denials": partial(command_cpu, installation, 100, "--outcome", "denied", "--limit", "100"),
            "The Audit screen": partial(screen_cpu, server, cookie, ""),
            "The Audit screen of a user": partial(screen_cpu, server, cookie, "?user=rare"),
        }
        costs = {name: statistics.median(ask() for _ in range(ROUNDS)) for name, ask in questions.items()}
    for name, seconds in costs.items():
        report.figure(f"{name}, CPU at {events:,} events", 1000 * seconds, "ms")
    return costs


def main(binary: Path, events: int) -> None:
    report = Report()
    with tempfile.TemporaryDirectory() as work:
        few, many = (measure(binary, Path(work), count, report) for count in (events // 10, events))
    for name in few:
        report.ratio(f"{name}, CPU at {events:,} / {events // 10:,} events", many[name] / few[name])
    report.show()


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else EVENTS)

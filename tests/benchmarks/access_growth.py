"""Revocations, sign-ins and lists of keys, as a tenant grows."""

import hashlib
import itertools
import json
import multiprocessing
import re
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs

from measuring import HOST, Headers, Report, Sample, Scopewell, Server, alternate, progress, started

READERS = 200
CONNECTIONS = 4
ROUNDS = 4
REVOKED_EACH_ROUND = 8
SIGN_INS_A_SECOND = 10


class Issuer(BaseHTTPRequestHandler):
    """Vouches for any token, as that of the user whom it names."""

    def do_POST(self) -> None:
        token = parse_qs(self.rfile.read(int(self.headers["content-length"])).decode())["token"][0]
        now = int(time.time())
        claims = {"active": True, "sub": token, "aud": "docs", "scope": "docs:read", "iat": now - 1, "exp": now + 600}
        body = json.dumps(claims).encode()
        self.send_response_only(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def meanwhile(work: Callable[[], object]) -> Iterator[None]:
    """Runs `work`, which never ends, in a process of its own."""
    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    try:
        yield
        if not process.is_alive():
            raise RuntimeError("the work in the background failed")
    finally:
        process.kill()
        process.join()


def bearer(secret: str) -> Headers:
    return {"authorization": f"Bearer {secret}"}


def secret_of(number: int) -> str:
    return f"swk_{number:064}"


def peak_mib(pid: int) -> float:
    """Nothing, for a process that has ended."""
    _, _, peak = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")
    return int(peak.split()[0]) / 1024 if peak else 0


def populated(binary: Path, folder: Path, keys: int, users: int, config: str = "") -> tuple[Scopewell, Headers]:
    """With an admin's key. The rows are copied in the database, since commands would take an hour."""
    scopewell = Scopewell(binary, folder, config)
    (tree := scopewell.folder / "tree").mkdir()
    for number in range(100):
        (tree / f"page{number}.md").write_text(f"# Page {number}\n\nA page of the handbook.\n")
    scopewell.publish(tree)
    scopewell.run("key", "create", "--user", "model")
    with closing(sqlite3.connect(scopewell.folder / "data/scopewell.db")) as database, database:
        database.executemany(
            """INSERT INTO users (tenant, name, access, projects_from_issuer, groups_from_issuer, disabled, created_at)
            SELECT tenant, ?, access, 0, 0, 0, created_at FROM users WHERE tenant = 'default' AND name = 'model'""",
            ([f"user{number}"] for number in range(users)),
        )
        database.executemany(
            """INSERT INTO keys (id, tenant, user_name, client, secret_digest, limits, environment, created_at,
            expires_at, rotation_due_at) SELECT ?, tenant, ?, client, ?, limits, environment, created_at + ?,
            expires_at, rotation_due_at FROM keys WHERE tenant = 'default' AND user_name = 'model'""",
            (
                (f"key_{number}", f"user{number % users}", hashlib.sha256(secret_of(number).encode()).digest(), number)
                for number in range(keys)
            ),
        )
    return scopewell, scopewell.key("--role", "admin")


class Tenant:
    def __init__(self, binary: Path, folder: Path, keys: int, servers: ExitStack) -> None:
        self.scopewell, self.admin = populated(binary, folder, keys, keys // 2)
        self.server = servers.enter_context(self.scopewell.listening())
        self.unrevoked = (f"key_{number}" for number in range(1, keys))

    def by_command(self, key: str) -> None:
        self.scopewell.run("key", "revoke", key)

    def by_api(self, key: str) -> None:
        self.server.prepare("POST", "/api/v1/key/revoke", {"id": key}, self.admin)

    def revocations(self, revoke: Callable[["Tenant", str], None]) -> Sample:
        sample = Sample()
        for key in itertools.islice(self.unrevoked, REVOKED_EACH_ROUND):
            began = time.perf_counter()
            revoke(self, key)
            revoking = time.perf_counter() - began
            following = self.server.measure(self.server.searches(["handbook"], bearer(secret_of(0))))
            sample.latencies.append(revoking + following.latencies[0])
        return sample

    def list_keys(self) -> tuple[float, float]:
        """Seconds, and the command's most memory."""
        began, peak = time.perf_counter(), 0.0
        with started([*self.scopewell.command, "key", "list"], self.scopewell.folder, piped=True) as process:
            while process.stdout and process.stdout.read(1 << 18):
                peak = max(peak, peak_mib(process.pid))
            if process.wait():
                raise RuntimeError("key list failed")
        if not peak:
            raise RuntimeError("key list ended before its memory was read; give more keys")
        return time.perf_counter() - began, peak

    def open_screen(self, query: str, shows_keys: bool) -> float:
        began = time.perf_counter()
        _, page = self.server.prepare("GET", f"/console/access{query}", None, self.admin)
        milliseconds = 1000 * (time.perf_counter() - began)
        if bool(re.search(rb"key_\d+", page)) != shows_keys:
            raise RuntimeError(f"the screen shows the wrong keys: {page[-1000:]!r}")
        return milliseconds


def measure_growth(binary: Path, folder: Path, most: int, report: Report) -> None:
    with ExitStack() as servers:
        tenants = {f"{keys:,} keys": Tenant(binary, folder, keys, servers) for keys in (100, most // 10, most)}
        smallest, middle, largest = tenants
        for way, revoke in ("the command", Tenant.by_command), ("the admin API", Tenant.by_api):
            samples = alternate({name: partial(tenant.revocations, revoke) for name, tenant in tenants.items()}, ROUNDS)
            title = f"A revocation by {way} and the next request"
            for name, sample in samples.items():
                report.figure(f"{title}, at {name}", sample.p50_ms, "ms")
            growth = samples[largest].p50_ms / samples[smallest].p50_ms
            report.ratio(f"{title}, {largest} to {smallest}", growth)

        peaks = {}
        for name in middle, largest:
            tenant = tenants[name]
            seconds, listing = tenant.list_keys()
            report.figure(f"`key list` at {name}", seconds, "s")
            report.figure(f"The Access screen at {name}", tenant.open_screen("", shows_keys=True), "ms")
            filtered = tenant.open_screen("?filter=nobody", shows_keys=False)
            report.figure(f"The same, filtered to nothing, at {name}", filtered, "ms")
            peaks[name] = listing, peak_mib(tenant.server.pid)
        for place, what in enumerate(["`key list`", "a server that has shown the Access screen"]):
            report.figure(f"Memory of {what} at {largest}", peaks[largest][place], "MiB")
            growth = peaks[largest][place] / peaks[middle][place]
            report.ratio(f"Memory of {what}, {largest} to {middle}", growth)


def read_for(seconds: float, server: Server) -> Sample:
    """Any refusal fails the benchmark."""
    requests = [server.searches(["handbook"], bearer(secret_of(number)))[0] for number in range(READERS)]
    sample, end = Sample(), time.monotonic() + seconds
    while time.monotonic() < end:
        sample.add(server.measure(requests * 5, CONNECTIONS))
    return sample


def measure_readers(binary: Path, folder: Path, most: int, report: Report) -> None:
    with HTTPServer((HOST, 0), Issuer) as issuer, meanwhile(issuer.serve_forever):
        url = f"http://{HOST}:{issuer.server_port}"
        config = f"""[[issuer]]
            name = "corp"
            url = "{url}"
            tenant = "default"
            projects = ["docs"]
            audiences = ["docs"]
            introspection = {{ client_id = "docs", secret.file = "{folder}/secret", url = "{url}/introspect" }}"""
        (folder / "secret").write_text("unchecked")
        scopewell, _ = populated(binary, folder, most // 10, most // 2, config)
        with scopewell.listening() as server:

            def revoke() -> None:
                for number in itertools.cycle(range(READERS, most // 10)):
                    scopewell.run("key", "revoke", f"key_{number}")

            def sign_in() -> None:
                while True:
                    server.results(server.searches(["handbook"], bearer(f"person{time.monotonic_ns()}")))
                    time.sleep(-time.monotonic() % (1 / SIGN_INS_A_SECOND))

            def read_beside(work: Callable[[], None]) -> Sample:
                with meanwhile(work):
                    return read_for(2, server)

            beside = {"while `key revoke` loops": revoke, "while ten users a second first sign in": sign_in}
            sides = {name: partial(read_beside, work) for name, work in beside.items()}
            samples = alternate({"at rest": partial(read_for, 2, server), **sides}, ROUNDS)
    for name, sample in samples.items():
        report.sample(f"Searches {name}", CONNECTIONS, sample)
    for name in beside:
        slowing = samples[name].percentile_ms(99) / samples["at rest"].percentile_ms(99)
        report.ratio(f"Readers' p99 {name}, to that at rest", slowing)


def main(binary: str, most_keys: str = "100000") -> None:
    report = Report()
    with tempfile.TemporaryDirectory() as folder:
        progress("Revoking and listing")
        measure_growth(Path(binary), Path(folder), int(most_keys), report)
        progress("Reading while access changes")
        measure_readers(Path(binary), Path(folder), int(most_keys), report)
    report.show()


if __name__ == "__main__":
    main(*sys.argv[1:])

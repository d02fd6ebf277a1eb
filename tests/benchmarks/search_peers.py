"""Measures publishing, search and get_page beside qmd and Meilisearch, in one run."""

import json
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from measuring import (
    HOST,
    Headers,
    Report,
    Request,
    Scopewell,
    Server,
    alternate,
    pages_in,
    peer,
    progress,
    queries_in,
    run,
)

PUBLISHES = 3
ROUNDS = 4
# How many times a round asks each side each query.
REPEATS = 4
SETTINGS = {"Scopewell, sync normal": "normal", "Scopewell, sync full": "full"}


@dataclass
class Side:
    server: Server
    searches: list[Request]
    key: Headers

    def found(self) -> list[list[Any]]:
        results = self.server.results(self.searches)
        found = [each["hits"] if "hits" in each else each["structuredContent"]["results"] for each in results]
        # One search may find nothing: qmd wants every word of a question.
        if not any(found):
            raise RuntimeError("no search found anything")
        return found

    def hits(self) -> list[Any]:
        return [hit for hits in self.found() for hit in hits]


def publish(binary: Path, qmd: Path, corpus: Path, work: Path) -> tuple[dict[str, float], dict[str, Scopewell], Path]:
    """Gives the median times, and the last of the installations and of qmd's folders."""
    times: dict[str, list[float]] = {name: [] for name in (*SETTINGS, "qmd")}
    for page in pages_in(corpus):
        page.read_bytes()  # Otherwise the first to publish would pay for the disk.
    for _ in range(PUBLISHES):
        ours = {name: Scopewell(binary, work, f'[audit]\nsync = "{sync}"') for name, sync in SETTINGS.items()}
        home = Path(tempfile.mkdtemp(dir=work))
        index: list[str | Path] = ["node", qmd, "collection", "add", corpus, "--name", "docs", "--mask", "**/*.md"]
        for name, seconds in times.items():
            began = time.perf_counter()
            if name in ours:
                ours[name].run("publish", corpus, "--project", "docs")
            else:
                run(index, home)
            seconds.append(time.perf_counter() - began)
    return {name: statistics.median(seconds) for name, seconds in times.items()}, ours, home


def start_qmd(stack: ExitStack, qmd: Path, home: Path, queries: list[str]) -> Side:
    server = stack.enter_context(
        peer(lambda port: ["node", qmd, "mcp", "--http", "--host", HOST, "--port", str(port)], home)
    )
    # Any other type of search, and reranking, would need a model.
    options = {"collections": ["docs"], "limit": 5, "rerank": False}
    searches = [{"searches": [{"type": "lex", "query": query}], **options} for query in queries]
    return Side(server, [server.tool("query", search, {}) for search in searches], {})


def start_meilisearch(stack: ExitStack, program: Path, corpus: Path, work: Path, queries: list[str]) -> Side:
    flags = ["--no-analytics", "--log-level", "WARN", "--http-addr"]
    server = stack.enter_context(peer(lambda port: [program, *flags, f"{HOST}:{port}"], work))
    pages = [{"id": n, "name": page.stem, "text": page.read_text()} for n, page in enumerate(pages_in(corpus))]
    task = json.loads(server.prepare("POST", "/indexes/docs/documents?primaryKey=id", pages, {})[1])["taskUid"]
    while (state := json.loads(server.prepare("GET", f"/tasks/{task}", None, {})[1]))["status"] != "succeeded":
        if state["status"] not in ("enqueued", "processing"):
            raise RuntimeError(f"Meilisearch did not index: {state}")
        time.sleep(0.5)
    options = {"limit": 5, "attributesToRetrieve": ["name"], "attributesToCrop": ["text"], "cropLength": 40}
    return Side(server, [server.post("/indexes/docs/search", {"q": query, **options}, {}) for query in queries], {})


def compare_searches(report: Report, sides: dict[str, Side]) -> None:
    for name, side in sides.items():
        report.figure(f"Hits for a search: {name}", len(side.hits()) / len(side.searches))
        report.figure(f"Searches that find nothing: {name}", 100 * side.found().count([]) / len(side.searches), "%")
    batches = {name: side.searches * REPEATS for name, side in sides.items()}
    alone = alternate({name: partial(sides[name].server.measure, batches[name]) for name in sides}, ROUNDS)
    busy = alternate({name: partial(sides[name].server.measure, batches[name] * 15, 64) for name in SETTINGS}, ROUNDS)
    for connections, samples in ((1, alone), (64, busy)):
        for name, sample in samples.items():
            report.sample(f"Search: {name}", connections, sample)
    memory = {name: max(sample.resident_mib, busy.get(name, sample).resident_mib) for name, sample in alone.items()}
    for name, mib in memory.items():
        report.figure(f"Resident after the searches: {name}", mib, "MiB")
    fastest = min(alone["qmd"].p50_ms, alone["Meilisearch"].p50_ms)
    for name in SETTINGS:
        report.ratio(f"Search CPU, qmd / {name}", alone["qmd"].cpu_ms / alone[name].cpu_ms)
        report.ratio(f"Search p50, the faster peer / {name}", fastest / alone[name].p50_ms)
        report.ratio(f"Serving memory, qmd / {name}", memory["qmd"] / memory[name])


def compare_reads(report: Report, name: str, side: Side) -> None:
    server = side.server
    reads = [server.tool("get_page", {"uri": hit["uri"]}, side.key, b'"outline"') for hit in side.hits()] * 4
    pings = [server.legacy("ping", {}, side.key)] * len(reads)
    calls = alternate({"get_page": partial(server.measure, reads), "ping": partial(server.measure, pings)}, ROUNDS)
    for call, sample in calls.items():
        report.sample(f"`{call}`: {name}", 1, sample)
    report.ratio(f"CPU, `get_page` / `ping`: {name}", calls["get_page"].cpu_ms / calls["ping"].cpu_ms)


def main(binary: Path, dataset: Path, qmd: Path, meilisearch: Path) -> None:
    report, corpus, queries = Report(), dataset / "corpus", queries_in(dataset)
    with ExitStack() as stack:
        work = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        progress("Publishing")
        seconds, installations, qmd_home = publish(binary, qmd, corpus, work)
        for name, median in seconds.items():
            report.figure(f"Publishing {len(pages_in(corpus)):,} pages: {name}", median, "s")
        sides = {}
        for name, installation in installations.items():
            report.ratio(f"Publishing time, qmd / {name}", seconds["qmd"] / seconds[name])
            key, server = installation.key(), stack.enter_context(installation.listening())
            sides[name] = Side(server, server.searches(queries, key), key)
        progress("Starting the peers")
        sides["Meilisearch"] = start_meilisearch(stack, meilisearch, corpus, work, queries)
        sides["qmd"] = start_qmd(stack, qmd, qmd_home, queries)
        progress("Searching")
        compare_searches(report, sides)
        progress("Reading pages")
        for name in SETTINGS:
            compare_reads(report, name, sides[name])
    report.show()


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))

"""Measures a site of ten copies of a set: publishing it, publishing one edit, and searching it with little memory."""

import json
import random
import resource
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from measuring import Headers, Report, Sample, Scopewell, Server, alternate, cpu_seconds, pages_in, progress, queries_in
from publish_growth import write_copies

COPIES = 10
EDITS = 5
ROUNDS = 4
# Enough to fill the default cache, as a day of different readers would.
VARIED_QUERIES = 3000


def cpu_to_publish(installation: Scopewell, tree: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    report = installation.run("publish", tree, "--project", "docs")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if not report["versions"][0]["changed"]:
        raise RuntimeError("the publish changed nothing")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def edit(page: Path, word: str) -> None:
    page.write_text(f"{page.read_text()}\n\nAn edit says {word}.\n")


def cpu_to_follow(server: Server, key: Headers, page: Path, word: str) -> float:
    """Until a search finds the edit, and the work after it has ended."""
    search = server.tool("search_pages", {"query": word}, key)
    before = cpu_seconds([server.pid])
    edit(page, word)
    deadline = time.monotonic() + 120
    while word not in json.dumps(server.results([search])[0]["structuredContent"]["results"]):
        if time.monotonic() > deadline:
            raise TimeoutError("the edit was not followed")
        time.sleep(0.5)
    time.sleep(1)
    return cpu_seconds([server.pid]) - before


def cpu_to_publish_whole(binary: Path, tree: Path) -> float:
    with tempfile.TemporaryDirectory() as work:
        return cpu_to_publish(Scopewell(binary, Path(work)), tree)


def compare_with_whole(report: Report, name: str, pairs: list[tuple[float, float]]) -> None:
    whole, edited = zip(*pairs, strict=True)
    report.figure(f"CPU to {name}", statistics.median(edited), f"s beside {statistics.median(whole):.1f} for all")
    ratio = statistics.median(whole / edited for whole, edited in pairs)
    report.ratio(f"CPU to publish everything / to {name}", ratio)


def publishing(report: Report, binary: Path, installation: Scopewell, tree: Path) -> None:
    """A machine's speed drifts, so each edit is compared with a whole publish just before it."""
    pages = pages_in(tree)
    edited = pages[:: len(pages) // EDITS][:EDITS]
    installation.publish(tree)
    again, followed = [], []
    for number, page in enumerate(edited):
        edit(page, f"quokka{number}")
        again.append((cpu_to_publish_whole(binary, tree), cpu_to_publish(installation, tree)))
    with installation.listening("serve", tree, "--project", "docs") as server:
        key = installation.key()
        for number, page in enumerate(edited):
            followed.append((cpu_to_publish_whole(binary, tree), cpu_to_follow(server, key, page, f"wombat{number}")))
    compare_with_whole(report, f"publish one edit of {len(pages):,} pages", again)
    compare_with_whole(report, "follow one edit in `serve FOLDER`", followed)


def varied_queries(corpus: Path) -> list[str]:
    """Runs of six words from the pages themselves, so that few are alike."""
    chosen, queries = random.Random(1), list[str]()
    texts = [[word for word in page.read_text().split() if word.isalpha()] for page in pages_in(corpus)]
    while len(queries) < VARIED_QUERIES:
        if len(words := chosen.choice(texts)) > 6:
            start = chosen.randrange(len(words) - 6)
            queries.append(" ".join(words[start : start + 6]))
    return queries


def searching(report: Report, installation: Scopewell, dataset: Path) -> None:
    key, questions = installation.key(), queries_in(dataset)
    with installation.listening() as roomy:
        idle = roomy.measure([roomy.legacy("ping", {}, key)]).resident_mib
        first = roomy.measure(roomy.searches(questions[:1], key))
        report.figure("CPU of the first search after a start", first.cpu_ms, "ms")
        rest = roomy.measure(roomy.searches(questions[1:], key))
        report.sample("Each question for the first time", 1, rest)

        need = rest.resident_mib - idle
        report.figure("Growth in resident memory over the questions", need, "MiB")
        installation.configure(f"[server]\ncache_mib = {int(need / 2)}")
        with installation.listening() as halved:
            servers = {"the default cache": roomy, "a cache of half that growth": halved}
            sides = {name: partial(each.measure, each.searches(questions, key)) for name, each in servers.items()}
            samples = alternate(sides, ROUNDS)
        for name, sample in samples.items():
            report.sample(f"The questions again: {name}", 1, sample)
        full, half = samples.values()
        report.figure("CPU of a search", full.cpu_ms, "ms")
        report.ratio("Search CPU, half the cache / enough", half.cpu_ms / full.cpu_ms)

        searches, varied, largest = roomy.searches(varied_queries(dataset / "corpus"), key), Sample(), 0.0
        for start in range(0, len(searches), 100):
            varied.add(roomy.measure(searches[start : start + 100]))
            largest = max(largest, varied.resident_mib)
        report.sample("Different queries, none asked twice", 1, varied)
        report.figure("CPU of a search that was never asked before", varied.cpu_ms, "ms")
        report.figure("Resident over all of those", largest, "MiB")


def main(binary: Path, dataset: Path) -> None:
    report = Report()
    with tempfile.TemporaryDirectory() as work:
        tree, installation = Path(work) / "tree", Scopewell(binary, Path(work))
        write_copies(dataset / "corpus", tree, COPIES)
        progress("Publishing")
        publishing(report, binary, installation, tree)
        progress("Searching")
        searching(report, installation, dataset)
    report.show()


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))

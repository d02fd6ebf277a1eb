"""Measures embedding beside sentence-transformers on the same model, and what a model adds to a search."""

import json
import math
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from array import array
from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

from measuring import Report, Scopewell, alternate, pages_in, progress, queries_in, started

PASSAGES = 120
PASSAGE_CHARS = 750
BATCH_SIZES = (2, 4, 8, 16, 32)
ROUNDS = 3
# One page in this many is embedded, and then published this many times.
COPIES = 60
# A vector that agrees less with the peer's is a wrong one.
LEAST_COSINE = 0.99
THREADS = len(os.sched_getaffinity(0))


class Peer:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.process = process

    def embed(self, texts: Sequence[str], batch_size: int, threads: int = THREADS) -> Any:
        assert self.process.stdin and self.process.stdout
        request = {"texts": texts, "batch_size": batch_size, "threads": threads}
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())


def write_passages(corpus: Path, tree: Path) -> list[str]:
    """Pages of one plain paragraph, so that what Scopewell embeds is known: the title, and the paragraph below it."""
    pages, texts = pages_in(corpus), []
    tree.mkdir()
    for number, page in enumerate(pages[:: len(pages) // PASSAGES][:PASSAGES]):
        paragraph = max(page.read_text().splitlines(), key=len)
        words = " ".join(re.findall(r"\w[^\W_]*[,.،]?", paragraph[:PASSAGE_CHARS]))
        (tree / f"{number:03}.md").write_text(f"# Passage {number}\n\nText: {words}\n")
        texts.append(f"Passage {number}\nText: {words}")
    return texts


def cosine(one: Sequence[float], other: Sequence[float]) -> float:
    return sum(a * b for a, b in zip(one, other, strict=True)) / math.hypot(*one) / math.hypot(*other)


class Meaning:
    def __init__(self, binary: Path, model: Path, peer: Peer, work: Path) -> None:
        self.install = partial(Scopewell, binary, work)
        self.with_model = f"[search]\nmodel = {json.dumps(str(model))}"
        self.peer, self.work = peer, work
        self.report = Report()

    def passages(self, corpus: Path) -> None:
        tree = self.work / "passages"
        texts = write_passages(corpus, tree)
        progress("The peer's best batch size")
        self.peer.embed(texts[:8], 8)
        batch_size = min(BATCH_SIZES, key=lambda size: self.peer.embed(texts, size)["seconds"])

        progress("Passages")
        ours, theirs = 0.0, 0.0
        for _ in range(ROUNDS):
            seconds, stored = self.embed(tree)
            reply = self.peer.embed(texts, batch_size)
            ours, theirs = ours + seconds, theirs + reply["seconds"]
        agreement = min(cosine(*pair) for pair in zip(stored, reply["vectors"], strict=True))
        if not agreement >= LEAST_COSINE:
            raise RuntimeError(f"a stored vector has a cosine of only {agreement} with the peer's")

        tokens = ROUNDS * reply["tokens"]
        self.report.figure(f"Tokens in each of {len(texts)} passages, on average", reply["tokens"] / len(texts))
        self.report.figure(f"Tokens a second on {THREADS} threads: Scopewell", tokens / ours)
        self.report.figure(f"The same: sentence-transformers, in batches of {batch_size}", tokens / theirs)
        self.report.figure("1 - the lowest cosine, in millionths", (1 - agreement) * 1e6)
        self.report.ratio("Tokens a second, Scopewell / sentence-transformers", theirs / ours)

    def embed(self, tree: Path) -> tuple[float, list[Sequence[float]]]:
        """The time includes storing. As for the peer it leaves out loading the model, which a second run does alone."""
        installation = self.install()
        installation.publish(tree)
        installation.configure(self.with_model)
        start = time.perf_counter()
        embedded = installation.run("embed")["embedded"]["new_passages"]
        between = time.perf_counter()
        installation.run("embed")
        loading = time.perf_counter() - between
        if embedded != PASSAGES:
            raise RuntimeError(f"{embedded} passages were embedded, of {PASSAGES}")
        with closing(sqlite3.connect(installation.folder / "data" / "scopewell.db")) as database:
            rows = database.execute("SELECT bytes FROM vectors JOIN shard_pages USING (tenant, page) ORDER BY path")
            return between - start - loading, [array("b", row[0]) for row in rows]

    def searches(self, dataset: Path) -> None:
        """In a site of one line, all that a model adds to a search is the embedding of the query."""
        progress("Searches")
        queries, pages = queries_in(dataset), pages_in(dataset / "corpus")[::COPIES]
        site, line = self.work / "site", self.work / "line"
        for copy in range(COPIES):
            (site / f"copy{copy}").mkdir(parents=True)
            for number, page in enumerate(pages):
                shutil.copy(page, site / f"copy{copy}" / f"page{number}.md")
        line.mkdir()
        (line / "page.md").write_text("# Amazon\n\nAmazon.\n")
        large = f"{COPIES * len(pages):,} pages"

        sides = {}
        with ExitStack() as servers:
            for size, tree in ((large, site), ("one line", line)):
                installation = self.install(self.with_model)
                installation.publish(tree)
                key = installation.key()
                for kind, config in (("with the model", self.with_model), ("words only", "")):
                    installation.configure(config)
                    server = servers.enter_context(installation.listening())
                    expected = b'"snippet"' if tree == site and config else b'"results"'
                    requests = [server.tool("search_pages", {"query": query}, key, expected) for query in queries]
                    sides[f"{size}, {kind}"] = partial(server.measure, requests)
            samples = alternate(sides, 2 * ROUNDS)
        for name, sample in samples.items():
            self.report.sample(f"Search: {name}", 1, sample)

        search = samples[f"{large}, with the model"]
        embedding_ms = samples["one line, with the model"].cpu_ms - samples["one line, words only"].cpu_ms
        theirs = sum(self.peer.embed([query], 1, threads=1)["seconds"] for query in queries)
        self.report.figure("Embedding a query on one thread: Scopewell", embedding_ms, "ms")
        self.report.figure("The same: sentence-transformers", 1000 * theirs / len(queries), "ms")
        self.report.figure("Resident with the model", search.resident_mib, "MiB")
        self.report.figure("Resident without it", samples[f"{large}, words only"].resident_mib, "MiB")
        self.report.ratio("A search's CPU / that of embedding its query", search.cpu_ms / embedding_ms)


def main(binary: Path, datasets: Path, model: Path, peer_python: Path) -> None:
    script = Path(__file__).with_name("meaning_peer.py")
    with tempfile.TemporaryDirectory() as work, started([peer_python, script, model], Path(work), piped=True) as peer:
        meaning = Meaning(binary, model, Peer(peer), Path(work))
        meaning.passages(datasets / "xquad" / "corpus")
        meaning.searches(datasets / "aws-docs")
    meaning.report.show()


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))

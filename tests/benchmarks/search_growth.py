"""Measures how the cost of a search grows with pages, with other tenants and with a reader's audiences."""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measuring import Headers, Report, Scopewell, Server, alternate, pages_in, progress, queries_in
from publish_growth import write_copies

ROUNDS = 10
# How many times a round asks each query.
REPEATS = 10
COPIES = 10
AUDIENCES = 100
TENANTS = 1000
TENANT_PAGES = 20
LARGE_CACHE_MIB = 4096
SMALL_CACHE_MIB = 128

Reader = tuple[Server, Headers]


def cache(mib: int) -> str:
    return f"[server]\ncache_mib = {mib}"


def write_pages(pages: list[Path], source: Path, target: Path, edit: Callable[[int, str], str]) -> None:
    for number, page in enumerate(pages):
        copy = target / page.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(edit(number, page.read_text()))


class Growth:
    def __init__(self, binary: Path, dataset: Path, work: Path) -> None:
        self.install = partial(Scopewell, binary, work, cache(LARGE_CACHE_MIB))
        self.corpus, self.queries = dataset / "corpus", queries_in(dataset)
        self.corpus_pages = pages_in(self.corpus)
        self.report = Report()

    def compare(self, readers: dict[str, Reader]) -> None:
        """The first reader is the baseline."""
        small, large = readers
        for connections, repeats in ((1, REPEATS), (64, 3 * REPEATS)):
            sides = {
                name: partial(server.measure, server.searches(self.queries, key) * repeats, connections)
                for name, (server, key) in readers.items()
            }
            samples = alternate(sides, ROUNDS)
            for name, sample in samples.items():
                self.report.sample(f"Search: {name}", connections, sample)
            if connections == 1:
                before, after = samples.values()
                self.report.ratio(f"Search CPU, {large} / {small}", after.cpu_ms / before.cpu_ms)
                self.report.ratio(f"Search p50, {large} / {small}", after.p50_ms / before.p50_ms)
                for name, sample in samples.items():
                    self.report.figure(f"Resident: {name}", sample.resident_mib, "MiB")

    def pages(self) -> None:
        progress("Pages")
        few, many = self.install(), self.install()
        names = []
        for installation, copies in ((few, 1), (many, COPIES)):
            with tempfile.TemporaryDirectory() as tree:
                names.append(f"{write_copies(self.corpus, Path(tree), copies):,} pages")
                installation.publish(Path(tree))
        with few.listening() as first, many.listening() as second:
            self.compare({names[0]: (first, few.key()), names[1]: (second, many.key())})

    def audiences(self) -> None:
        progress("Audiences")
        (one, one_key), (many, many_key) = self.with_audiences(1), self.with_audiences(AUDIENCES)
        with one.listening() as first, many.listening() as second:
            readers = {"one audience": (first, one_key), f"{AUDIENCES} audiences": (second, many_key)}
            self.compare(readers)

    def with_audiences(self, count: int) -> tuple[Scopewell, Headers]:
        installation = self.install()
        tree = installation.folder / "tree"
        write_pages(self.corpus_pages, self.corpus, tree, lambda n, text: f"---\ngroups: [g{n % count}]\n---\n{text}")
        installation.publish(tree)
        return installation, installation.key(*(f"--group=g{number}" for number in range(count)))

    def tenants(self) -> None:
        progress("Tenants")
        alone, shared = self.install(), self.install()
        for installation in (alone, shared):
            installation.publish(self.corpus)
        others = [self.add_tenant(shared, number) for number in range(TENANTS)]
        with alone.listening() as first, shared.listening() as second:
            unbounded = growth_in_mib(second, others)
            readers = {"no other tenant": (first, alone.key()), f"{TENANTS:,} other tenants": (second, shared.key())}
            self.compare(readers)
        shared.configure(cache(SMALL_CACHE_MIB))
        with shared.listening() as server:
            # The second pass loads every shard again, which shows whether evicted memory is reused.
            bounded = growth_in_mib(server, others * 2)
        for mib, growth in ((LARGE_CACHE_MIB, unbounded), (SMALL_CACHE_MIB, bounded)):
            self.report.figure(
                f"Growth in resident memory over {TENANTS:,} tenants, `cache_mib = {mib}`", growth, "MiB"
            )
        # Unless the shards overflow the small cache, staying within it proves nothing.
        if unbounded < 2 * SMALL_CACHE_MIB:
            raise RuntimeError(f"the tenants take {unbounded:.0f} MiB, which is too little to overflow the small cache")
        self.report.ratio("Memory for all the tenants / the small cache", unbounded / SMALL_CACHE_MIB)
        self.report.ratio("Growth with the small cache / its size", bounded / SMALL_CACHE_MIB)

    def add_tenant(self, installation: Scopewell, number: int) -> Headers:
        pages = [self.corpus_pages[(number * TENANT_PAGES + n) % len(self.corpus_pages)] for n in range(TENANT_PAGES)]
        with tempfile.TemporaryDirectory() as tree:
            # The ending makes each page distinct, and gives every tenant a word to find.
            write_pages(pages, self.corpus, Path(tree), lambda _, text: f"{text}\n\nTenant {number}.\n")
            installation.publish(Path(tree), f"--tenant=t{number}")
        return installation.key(f"--tenant=t{number}")


def growth_in_mib(server: Server, keys: list[Headers]) -> float:
    """Searches as each key. The baseline follows the first search, which pays for what any server needs."""
    searches = [search for key in keys for search in server.searches(["tenant"], key)]
    baseline = server.measure(searches[:1]).resident_mib
    return max(server.measure(searches[n : n + 100]).resident_mib for n in range(0, len(searches), 100)) - baseline


def main(binary: Path, dataset: Path) -> None:
    with tempfile.TemporaryDirectory() as work:
        growth = Growth(binary, dataset, Path(work))
        growth.pages()
        growth.tenants()
        growth.audiences()
    growth.report.show()


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))

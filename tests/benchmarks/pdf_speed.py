"""How long publishing PDFs takes, beside pdftotext on the same files."""

import resource
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from converting import CORPORA, sample_in
from measuring import Report, Sample, Scopewell, alternate, progress, run

ROUNDS = 4


def processor_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(work: Callable[[], None]) -> Sample:
    processor, wall = processor_seconds_of_children(), time.perf_counter()
    work()
    return Sample(cpu_seconds=processor_seconds_of_children() - processor, wall_seconds=time.perf_counter() - wall)


def publish(binary: Path, files: Path, language: str, scratch: Path) -> None:
    """Into an empty installation, so that every page is also indexed and stored."""
    installation = Scopewell(binary, scratch)
    published = installation.run("publish", files, "--project", "docs", "--language", language)["pages"]
    if published != len(list(files.iterdir())):
        raise RuntimeError(f"only {published} of the files in {files} were published")
    shutil.rmtree(installation.folder)


def extract(files: Path, scratch: Path) -> None:
    for file in files.iterdir():
        run(["pdftotext", file, "-"], scratch)


def main(binary: Path, shared: Path, scratch: Path) -> None:
    report = Report()
    for corpus in CORPORA:
        files = sample_in("pdf", corpus, binary, shared, scratch)
        progress(f"Timing {corpus.name}")
        sides = {
            "publish": partial(timed, partial(publish, binary, files, corpus.language, scratch)),
            "pdftotext": partial(timed, partial(extract, files, scratch)),
        }
        totals = alternate(sides, ROUNDS)
        for side, total in totals.items():
            report.figure(f"{corpus.name}: {side}", total.wall_seconds / ROUNDS, "s")
        ours, theirs = totals["publish"], totals["pdftotext"]
        report.ratio(f"{corpus.name}: time, to pdftotext's", ours.wall_seconds / theirs.wall_seconds)
        # Publishing uses every core, and pdftotext one.
        ratio = ours.cpu_seconds / theirs.cpu_seconds
        report.ratio(f"{corpus.name}: processor time, to pdftotext's", ratio)
    report.show()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), Path(folder))

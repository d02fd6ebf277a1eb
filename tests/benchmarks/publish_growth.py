"""Publishes a tree, then ten distinct copies of it as one site, and prints the ratio of the times."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 5


def write_copies(source: Path, target: Path, copies: int) -> int:
    """Each copy ends differently, so that the store cannot reuse one for another."""
    pages = sorted(source.rglob("*.md*"))
    for number in range(copies):
        for page in pages:
            inside = page.relative_to(source)
            copy = target / inside.parent / f"copy{number}-{inside.name}"
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(page.read_bytes() + f"\n\nCopy {number}.\n".encode())
    return copies * len(pages)


def seconds_to_publish(binary: str, tree: Path) -> float:
    with tempfile.TemporaryDirectory() as data:
        started = time.perf_counter()
        subprocess.run([binary, "--data", data, "publish", tree, "--project", "p"], check=True, capture_output=True)
        return time.perf_counter() - started


def main(binary: str, source: str) -> None:
    medians = []
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as tree:
            pages = write_copies(Path(source), Path(tree), copies)
            medians.append(statistics.median(seconds_to_publish(binary, Path(tree)) for _ in range(RUNS)))
            print(f"{pages} pages: {medians[-1]:.2f} s")
    ratio = medians[1] / medians[0]
    print(f"Ten times the pages take {ratio:.1f} times as long.")


if __name__ == "__main__":
    main(*sys.argv[1:])

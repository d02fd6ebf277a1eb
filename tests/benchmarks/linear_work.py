"""Does each of several jobs at one size and at four times that size, and compares the CPU time that they take."""

import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measuring import MIB, Headers, Report, Scopewell, Server, bare_environment, cpu_seconds, progress

# Linear work then grows 4 times, and quadratic work 16 times.
GROWTH = 4
RUNS = 3
PAGE_BYTES = 15 * MIB
PROPERTIES = 5000
RULES = 500
PAGES_FOR_A_RULE = 8
READS = 100

Seconds = dict[str, float]


def command_seconds(installation: Scopewell, *arguments: str | Path, exit_code: int = 0) -> float:
    def so_far() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before, folder = so_far(), installation.folder
    command = [*installation.command, *arguments]
    done = subprocess.run(command, cwd=folder, env=bare_environment(folder), capture_output=True)
    if done.returncode != exit_code:
        raise RuntimeError(f"{arguments} gave {done.returncode}: {done.stderr[-1000:]!r}")
    return so_far() - before


def read_to_its_end(server: Server, key: Headers, uri: str) -> int:
    arguments, length = {"uri": uri}, 0
    while True:
        piece = server.results([server.tool("get_page", arguments, key)])[0]["structuredContent"]
        length += len(piece["text"])
        if not piece.get("nextCursor"):
            return length
        arguments["cursor"] = piece["nextCursor"]


def long_pages(installation: Scopewell, size: int) -> Seconds:
    section = "## Part {0}\n\n" + "The words of part {0} go on for a line.\n" * 20 + "\n```sh\nrun {0}\n\nstop\n```\n\n"
    texts = {
        "sections": "".join(section.format(number) for number in range(size // len(section.format(10000)))),
        "line": "one long line " * (size // 14),
    }
    tree = installation.folder / "tree"
    tree.mkdir()
    for name, text in texts.items():
        (tree / f"{name}.md").write_text(f"# Long\n\n{text}\n")
    installation.publish(tree, "--version", "v1", "--language", "en")
    key, seconds = installation.key(), {}
    with installation.listening() as server:
        for name, label in (("sections", "Reading a page of many sections"), ("line", "Reading a page of one line")):
            uri = f"docs://docs/v1/en/{name}"
            server.results([server.tool("get_page", {"uri": uri}, key)])
            before = cpu_seconds([server.pid])
            if read_to_its_end(server, key, uri) < 0.99 * len(texts[name]):
                raise RuntimeError(f"{uri} was not read to its end")
            seconds[label] = cpu_seconds([server.pid]) - before
    return seconds


def wide_tool(count: int, longest: int) -> dict[str, Any]:
    """Half of its properties refer to definitions."""
    text = {"type": "string", "maxLength": longest, "description": "When calling wide_tool, give a text."}
    definitions = {f"text{number}": text for number in range(count // 2)}
    properties = {f"field{number}": text for number in range(count // 2)}
    referring = {f"other{number}": {"$ref": f"#/$defs/text{number}"} for number in range(count // 2)}
    schema = {"type": "object", "properties": {**properties, **referring}, "$defs": definitions}
    tool = {"name": "wide_tool", "description": "Takes much.", "annotations": {"readOnlyHint": True}}
    return {"initialize": {"capabilities": {"tools": {}}}, "tools": [{**tool, "inputSchema": schema}]}


def wide_tools(installation: Scopewell, count: int) -> Seconds:
    for name, longest in (("old", 200), ("new", 100)):
        (installation.folder / f"{name}.json").write_text(json.dumps(wide_tool(count, longest)))
    return {
        "`review` of a tool's properties": command_seconds(installation, "review", "old.json"),
        "`diff` of a tool's properties": command_seconds(installation, "diff", "old.json", "new.json", exit_code=1),
    }


def many_rules(installation: Scopewell, count: int) -> Seconds:
    tree = installation.folder / "tree"
    for team in range(count):
        (tree / "teams" / f"team{team}").mkdir(parents=True)
        for page in range(PAGES_FOR_A_RULE):
            words = " ".join(f"word{team}x{page}x{number}" for number in range(40))
            (tree / "teams" / f"team{team}" / f"page{page}.md").write_text(f"# Page {page}\n\nA plan: {words}.\n")
    rules = (f'[[audience]]\npath = "teams/team{team}"\ngroups = ["team{team}", "staff"]\n' for team in range(count))
    (tree / "scopewell.toml").write_text("".join(rules))
    publish: list[str | Path] = ["publish", tree, "--project", "docs", "--version", "v1", "--language", "en"]
    seconds = {"Publishing with audience rules": command_seconds(installation, *publish)}
    for file in tree.rglob("page0.md"):
        file.write_text(file.read_text() + "\nOne more line.\n")
    seconds["Publishing them again, with an edit under each"] = command_seconds(installation, *publish)
    key = installation.key("--group", "staff")
    with installation.listening() as server:
        first = server.measure(server.searches(["plan"], key))
        seconds["The first search under every rule"] = first.cpu_seconds
        seconds["Later searches under every rule"] = server.measure(server.searches(["plan"] * READS, key)).cpu_seconds
    return seconds


def main(binary: Path, share: float = 1) -> None:
    """A `share` below 1 makes every job smaller."""
    jobs: list[tuple[Callable[[Scopewell, int], Seconds], int]] = [
        (long_pages, PAGE_BYTES),
        (wide_tools, PROPERTIES),
        (many_rules, RULES),
    ]
    report = Report()
    for job, full_size in jobs:
        progress(job.__name__.replace("_", " "))
        large, least = int(full_size * share), []
        for size in (large // GROWTH, large):
            with tempfile.TemporaryDirectory() as work:
                runs = [job(Scopewell(binary, Path(work)), size) for _ in range(RUNS)]
            least.append({name: min(run[name] for run in runs) for name in runs[0]})
        for name, seconds in least[1].items():
            report.figure(f"{name}, at {large:,}: CPU", seconds, "s")
            report.ratio(f"{name}: at {GROWTH} times the size", seconds / least[0][name])
    report.show()


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), *map(float, sys.argv[2:]))

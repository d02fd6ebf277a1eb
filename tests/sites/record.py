"""Builds fixture sites with their real generators, and records the pages, markers and anchors of each build.

A fixture is the folder GENERATOR/NAME beside this file, and its record is GENERATOR/NAME.json. If the site is served
under a base path, GENERATOR/NAME.base holds that path. Run this through scripts/record-sites.
"""

import importlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path

SITES = Path(__file__).resolve().parent
MARKER = re.compile(r"MARK[A-Z0-9]+")
HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
INVISIBLE = {"head", "script", "style", "svg", "template"}
PERMALINK_CLASSES = {"headerlink", "hash-link", "header-anchor", "sr-only"}

# The element that holds a page's own content, as a tag or a .class. The first that is on the page is taken.
CONTENT = {
    "mkdocs": ["article", ".col-md-9"],
    "sphinx": [".body"],
    "hugo": ["main"],
    "mdbook": ["main"],
    "jekyll": ["main"],
    "docusaurus": [".theme-doc-markdown", "article", "main"],
    "vitepress": [".vp-doc", "main"],
    "starlight": ["main"],
    "nextra": ["main", "article"],
    "fumadocs": ["article", "main"],
    "antora": ["main"],
}
# Pages that only repeat or point to the text of others.
AGGREGATES = {
    "mdbook": {"print.html", "toc.html"},
    "sphinx": {"search.html", "search/index.html", "genindex.html", "genindex/index.html"},
}


@dataclass(eq=False)
class Element:
    tag: str
    attributes: dict[str, str]
    parent: "Element | None" = None
    children: "list[Element | str]" = field(default_factory=list)

    def classes(self) -> set[str]:
        return set(self.attributes.get("class", "").split())

    def elements(self) -> "list[Element]":
        return [child for child in self.children if isinstance(child, Element)]

    def descendants(self) -> "Iterator[Element]":
        for child in self.elements():
            yield child
            yield from child.descendants()

    def texts(self, without_classes: set[str]) -> Iterator[str]:
        for child in self.children:
            if isinstance(child, str):
                yield child
            elif child.tag not in INVISIBLE and not child.classes() & without_classes:
                yield from child.texts(without_classes)


class TreeBuilder(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.root = Element("", {})
        self.current = self.root

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        element = Element(tag, {name: value or "" for name, value in attrs}, self.current)
        self.current.children.append(element)
        if tag not in VOID:
            self.current = element

    def handle_endtag(self, tag: str) -> None:
        element = self.current
        while element.parent is not None:
            if element.tag == tag:
                self.current = element.parent
                return
            element = element.parent

    def handle_data(self, data: str) -> None:
        self.current.children.append(data)


def parse(file: Path) -> Element:
    builder = TreeBuilder()
    builder.feed(file.read_text(encoding="utf-8"))
    builder.close()
    return builder.root


def content_of(generator: str, page: Element) -> Element:
    for selector in CONTENT[generator]:
        for element in page.descendants():
            if element.tag == selector or (selector.startswith(".") and selector[1:] in element.classes()):
                return element
    return page


def ids_of(heading: Element) -> list[str]:
    """The heading's own id, then that of the section which it opens, then the labels in front of it."""
    holders = [heading]
    section = heading.parent
    if section is not None and section.tag == "section":
        siblings = section.elements()
        before = siblings[: siblings.index(heading)]
        if all(sibling.tag == "span" and not sibling.children for sibling in before):
            holders += [section, *before]
    return [holder.attributes["id"] for holder in holders if holder.attributes.get("id")]


def describe(generator: str, url: str, page: Element) -> dict[str, object] | None:
    """The record of one built page, or None if it is a redirect or shows no marker."""
    metas = [element.attributes for element in page.descendants() if element.tag == "meta"]
    if any(meta.get("http-equiv", "").lower() == "refresh" for meta in metas):
        return None
    markers = sorted(set(MARKER.findall(" ".join(page.texts(set())))))
    if not markers:
        return None
    headings = []
    for element in content_of(generator, page).descendants():
        if element.tag in HEADINGS:
            title = "".join(element.texts(PERMALINK_CLASSES))
            headings.append({"title": " ".join(title.split()), "ids": ids_of(element)})
    noindex = any(meta.get("name") == "robots" and "noindex" in meta.get("content", "") for meta in metas)
    return {"url": url, "noindex": noindex, "markers": markers, "headings": headings}


def record(generator: str, version: str, out: Path, base: str) -> str:
    skipped = AGGREGATES.get(generator, set()) | {"404.html", "404/index.html"}
    pages = {}
    for file in out.rglob("*.html"):
        path = file.relative_to(out).as_posix()
        if path in skipped or not file.is_file():
            continue
        url = base + re.sub(r"/index\.html$", "/", f"/{path}")
        if page := describe(generator, url, parse(file)):
            pages[url] = json.dumps(page, ensure_ascii=False)
    lines = ",\n".join(f"  {pages[url]}" for url in sorted(pages))
    return f'{{"generator": "{generator} {version}", "pages": [\n{lines}\n]}}\n'


def store_html(out: Path, target: Path) -> None:
    """Keeps a build's HTML, without what no reader sees, for the tests of publishing a built site."""
    shutil.rmtree(target, ignore_errors=True)
    for file in out.rglob("*.html"):
        html = file.read_text(encoding="utf-8")
        html = re.sub(r"<!--.*?-->|<(script|style|svg)\b.*?</\1>", "", html, flags=re.DOTALL)
        html = re.sub(r"(<pre\b.*?</pre>)|\s*\n\s*", lambda found: found[1] or "\n", html, flags=re.DOTALL)
        copy = target / file.relative_to(out)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(html.strip() + "\n", encoding="utf-8")


def run(source: Path, program: Path | str, *arguments: Path | str) -> str:
    """Runs a generator in the site's folder, and returns its version."""
    environment = os.environ | {"LC_ALL": "C.UTF-8", "TZ": "UTC", "JEKYLL_ENV": "production"}
    subprocess.run([program, *arguments], cwd=source, env=environment, check=True)
    banner = subprocess.check_output([program, "version" if Path(program).name == "hugo" else "--version"], text=True)
    return str(re.findall(r"\d+\.\d+\.\d+", banner)[0])


def build_mkdocs(source: Path, out: Path, generators: Path) -> str:
    return run(source, generators / "mkdocs/bin/mkdocs", "build", "--quiet", "--site-dir", out)


def build_sphinx(source: Path, out: Path, generators: Path) -> str:
    hosting = source / ".readthedocs.yaml"
    builder = "dirhtml" if hosting.exists() and "builder: dirhtml" in hosting.read_text() else "html"
    folder = min(source.rglob("conf.py"), key=lambda path: len(path.parts)).parent
    return run(source, generators / "sphinx/bin/sphinx-build", "--quiet", "--builder", builder, folder, out)


def build_hugo(source: Path, out: Path, generators: Path) -> str:
    return run(source, generators / "hugo/bin/hugo", "build", "--destination", out)


def build_mdbook(source: Path, out: Path, generators: Path) -> str:
    return run(source, generators / "mdbook/bin/mdbook", "build", "--dest-dir", out)


def build_jekyll(source: Path, out: Path, _generators: Path) -> str:
    return run(source, "jekyll", "build", "--quiet", "--disable-disk-cache", "--destination", out)


BUILDERS: dict[str, Callable[[Path, Path, Path], str]] = {
    "mkdocs": build_mkdocs,
    "sphinx": build_sphinx,
    "hugo": build_hugo,
    "mdbook": build_mdbook,
    "jekyll": build_jekyll,
}


def build(generator: str, source: Path, out: Path, tools: Path) -> str:
    if generator in BUILDERS:
        return BUILDERS[generator](source, out, tools / "generators")
    return str(importlib.import_module("build_node").build(generator, source, out, tools))


def record_fixture(fixture: Path, tools: Path) -> None:
    generator = fixture.parent.name
    out = tools / "generators/builds" / generator / fixture.name
    shutil.rmtree(out, ignore_errors=True)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        source = Path(temporary) / fixture.name
        shutil.copytree(fixture, source, symlinks=True)
        version = build(generator, source, out, tools)
    base_file = fixture.with_suffix(".base")
    base = base_file.read_text().strip().strip("/") if base_file.exists() else ""
    text = record(generator, version, out, f"/{base}" if base else "")
    fixture.with_suffix(".json").write_text(text, encoding="utf-8")
    if fixture.name == "basic":
        store_html(out, SITES / "built" / generator)


def fixtures_named(name: str) -> list[Path]:
    generator, _, fixture = name.strip("/").partition("/")
    found = sorted(path for path in (SITES / generator).glob(fixture or "*") if path.is_dir())
    if generator not in CONTENT or not found:
        sys.exit(f"There is no fixture {name} in {SITES}.")
    return found


def main() -> None:
    tools = Path(sys.argv[1])
    names = sys.argv[2:] or [generator for generator in CONTENT if (SITES / generator).is_dir()]
    for name in names:
        for fixture in fixtures_named(name):
            print(f"Recording {fixture.relative_to(SITES)}", flush=True)
            record_fixture(fixture, tools)


if __name__ == "__main__":
    main()

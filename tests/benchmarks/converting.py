"""Samples of the English and Arabic corpora, as Markdown and as LibreOffice saves them."""

import json
import os
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt
from measuring import Headers, Scopewell, Server, progress, run

FILTERS = {"pdf": "pdf:writer_pdf_Export", "docx": "docx:MS Word 2007 XML"}
# LibreOffice passes over the files after about the 250th.
FILES_IN_A_CALL = 200
MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


@dataclass(frozen=True)
class Corpus:
    name: str
    language: str
    source: str
    questions: str
    pages: int
    """The size of the sample, which has the pages that answer questions first."""


CORPORA = [
    Corpus("xquad-en", "en", "retrieval/xquad/corpus/en", "retrieval/xquad/queries.jsonl", 240),
    Corpus("xquad-ar", "ar", "retrieval/xquad/corpus/ar", "retrieval/xquad/queries.jsonl", 240),
    Corpus("arcd", "ar", "retrieval/arcd/corpus/ar", "retrieval/arcd/queries.jsonl", 240),
    Corpus("aws-docs", "en", "retrieval/aws-docs/corpus/en", "retrieval/aws-docs/queries.jsonl", 100),
    Corpus("crewai-en", "en", "corpora/crewai/docs/v1.15.17/en", "retrieval/site-questions/crewai.jsonl", 100),
    Corpus("crewai-ar", "ar", "corpora/crewai/docs/v1.15.17/ar", "retrieval/site-questions/crewai.jsonl", 100),
]


def folder_for_samples(scratch: Path) -> Path:
    """Converting takes minutes, so SCOPEWELL_SAMPLES may name a folder that keeps its results."""
    return Path(os.environ.get("SCOPEWELL_SAMPLES", scratch / "samples")).resolve()


def paged(server: Server, key: Headers, tool: str, arguments: dict[str, str], field: str) -> Iterator[object]:
    cursor: dict[str, str] = {}
    while True:
        result = server.results([server.tool(tool, arguments | cursor, key)])[0]["structuredContent"]
        yield result[field]
        if "nextCursor" not in result:
            return
        cursor = {"cursor": result["nextCursor"]}


def texts_of(installation: Scopewell) -> dict[str, str]:
    """The Markdown that an agent reads, by the page's path."""
    key, texts = installation.key(), {}
    with installation.listening() as server:
        for listed in paged(server, key, "list_pages", {"project": "docs"}, "pages"):
            assert isinstance(listed, list)
            for page in listed:
                texts[page["path"]] = "".join(map(str, paged(server, key, "get_page", {"uri": page["uri"]}, "text")))
    return texts


def html_of(markdown: str) -> str:
    # LibreOffice would fetch each image.
    return re.sub(r"<img [^>]*>", "", MARKDOWN.render(markdown))


def write_sample(corpus: Corpus, binary: Path, shared: Path, folder: Path, scratch: Path) -> None:
    """Writes the pages as Scopewell serves them, so that no generator's own markup is left to convert."""
    installation = Scopewell(binary, scratch)
    installation.run("publish", shared / corpus.source, "--project", "docs", "--language", corpus.language)
    texts = {path: text for path, text in texts_of(installation).items() if text.strip()}
    questions = [json.loads(line) for line in (shared / corpus.questions).read_text().splitlines()]
    questions = [question for question in questions if question["language"] == corpus.language]
    answering = [path for question in questions for path in question["relevant"] if path in texts]
    others = random.Random(1).sample(sorted(texts), len(texts))
    paths = list(dict.fromkeys(answering + others))[: corpus.pages]
    # LibreOffice writes into one folder.
    names = {path: path.replace("/", "-") for path in paths}
    for kind in ("md", "html"):
        (folder / kind).mkdir(parents=True, exist_ok=True)
    direction = "rtl" if corpus.language == "ar" else "ltr"
    for path, name in names.items():
        (folder / "md" / f"{name}.md").write_text(texts[path])
        body = html_of(texts[path]).replace("<pre>", '<pre dir="ltr">')
        head = '<!DOCTYPE html><html><head><meta charset="utf-8"></head>'
        (folder / "html" / f"{name}.html").write_text(f'{head}<body dir="{direction}">{body}</body></html>')
    with (folder / "questions.jsonl").open("w") as file:
        for question in questions:
            if relevant := [names[path] for path in question["relevant"] if path in names]:
                print(json.dumps(question | {"relevant": relevant}), file=file)


def sample_in(kind: str, corpus: Corpus, binary: Path, shared: Path, scratch: Path) -> Path:
    """The folder of the corpus's sample as `md`, `pdf` or `docx`. Its questions are beside it."""
    folder = folder_for_samples(scratch) / corpus.name
    if not (folder / "questions.jsonl").exists():
        write_sample(corpus, binary, shared, folder, scratch)
    pages = sorted((folder / "html").iterdir())
    missing = [page for page in pages if not (folder / kind / f"{page.stem}.{kind}").exists()]
    for start in range(0, len(missing), FILES_IN_A_CALL):
        progress(f"Converting {corpus.name} to {kind}, from page {start + 1} of {len(missing)}")
        profile = f"-env:UserInstallation={(scratch / 'libreoffice').as_uri()}"
        options = ["--headless", "--infilter=HTML (StarWriter)", "--convert-to", FILTERS[kind]]
        run(["soffice", profile, *options, "--outdir", folder / kind, *missing[start:][:FILES_IN_A_CALL]], scratch)
    return folder / kind

"""Whether pages that LibreOffice has saved as PDF or Word come back whole, and are found as well as their Markdown."""

import html
import re
import sys
import tempfile
import unicodedata
from pathlib import Path

from converting import CORPORA, html_of, sample_in, texts_of
from measuring import Report, Scopewell, progress

BLOCK_TAG = re.compile(r"</?(?:p|h[1-6]|li|t[dh]|pre|br|hr)\b[^>]*>")


def words_of(markdown: str) -> list[str]:
    """The words that a reader sees, each with its letter case and its vowel marks."""
    shown = html.unescape(re.sub(r"<[^>]*>", "", BLOCK_TAG.sub(" ", html_of(markdown))))
    characters = unicodedata.normalize("NFC", shown)
    return "".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in characters).split()


def words_in_order(wanted: list[str], found: list[str]) -> int:
    """The length of their longest common subsequence, with a bit for each wanted word (Hyyrö, 2004)."""
    places: dict[str, int] = {}
    for place, word in enumerate(wanted):
        places[word] = places.get(word, 0) | 1 << place
    every = unmatched = (1 << len(wanted)) - 1
    for word in found:
        matches = unmatched & places.get(word, 0)
        unmatched = ((unmatched + matches) | (unmatched - matches)) & every
    return len(wanted) - unmatched.bit_count()


def publish_and_score(binary: Path, sample: Path, language: str, scratch: Path) -> tuple[dict[str, str], float]:
    installation = Scopewell(binary, scratch)
    installation.run("publish", sample, "--project", "docs", "--language", language)
    scores = installation.run("eval", sample.parent / "questions.jsonl", "--project", "docs")
    return texts_of(installation), scores["languages"][language]["ndcg_at_10"]


def main(binary: Path, shared: Path, kind: str, scratch: Path) -> None:
    report = Report()
    for corpus in CORPORA:
        markdown, converted = (sample_in(each, corpus, binary, shared, scratch) for each in ("md", kind))
        progress(f"Comparing {corpus.name}")
        originals, original_score = publish_and_score(binary, markdown, corpus.language, scratch)
        texts, score = publish_and_score(binary, converted, corpus.language, scratch)
        pairs = [(words_of(text), words_of(texts.get(path, ""))) for path, text in originals.items()]
        in_order = sum(words_in_order(wanted, found) for wanted, found in pairs)
        words = sum(len(wanted) for wanted, _ in pairs)
        name = f"{corpus.name} as {kind}"
        report.figure(f"{corpus.name}: words in {len(originals)} pages", words)
        report.figure(f"{corpus.name}: nDCG@10 of the Markdown", original_score)
        report.figure(f"{name}: nDCG@10", score)
        report.figure(f"{name}: words that came back, for 100", 100 * sum(len(found) for _, found in pairs) / words)
        report.figure(f"{name}: words lost or out of order, %", 100 - 100 * in_order / words)
        report.figure(f"{name}: difference in nDCG@10", abs(score - original_score))
    report.show()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3], Path(folder))

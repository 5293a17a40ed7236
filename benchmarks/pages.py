"""How well a page's article is found. Each folder holds pages, NAME.html, and their articles, NAME.txt."""

import argparse
import re
from collections import Counter
from pathlib import Path
from statistics import mean

import trafilatura
from harness import heading, row

import newsclf

_UNSPACED = "\u3400-\u9fff\u0e00-\u0e7f"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")


def precision_and_recall(texts: list[str], articles: list[str]) -> str:
    scores = []
    for both in zip(texts, articles, strict=True):
        found, wanted = (Counter(_WORD.findall(text.lower())) for text in both)
        shared = (found & wanted).total()
        scores.append((shared / max(found.total(), 1), shared / wanted.total()))
    return ", ".join(f"{mean(column):.3f}" for column in zip(*scores, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    folders = parser.parse_args().folders
    heading("precision, recall", "pages", "newsclf", "trafilatura alone", "marked as partly read")
    for folder in folders:
        pages = sorted(folder.glob("*.html"))
        articles = [page.with_suffix(".txt").read_text("utf-8") for page in pages]
        ours = list(newsclf.read(pages))
        alone = [trafilatura.extract(page.read_bytes(), fast=True, include_comments=False) for page in pages]
        texts = [one.text for one in ours], [text or "" for text in alone]
        scores = (precision_and_recall(own, articles) for own in texts)
        row(folder.name, len(pages), *scores, sum(bool(one.partly_read) for one in ours))


if __name__ == "__main__":
    main()

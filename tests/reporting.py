"""What the tests of evaluations and of their reports share."""

import csv

from bs4 import BeautifulSoup
from conftest import ROOT

NEWS = ROOT / "corpora/sports/en-news.tsv"
GOAL = "The striker scored a late goal to win the cup final"
BANK = "The central bank held interest rates as inflation slowed"


def table(path, rows, header=("label", "text")):
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([header, *rows])
    return path


def read(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def texts(page, selector):
    return [" ".join(found.text.split()) for found in page.select(selector)]

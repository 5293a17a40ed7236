"""The sample news, shuffled, for the tests of topics."""

import csv
import warnings

import numpy as np
from conftest import ROOT

MATCH, RATES = "The goalkeeper saved a penalty in the semifinal", "The central bank raised interest rates"


def examples(name):
    with (ROOT / f"corpora/sports/{name}.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    rows = [rows[place] for place in np.random.default_rng(0).permutation(len(rows))]
    return [row["text"] for row in rows], np.array([row["label"] for row in rows])


TEXTS, LABELS = examples("en-news")


def quietly(call, *arguments, **options):
    with warnings.catch_warnings(action="ignore"):
        return call(*arguments, **options)

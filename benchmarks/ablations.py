"""What each part of the recipe is worth: cross-validation on the training files, with that part left out."""

import csv
import random
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from harness import heading, records, row, workspace

from newsclf.assessment.measuring import evaluate
from newsclf.core.document import Documents
from newsclf.core.notes import muted
from newsclf.core.settings import Settings
from newsclf.training.pipeline import train
from newsclf.training.text.recipe import TEXT, Recipe
from newsclf.training.text.training_set import TrainingSet

FEW, SAMPLES, SCORED = 100, 3, 1500


class Ablation(NamedTuple):
    name: str
    recipe: Recipe = TEXT
    patched: AbstractContextManager = nullcontext()
    """For a part that no constant turns off."""


def without(name: str) -> Recipe:
    return replace(TEXT, components=tuple(one for one in TEXT.components if one.name != name))


def tuned(recipe: Recipe = TEXT, **constants: object) -> Recipe:
    return replace(recipe, params=replace(recipe.params, **constants))


ABLATIONS = [
    Ablation("nothing"),
    Ablation("the embeddings, and all the lexicon", tuned(without("embeddings"), use_lexicon=False)),
    *(Ablation(one.name, without(one.name)) for one in TEXT.components[1:]),
    Ablation("stacking: Platt scaling alone", replace(TEXT, fixed_ratios=True)),
    Ablation("the head start", tuned(head_start=0)),
    Ablation("the log-count ratio in the scale", tuned(ratio_floor=1000)),
    Ablation(
        "idf",
        patched=patch(
            "newsclf.training.text.training_set.inverse_document_frequency", lambda df, _: np.ones_like(df)
        ),
    ),
    Ablation(
        "sublinear tf", patched=patch("newsclf.training.text.trainer.sublinear_tf", lambda counts: counts)
    ),
    Ablation(
        "bigrams",
        patched=patch("newsclf.terms.vectorizer._find_bigrams", lambda *_: np.zeros((0, 2), np.int32)),
    ),
    Ablation("character n-grams", tuned(use_char_ngrams=False)),
    Ablation("keeping small data's rare terms", tuned(small_corpus=0)),
    Ablation("the lexicon's share of the norm", tuned(lexicon_share=0)),
    Ablation("the base of the norm", tuned(base=1e-6)),
    Ablation("tempering", patched=patch("newsclf.model.thresholds.fit_tempering", lambda *_: (1, 0))),
    Ablation("rough fits", tuned(tags_tolerance=0.01, softmax_tolerance=0.01, embedding_tolerance=0.01)),
    Ablation("sparse weights", tuned(dense_from=0, few_scores=1000)),
    Ablation("the embeddings' sample", patched=patch("newsclf.training.text.embeddings._SAMPLE_SIZE", 10**9)),
    Ablation("the preconditioner", patched=patch.object(TrainingSet, "_preconditioner", lambda *_: 1.0)),
]


def tasks(corpora: Path) -> Iterator[Documents]:
    with (corpora / "peers.tsv").open() as table:
        for cells in csv.DictReader(table, delimiter="\t"):
            name, _, positive = cells["task"].partition(":")
            texts, labels = zip(*records(corpora / name / "train.jsonl.gz", positive or None), strict=True)
            yield Documents(list(texts), labels=list(labels))


def measure(documents: Documents, recipe: Recipe) -> list[float]:
    """Give the out-of-fold errors, log loss and CPU time. Then the first two from a few examples."""
    start = time.process_time()
    whole = train(documents, Settings(), every_fold=True, recipe=recipe).held_out
    seconds, errors, loss = time.process_time() - start, 0, 0.0
    for seed in range(SAMPLES):
        rows = random.Random(seed).sample(range(len(documents)), len(documents))
        labels = sorted(set(documents.labels))
        few = [row for label in labels for row in [r for r in rows if documents.labels[r] == label][:2]]
        few += [row for row in rows[:FEW] if row not in few]
        rest = [row for row in rows[FEW : FEW + SCORED] if row not in few]
        found = evaluate(
            train(documents.take(few), Settings(), recipe=recipe).model, documents.take(rest), None
        )
        errors, loss = errors + found.errors, loss + found.log_loss
    return [whole.errors + 5, whole.log_loss, seconds, errors + 5, loss]


if __name__ == "__main__":
    with workspace(__doc__) as folder, muted():
        data, usual = list(tasks(folder)), None
        measure(data[-1].take(range(500)), TEXT)  # so that loading the lexicon isn't timed
        heading("left out", "errors", "log loss", "time", f"errors from {FEW} examples", "their log loss")
        for name, recipe, patched in ABLATIONS:
            with patched:
                found = np.array([measure(documents, recipe) for documents in data])
            usual = found if usual is None else usual
            changes = [geometric_mean(column) - 1 for column in (found / usual).T]
            changes[2] = found[:, 2].sum() / usual[:, 2].sum() - 1
            if found is not usual:
                row(name, *(f"{change:+.1%}".replace("-", "−") for change in changes))

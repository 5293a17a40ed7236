"""Learns from text: counts its terms once, then fits the whole, or all but some held-out documents."""

from collections.abc import Iterator
from concurrent.futures import Executor
from functools import reduce

import numpy as np
from scipy import sparse

from newsclf.core.arrays import Flags, Floats, Integers, Sparse
from newsclf.core.settings import Settings
from newsclf.model.text_weights import saturate
from newsclf.numeric.calibration import Calibration
from newsclf.numeric.folds import split
from newsclf.terms.ngrams import is_mark, readable
from newsclf.terms.vectorizer import vectorize
from newsclf.training.examples import Examples
from newsclf.training.heldout import Trial
from newsclf.training.text.fitting import Fitter, TermFit
from newsclf.training.text.scaling import presence
from newsclf.training.trainer import Giveaway, Trainer, fold_count

_MOST_TERMS = 1_000_000
_MOST_WEIGHTS = 4_000_000
_FEWEST_TERMS = 50_000
_SMALL_CORPUS = 2_000_000  # characters, below which a pair or piece seen once is worth keeping
_PENALTY, _PENALTY_FOR_MANY = 0.02, 0.05
_MOST_GIVEAWAYS = 5


class TextTrainer(Trainer):
    def __init__(
        self, examples: Examples, settings: Settings, threads: Executor, mark_weight: float = 1.0
    ) -> None:
        self.examples, self.settings = examples, settings
        documents, labels = examples.documents, len(examples.labelling.names)
        least_count = 1 if sum(map(len, documents.texts + documents.marks)) < _SMALL_CORPUS else 2
        most_terms = (
            _MOST_TERMS if labels == 2 else min(max(_MOST_WEIGHTS // labels, _FEWEST_TERMS), _MOST_TERMS)
        )
        corpus = vectorize(documents.texts, documents.marks, most_terms, least_count, threads)
        vocabulary = corpus.vocabulary
        self.copies = corpus.copies
        self.folds = split(examples.strata, corpus.contents, corpus.copies, fold_count(len(documents)))
        self.needs_calibration = not settings.plain
        usual_penalty = 0.0 if settings.plain else _PENALTY if labels == 2 else _PENALTY_FOR_MANY
        self.penalty = usual_penalty if settings.penalty is None else settings.penalty

        marks = np.array(list(map(is_mark, vocabulary.words)))
        holds_mark = np.append(marks, marks[vocabulary.pairs].any(axis=1))
        self._emphasis = np.where(holds_mark, mark_weight, 1).astype(np.float32)
        self._blocks = [corpus.counts(rows, threads) for rows in self.folds]
        self._in_file_order = corpus.counts(np.arange(len(examples)), threads) if settings.plain else None
        if not settings.plain:
            for block in self._blocks:
                block.data = saturate(block.data)
                block.data *= self._emphasis[block.indices]

        entries = sum(block.nnz for block in self._blocks)
        self._fitter = Fitter(
            vocabulary, corpus.pieces, least_count, self.penalty, entries, settings, examples, self._emphasis
        )
        self.usual = Calibration(np.eye(1 if settings.plain else 2 + self._fitter.is_cheap)[0])
        self._labels, self._dropped = labels, corpus.dropped_words()
        self._holders: Floats = reduce(np.add, map(self._holders_in, self._blocks, self.folds))

    def fit(self, without: int | None = None) -> TermFit:
        if without is None and self._in_file_order is not None:
            return self._fitter.fit([self._in_file_order], np.arange(len(self.examples)), self._holders)
        blocks = [block for fold, block in enumerate(self._blocks) if fold != without]
        holders = self._holders
        if without is not None:
            holders = holders - self._holders_in(self._blocks[without], self.folds[without])
        return self._fitter.fit(blocks, self.rows_without(without), holders)

    def hold_out(self, fold: int) -> Trial:
        rows = self.folds[fold]
        return self.fit(fold).tried_on(self._blocks[fold], rows, self._dropped[rows])

    def hold_out_chosen(self, chosen: Flags) -> Trial:
        """Hold out any documents."""
        rows, amounts = np.concatenate(self.folds), sparse.vstack(self._blocks, format="csr")
        seen, unseen = np.flatnonzero(~chosen[rows]), np.flatnonzero(chosen[rows])
        fit = self._fitter.fit([amounts[seen]], rows[seen], self._holders_in(amounts[seen], rows[seen]))
        return fit.tried_on(amounts[unseen], rows[unseen], self._dropped[rows[unseen]])

    def giveaways(self) -> list[Giveaway]:
        return [giveaway for label in range(self._labels) for giveaway in self._giveaways_of(label)]

    def _holders_in(self, block: Sparse, rows: Integers) -> Floats:
        """Terms × labels, then all: how many of a block's documents hold the term."""
        members = np.pad(self.examples.members[rows], ((0, 0), (0, 1)), constant_values=True).astype(
            np.float32
        )
        if self.examples.weights is not None:
            members *= self.examples.weights[rows, None]
        return np.asarray(presence(block).T @ members)

    def _giveaways_of(self, label: int) -> Iterator[Giveaway]:
        total, documents = self._holders[0, label], self._holders[0, -1]  # every document holds the edge
        usual = 0.4 if self._labels == 2 else 0.8  # a narrow topic rightly has words of its own
        # Among so many terms, some fall wholly within one label by chance.
        past_chance = np.log(1000 * len(self._holders)) / np.log((documents + 1) / total)
        terms = np.flatnonzero(self._holders[:, label] >= max(usual * total, past_chance, 10))
        holders = self._holders[terms]
        inside = holders[:, label] / total
        outside = (holders[:, -1] - holders[:, label]) / (documents - total)
        telling = np.flatnonzero(outside <= 0.005 * inside)
        taken: set[str] = set()
        for place in telling[np.argsort(-inside[telling], kind="stable")]:
            words = self._fitter.vocabulary.words_of(terms[place])
            # A word and its pairs are one finding. A mark isn't in the text, so no user could remove it.
            if len(taken) < _MOST_GIVEAWAYS and taken.isdisjoint(words) and not any(map(is_mark, words)):
                taken.update(words)
                yield Giveaway(readable(words), label, float(inside[place]), self._first_holder(terms[place]))

    def _first_holder(self, term: int) -> int:
        holders = [
            rows[block.indptr.searchsorted(np.flatnonzero(block.indices == term), "right") - 1]
            for rows, block in zip(self.folds, self._blocks, strict=True)
        ]
        return int(np.concatenate(holders).min())

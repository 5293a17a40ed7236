"""Learns from text: counts its terms once, then fits the whole, or all but some held-out documents."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain
from math import isqrt
from operator import add
from typing import NamedTuple

import numpy as np
from scipy import sparse

from newsclf.core.arrays import Integers, Sparse
from newsclf.core.settings import Settings
from newsclf.model.evidence import Evidence
from newsclf.model.text_weights import TextWeights, saturate
from newsclf.numeric.ascent import Solution
from newsclf.numeric.calibration import Calibration
from newsclf.numeric.folds import split
from newsclf.numeric.outputs import SOFTMAX
from newsclf.terms import lexicon
from newsclf.terms.vectorizer import Corpus, vectorize
from newsclf.terms.vocabulary import Vocabulary
from newsclf.training.examples import Examples
from newsclf.training.heldout import Trial
from newsclf.training.text.design import Block, Design, Sample, presence
from newsclf.training.text.fitting import Objective, Opinions, PlainObjective
from newsclf.training.text.folding import fold
from newsclf.training.text.giveaways import giveaways
from newsclf.training.text.meanings import Meanings
from newsclf.training.trainer import Giveaway, Trainer, fold_count

_MOST_TERMS = 1_000_000
_MOST_WEIGHTS = 8_000_000
_FEWEST_TERMS = 200_000
_SMALL_CORPUS = 2_000_000  # characters, below which a pair or piece seen once is worth keeping
_PENALTY, _PENALTY_OF_SOFTMAX = 0.02, 0.05
_WORDS_A_BLOCK = 8_000_000
_FEW_SCORES, _COMMON_FROM = 4, 20


class _Limits(NamedTuple):
    """What keeps the number of weights in step with the size of the data."""

    scores: int
    most_terms: int
    least_count: int
    """Of a pair or a piece that is kept."""
    common_from: int
    """How many documents must hold a term for it to have a weight for every label."""

    @classmethod
    def of(cls, examples: Examples, settings: Settings) -> "_Limits":
        documents, scores = examples.documents, len(examples.prior)
        least_count = 1 if sum(map(len, documents.texts + documents.marks)) < _SMALL_CORPUS else 2
        most_terms = min(_MOST_WEIGHTS // scores, _MOST_TERMS)
        # Only Newton's method takes rare terms without a weight for every label.
        if scores <= _FEW_SCORES or settings.solver != "newton" or settings.plain:
            return cls(scores, max(most_terms, _FEWEST_TERMS // 4), least_count, 0)
        # A rare term costs its documents times their labels, and a common one all the labels.
        common_from = min(max(_COMMON_FROM, isqrt(2 * scores)), len(examples))
        return cls(scores, max(most_terms, _FEWEST_TERMS), least_count, common_from)


@dataclass(frozen=True)
class _TextFit:
    opinions: Opinions
    vocabulary: Vocabulary
    plain: bool

    @property
    def solution(self) -> Solution:
        return self.opinions.solution

    def weights(self, calibration: Calibration) -> TextWeights:
        return fold(self.opinions, calibration, self.vocabulary, self.plain)


class TextTrainer(Trainer):
    generalises = True
    """Whether words that training never saw are weighed, by their pieces and by the lexicon."""

    def __init__(self, examples: Examples, settings: Settings, threads: Executor) -> None:
        self.examples, self.settings = examples, settings
        documents, limits = examples.documents, _Limits.of(examples, settings)
        corpus = vectorize(
            documents.texts, documents.marks, limits.most_terms, limits.least_count, threads, self.generalises
        )
        self._vocabulary, self._dropped = corpus.vocabulary, corpus.dropped_words()
        self.copies, self._disguised = corpus.copies, corpus.disguised
        self.folds = self._split(corpus)
        self.needs_calibration = not settings.plain
        usual_penalty = (
            0.0 if settings.plain else _PENALTY_OF_SOFTMAX if examples.output is SOFTMAX else _PENALTY
        )
        self.penalty = usual_penalty if settings.penalty is None else settings.penalty

        # A large fold is several blocks, so that the copies made in working on one stay small.
        runs = [np.array_split(rows, corpus.words_in(rows) // _WORDS_A_BLOCK + 1) for rows in self.folds]
        self._fold_of = [fold for fold, own in enumerate(runs) for _ in own]
        amounts = list(threads.map(partial(self._amounts, corpus), chain(*runs)))
        frequencies = reduce(add, (np.bincount(part.indices, minlength=part.shape[1]) for part in amounts))
        has_lexicon = self.generalises and not settings.plain
        known = lexicon.select(corpus.vocabulary, frequencies) if has_lexicon else lexicon.load(())
        meanings = Meanings.find(known, corpus.vocabulary)
        samples = list(threads.map(partial(Sample.of, examples, meanings), chain(*runs), amounts))
        # All that needs no pieces is done by now, as they are the last to be ready.
        least_holders = 1 if settings.plain else limits.least_count
        self._design = design = Design.of(
            examples, corpus.pieces.result(), meanings, frequencies, limits.common_from, least_holders
        )
        self._blocks = list(threads.map(design.block, chain(*runs), amounts, samples))

        self._objective = self._objective_of(design, sum(part.nnz for part in amounts) * limits.scores)
        self.usual = self._objective.usual

    def fit(self, without: int | None = None) -> _TextFit:
        blocks = [block for fold, block in zip(self._fold_of, self._blocks, strict=True) if fold != without]
        if self.settings.plain and without is None:
            blocks = [self._block(np.argsort(self.rows_without(None)))]
        return _TextFit(self._objective.fit(blocks), self._vocabulary, self.settings.plain)

    def hold_out(self, fold: int) -> Trial:
        opinions, blocks = self.fit(fold).opinions, zip(self._fold_of, self._blocks, strict=True)
        return Trial.joined([self._trial(opinions, block) for own, block in blocks if own == fold])

    def giveaways(self) -> list[Giveaway]:
        return list(giveaways(self._blocks, self._design.common, self._vocabulary))

    def _split(self, corpus: Corpus) -> list[Integers]:
        return split(self.examples.strata, corpus.contents, corpus.copies, fold_count(len(self.examples)))

    def _amounts(self, corpus: Corpus, rows: Integers) -> Sparse:
        counts = corpus.counts(rows)
        counts.data = counts.data if self.settings.plain else saturate(counts.data)
        return counts

    def _objective_of(self, design: Design, cost: int) -> Objective:
        kind = PlainObjective if self.settings.plain else Objective
        return kind(design, self.settings, self.penalty, cost)

    def _block(self, places: Integers) -> Block:
        """Make a block of documents, by their places in the folds put end to end."""
        amounts = sparse.vstack([block.amounts for block in self._blocks], format="csr")[places]
        rows, design = self.rows_without(None)[places], self._design
        return design.block(rows, amounts, Sample.of(self.examples, design.meanings, rows, amounts))

    def _trial(self, opinions: Opinions, block: Block) -> Trial:
        word_counts, design = self._vocabulary.word_counts, self._design
        known, known_pieces = np.split(opinions.layout.used, [design.terms])
        known = known | (design.meanings.rarity > 0)
        has_known_piece = np.pad(design.pieces @ known_pieces > 0, (0, len(known) - design.pieces.shape[0]))
        is_word = word_counts == 1
        kinds = [is_word & known, (word_counts == 2) & known, is_word & ~known, has_known_piece & ~known]
        words, phrases, unknown, partly_known = (presence(block.amounts) @ np.array(kinds, np.float32).T).T
        unknown += self._dropped[block.rows]
        evidence = Evidence(words, phrases, unknown, partly_known, self._disguised[block.rows])
        return Trial(block.rows, opinions.of(block), evidence)

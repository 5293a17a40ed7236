"""Fits text: from term counts, through their scaling and the solver, to weights that score."""

from concurrent.futures import Executor
from dataclasses import replace
from functools import reduce

import numpy as np

from newsclf.arrays import Flags, Floats, Integers, Sparse
from newsclf.document import Documents
from newsclf.learner import Fitted, Giveaway, Trial, climb, fold_count
from newsclf.numeric.ascent import Fit
from newsclf.numeric.calibration import Calibration
from newsclf.numeric.folds import deal
from newsclf.numeric.likelihood import Likelihood
from newsclf.numeric.logistic import indicators
from newsclf.settings import Settings
from newsclf.text.scaling import ScaledCounts, log_count_ratios, presence, rarity
from newsclf.text.terms import is_mark, readable
from newsclf.text.vectorizer import vectorize
from newsclf.text.vocabulary import Vocabulary
from newsclf.text.weights import TextWeights, saturate
from newsclf.verdict import Evidence

_MOST_TERMS = 1_000_000
_MOST_WEIGHTS = 3_500_000
_FEWEST_TERMS = 50_000
_SMALL_CORPUS = 2_000_000  # characters, below which a pair or piece seen once is worth keeping
_PENALTY = 0.02

# The tolerance, and Newton's inner steps. Where a step is dear, a rough fit makes no more errors.
_THOROUGH = 0.005, 100
_ROUGH = 0.04, 3
_DEAR_STEP = 10_000_000  # multiplications


class TextLearner:
    def __init__(
        self, documents: Documents, answers: Integers, labels: int, settings: Settings, threads: Executor
    ) -> None:
        self._settings, self._answers, self._labels = settings, answers, labels
        self._least_count = 1 if sum(map(len, documents.texts + documents.marks)) < _SMALL_CORPUS else 2
        most_terms = (
            _MOST_TERMS if labels == 2 else min(max(_MOST_WEIGHTS // labels, _FEWEST_TERMS), _MOST_TERMS)
        )
        counts = vectorize(documents.texts, documents.marks, most_terms, self._least_count, threads)
        self._vocabulary, self._pieces = counts.vocabulary, counts.pieces
        self.copies = counts.copies
        self.folds = deal(answers, counts.contents, counts.copies, fold_count(len(documents)))
        self.needs_calibration = not settings.plain
        self.penalty = (0.0 if settings.plain else _PENALTY) if settings.penalty is None else settings.penalty
        self._effort = _ROUGH if labels > 2 and counts.documents.nnz * labels > _DEAR_STEP else _THOROUGH

        if not settings.plain:
            counts.documents.data = saturate(counts.documents.data)
        self._in_file_order = counts.documents if settings.plain else None
        self._blocks = [counts.documents[rows] for rows in self.folds]
        self._holders: Floats = reduce(np.add, threads.map(self._holders_in, range(len(self.folds))))

    def hold_out(self, fold: int) -> Trial:
        others = [number for number in range(len(self.folds)) if number != fold]
        holders = self._holders - self._holders_in(fold)
        rows = np.concatenate([self.folds[number] for number in others])
        features, inputs, used, _ = self._fit([self._blocks[number] for number in others], rows, holders)
        block = self._blocks[fold]
        unseen = replace(features, blocks=[block])
        return Trial(np.stack([unseen.scores(weights) for weights in inputs]), self._evidence(block, used))

    def fit(self) -> Fitted:
        if self._in_file_order is None:
            blocks, rows = self._blocks, np.concatenate(self.folds)
        else:
            blocks, rows = [self._in_file_order], np.arange(len(self._answers))
        features, inputs, used, fit = self._fit(blocks, rows, self._holders)

        def weights(calibration: Calibration | None) -> TextWeights:
            if calibration is None:
                return self._weights(features, inputs[0], used)
            blend = np.tensordot(calibration.slopes.astype(np.float32), inputs, 1)
            blend[-1] += calibration.bias
            return self._weights(features, blend, used)

        return Fitted(fit, weights)

    def giveaways(self) -> list[Giveaway]:
        totals = np.bincount(self._answers, minlength=self._labels)
        everywhere = self._holders.sum(axis=1)
        usual = 0.4 if self._labels == 2 else 0.8  # a narrow topic rightly has words of its own
        found = []
        for label, total in enumerate(totals.tolist()):
            terms = np.flatnonzero(self._holders[:, label] >= max(usual * total, 10))
            inside = self._holders[terms, label]
            outside = (everywhere[terms] - inside) / (len(self._answers) - total)
            telling = np.flatnonzero(outside <= 0.005 * inside / total)
            taken: set[str] = set()
            for place in telling[np.argsort(-inside[telling], kind="stable")]:
                words = self._vocabulary.words_of(terms[place])
                # A word and its pairs are one finding. A mark isn't in the text, so no user could remove it.
                if len(taken) < 5 and taken.isdisjoint(words) and not any(map(is_mark, words)):
                    taken.update(words)
                    share, example = float(inside[place]) / total, self._holder_of(terms[place])
                    found.append(Giveaway(readable(words), label, share, example))
        return found

    def _holder_of(self, term: int) -> int:
        holders = (
            rows[block.indptr.searchsorted(np.flatnonzero(block.indices == term), "right") - 1]
            for rows, block in zip(self.folds, self._blocks, strict=True)
        )
        return int(np.concatenate(list(holders)).min())

    def _holders_in(self, fold: int) -> Floats:
        """Terms × labels: how many of a fold's documents hold the term."""
        block = self._blocks[fold]
        cells = block.indices * np.int64(self._labels)
        cells += self._answers[self.folds[fold]].repeat(np.diff(block.indptr))
        holders = np.bincount(cells, minlength=block.shape[1] * self._labels)
        return holders.astype(np.float32).reshape(-1, self._labels)

    def _fit(
        self, blocks: list[Sparse], rows: Integers, holders: Floats
    ) -> tuple[ScaledCounts, Floats, Flags, Fit]:
        """Give the features, the folded weights of each input to the calibration, and the terms used."""
        words = self._pieces.shape[0]
        holders = np.concatenate([holders, self._pieces.T @ holders[:words]])
        frequencies = holders.sum(axis=1)
        used = frequencies >= self._least_count
        used[:words] = frequencies[:words] > 0
        used[0] = False
        targets = indicators(self._answers[rows], self._labels)
        if self._settings.plain:
            features = ScaledCounts.plain(blocks, self._pieces)
            fit = climb(Likelihood(features, targets.astype(float), self.penalty), self._settings, 1e-6)
            used[1:] = True
            return features, features.folded(fit.weights * features.scale)[None], used, fit

        totals = np.bincount(self._answers[rows], minlength=self._labels).astype(np.float32) + 0.5
        idf, ratios = rarity(frequencies, len(rows)), log_count_ratios(holders, totals)
        features = ScaledCounts.scaled(blocks, self._pieces, idf, ratios, used)
        prior = np.log(totals / totals[0])[-targets.shape[1] :]
        fit = climb(Likelihood(features, targets, self.penalty, prior), self._settings, *self._effort)

        inputs = np.zeros((2, *fit.weights.shape), np.float32)
        features.folded(np.multiply(fit.weights, features.scale, out=inputs[0]))[-1] += prior
        # Naive Bayes errs in other places than the fit does, so the calibration gains by blending it in.
        terms = features.terms
        np.multiply(ratios[:terms], ((idf / idf.max()) ** 2 * used)[:terms, None], out=inputs[1, :terms])
        return features, inputs, used, fit

    def _evidence(self, block: Sparse, used: Flags) -> Evidence:
        word_counts, known = self._vocabulary.word_counts, used[: block.shape[1]]
        is_word, is_phrase = word_counts == 1, word_counts == 2
        has_known_piece = np.zeros_like(known)
        has_known_piece[: self._pieces.shape[0]] = self._pieces @ used[block.shape[1] :] > 0
        kinds = [
            is_word & known,
            is_phrase & known,
            is_word & ~known,
            has_known_piece & ~known,
        ]
        return Evidence(*(presence(block) @ np.array(kinds, np.float32).T).T)

    def _weights(self, features: ScaledCounts, folded: Floats, used: Flags) -> TextWeights:
        """Keep what was used, at the precision of the file, so that a saved model scores as this one does."""
        vocabulary, plain = self._vocabulary, self._settings.plain
        used[0] = True
        terms, pieces = np.split(np.flatnonzero(used), [np.count_nonzero(used[: len(vocabulary)])])
        precision = np.float64 if plain else np.float16 if np.abs(folded).max() < 60_000 else np.float32
        lengths = np.sqrt(features.squares).astype(np.float16)
        return TextWeights(
            Vocabulary(
                vocabulary.words,
                vocabulary.pairs[used[len(vocabulary.words) : len(vocabulary)]],
                [vocabulary.pieces[piece] for piece in (pieces - len(vocabulary)).tolist()],
            ),
            bias=folded[-1].astype(float),
            weights=folded[terms].astype(precision),
            lengths=lengths[terms],
            piece_weights=folded[pieces].astype(precision),
            piece_lengths=lengths[pieces],
            frequencies=self._holders[terms].sum(axis=1).astype(np.int32),
            base=features.base,
            plain=plain,
        )

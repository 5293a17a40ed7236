"""One fit to term counts: their scaling, the ascent, and the weights that come of it."""

from dataclasses import dataclass, replace

import numpy as np

from newsclf.core.arrays import Flags, Floats, Integers, Sparse
from newsclf.core.settings import Settings
from newsclf.model.evidence import Evidence
from newsclf.model.text_weights import TextWeights
from newsclf.model.weight_tables import DenseTable
from newsclf.numeric.ascent import Solution
from newsclf.numeric.calibration import Calibration
from newsclf.numeric.likelihood import Likelihood
from newsclf.terms.vocabulary import Vocabulary
from newsclf.training.examples import Examples
from newsclf.training.heldout import Trial
from newsclf.training.text.scaling import ScaledCounts, log_count_ratios, presence, rarity
from newsclf.training.trainer import run_solver

# What one pass over the counts costs, in multiplications.
_CHEAP, _DEAR = 1_000_000, 10_000_000

# The tolerance, and Newton's inner steps. Where a pass is dear, a rough fit makes no more errors.
_THOROUGH = 0.005, 100
_ROUGH = 0.02, 4
_ROUGHEST, _MANY_LABELS = (0.05, 3), 30


@dataclass(frozen=True)
class Fitter:
    """What the fits of all the folds share."""

    vocabulary: Vocabulary
    pieces: Sparse
    least_count: int
    penalty: float
    entries: int
    """How many counts the whole corpus has."""
    settings: Settings
    examples: Examples
    emphasis: Floats
    """What each term's amounts were multiplied by. In its weight, scoring needn't know of it."""

    @property
    def is_cheap(self) -> bool:
        return self.entries * len(self.examples.labelling.names[self.examples.output.scored]) <= _CHEAP

    def fit(self, blocks: list[Sparse], rows: Integers, holders: Floats) -> "TermFit":
        """`holders` is terms × labels, then all: how many of these documents hold each term."""
        words, labels, output = self.pieces.shape[0], holders.shape[1] - 1, self.examples.output
        holders = np.concatenate([holders, self.pieces.T @ holders[:words]])
        frequencies = holders[:, -1]
        targets, counts = self.examples.targets(rows), self.examples.weights_of(rows)
        if self.settings.plain:
            features = ScaledCounts.plain(blocks, self.pieces)
            fit = run_solver(
                Likelihood(features, targets.astype(float), output, self.penalty, 0.0, counts),
                self.settings,
                1e-6,
            )
            folded = features.folded(fit.weights * features.scale)
            return TermFit(self, features, fit, folded[None], frequencies > 0, frequencies)

        used = frequencies > self.least_count - 0.99
        used[:words] = frequencies[:words] > 0.01
        weighed = np.append(False, used[1:])  # the edge is in every document, so it says nothing
        documents = len(rows) if counts is None else float(counts.sum())
        totals = np.average(self.examples.members[rows], axis=0, weights=counts) * documents
        shares = ((totals + 0.5) / (documents + 1)).astype(np.float32)
        idf = rarity(frequencies, documents)
        ratios = log_count_ratios(holders[:, :-1][:, output.scored], frequencies, shares[output.scored])
        features = ScaledCounts.scaled(blocks, self.pieces, idf, ratios, weighed)
        prior = output.prior(shares)
        cost, terms = self.entries * targets.shape[1], features.terms
        effort = (
            _THOROUGH if labels == 2 or cost <= _DEAR else _ROUGH if labels <= _MANY_LABELS else _ROUGHEST
        )

        def climbed(scaled: ScaledCounts) -> tuple[Solution, Floats]:
            fit = run_solver(
                Likelihood(scaled, targets, output, self.penalty, prior, counts), self.settings, *effort
            )
            folded = scaled.folded(fit.weights * scaled.scale)
            folded[-1] += prior
            return fit, folded

        fit, folded = climbed(features)
        # Other opinions err in other places, so the calibration gains by blending them in: naive Bayes', and
        # where it is cheap, that of a fit to words and pairs in which common ones count as much as rare.
        bayes = np.zeros_like(folded)
        bayes[:terms] = ratios[:terms] * ((idf / idf.max()) ** 2 * weighed)[:terms, None]
        inputs = [folded, bayes]
        if self.is_cheap:
            scale = features.scale.copy()
            scale[:terms] *= (idf.mean() / idf)[:terms, None]
            scale[terms:-1] = 0
            inputs.append(climbed(replace(features, scale=scale))[1])
        return TermFit(self, features, fit, np.stack(inputs), used, frequencies)


@dataclass(frozen=True)
class TermFit:
    fitter: Fitter
    features: ScaledCounts
    solution: Solution
    inputs: Floats
    """The folded weights of each input to the calibration."""
    used: Flags
    """Which terms, then pieces, were seen often enough to have a weight."""
    frequencies: Floats

    def tried_on(self, block: Sparse, rows: Integers, dropped_words: Integers) -> Trial:
        unseen = replace(self.features, blocks=[block])
        word_counts, pieces = self.fitter.vocabulary.word_counts, self.fitter.pieces
        known, known_pieces = np.split(self.used, [self.features.terms])
        has_known_piece = np.pad(pieces @ known_pieces > 0, (0, len(known) - pieces.shape[0]))
        is_word = word_counts == 1
        kinds = [is_word & known, (word_counts == 2) & known, is_word & ~known, has_known_piece & ~known]
        evidence = Evidence(*(presence(block) @ np.array(kinds, np.float32).T).T)
        evidence = evidence._replace(unknown_words=evidence.unknown_words + dropped_words)
        return Trial(rows, np.stack([unseen.scores(weights) for weights in self.inputs]), evidence)

    def weights(self, calibration: Calibration) -> TextWeights:
        """Keep what was used, at the precision of the file, so that a saved model scores as this one does."""
        vocabulary, plain, emphasis = self.fitter.vocabulary, self.fitter.settings.plain, self.fitter.emphasis
        folded = np.tensordot(calibration.slopes.astype(self.inputs.dtype), self.inputs, 1)
        bias = folded[-1].astype(float) + calibration.bias
        kept = self.used | (np.arange(len(self.used)) < len(vocabulary.words))
        terms, pieces = np.split(np.flatnonzero(kept), [np.count_nonzero(kept[: len(vocabulary)])])
        precision = np.float64 if plain else np.float16 if np.abs(folded).max() < 10_000 else np.float32
        lengths = np.sqrt(self.features.squares)
        return TextWeights(
            Vocabulary(
                vocabulary.words,
                vocabulary.pairs[self.used[len(vocabulary.words) : len(vocabulary)]],
                [vocabulary.pieces[piece] for piece in (pieces - len(vocabulary)).tolist()],
            ),
            bias=bias,
            weights=DenseTable((folded[terms] * emphasis[terms, None]).astype(precision)),
            lengths=(lengths[terms] * emphasis[terms]).astype(np.float16),
            piece_weights=DenseTable(folded[pieces].astype(precision)),
            piece_lengths=lengths[pieces].astype(np.float16),
            frequencies=self.frequencies[terms].astype(np.int32),
            base=self.features.base,
            plain=plain,
        )

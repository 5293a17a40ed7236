"""One fit to term counts: their scaling, the ascent, and the opinions that come of it."""

from dataclasses import dataclass, replace

import numpy as np

from newsclf.core.arrays import Flags, Floats
from newsclf.core.settings import Settings
from newsclf.numeric.ascent import Ascent, Solution
from newsclf.numeric.calibration import Calibration
from newsclf.numeric.likelihood import Likelihood, Matrix
from newsclf.numeric.newton import newton
from newsclf.training.text.design import Block, Design
from newsclf.training.text.features import Layout, Lengths, Rows, TextFeatures
from newsclf.training.text.scaling import Statistics
from newsclf.training.trainer import run_solver

# What one pass over the counts costs, in multiplications.
_CHEAP, _DEAR = 1_000_000, 10_000_000

# The tolerance, and Newton's inner steps. Where a pass is dear, a rough fit makes no more errors.
_THOROUGH = 0.005, 100
_ROUGH = 0.02, 4
_ROUGHEST, _MANY_LABELS = (0.05, 3), 30

_MEANING_PENALTY = 0.5
_MEANING_ASCENT = Ascent(tolerance=0.01, inner_steps=10)
_HEAD_START = 0.5
"""The terms are fitted on top of this much of the meaning's score, so they learn what the lexicon lacks."""
_USUAL_SLOPES = 1.2, 2.5
"""For the terms and the meaning: the likeliest over ten tasks, from 3 to 32 examples a label."""


@dataclass(frozen=True)
class Opinions:
    """Weights that err in different places, so that the calibration gains by blending them."""

    solution: Solution
    weights: Floats
    """Opinions × weights, which already hold their scale."""
    meaning: Floats
    """The last opinion: a coefficient for each of the lexicon's dimensions, and a bias."""
    layout: Layout
    lengths: Lengths
    frequencies: Floats
    used: Flags
    """Which columns were seen often enough to have a weight."""

    def of(self, block: Block) -> Floats:
        rows = Rows([block], self.layout, self.lengths)
        meaning = rows.meaning_scores(self.meaning[:-1]) + self.meaning[-1]
        return np.stack([*(rows.scores(weights.copy()) for weights in self.weights), meaning])


@dataclass(frozen=True)
class Objective:
    """What the fits of all the folds share."""

    design: Design
    settings: Settings
    penalty: float
    least_count: int
    cost: int
    """Of one pass over the whole corpus, in multiplications."""

    @property
    def usual(self) -> Calibration:
        return Calibration(np.array([_USUAL_SLOPES[0], 0, *[0] * (self.cost <= _CHEAP), _USUAL_SLOPES[1]]))

    def fit(self, blocks: list[Block]) -> Opinions:
        design, counted = self.design, Statistics.of(self.design, blocks)
        used = self._used(counted)
        factors = used.astype(np.float32)
        factors[0] = 0  # the edge is in every document, so it says nothing
        scale, lengths = counted.scaled(factors, blocks[0])
        features = TextFeatures(Rows(blocks, counted.layout, lengths), scale)
        prior = design.examples.output.prior(counted.shares)

        meaning = self._fit_meaning(features.documents, prior)
        head_start = _HEAD_START * (features.documents.meaning_scores(meaning[:-1]) + meaning[-1])

        def fitted(scale: Floats, offset: Floats) -> tuple[Solution, Floats]:
            likelihood = self._likelihood(replace(features, scale=scale), offset)
            solution = run_solver(likelihood, self.settings, *self._effort(counted.layout.scores))
            weights = solution.weights * scale
            weights[-1] += prior
            return solution, weights

        solution, weights = fitted(scale, prior + head_start)
        opinions = [weights, counted.bayes(factors)]
        if self.cost <= _CHEAP:  # words and pairs alone, with the common ones counting as much as the rare
            flat = counted.idf.mean() / counted.idf * (np.arange(len(used)) < design.terms)
            ones = np.ones_like(counted.common_ratios), np.ones_like(counted.loose_ratios)
            opinions.append(fitted(scale * counted.spread(flat, *ones, bias=1), prior)[1])
        return Opinions(
            solution, np.stack(opinions), meaning, counted.layout, lengths, counted.frequencies, used
        )

    def _used(self, counted: Statistics) -> Flags:
        used, words = counted.frequencies > self.least_count - 1, self.design.pieces.shape[0]
        used[:words] = counted.frequencies[:words] > 0
        return used

    def _fit_meaning(self, documents: Rows, prior: Floats) -> Floats:
        """Give the coefficients, and a bias that leaves out the prior."""
        examples, blocks = self.design.examples, documents.blocks
        if not self.design.meanings.lexicon.languages:  # a bias alone would tell the calibration the fold
            return np.zeros((1, documents.layout.scores), np.float32)
        starts = np.cumsum([0, *(len(block.rows) for block in blocks)])
        places = np.concatenate(
            [start + block.sample.places for start, block in zip(starts, blocks, strict=False)]
        )
        counts = np.concatenate([block.sample.weights for block in blocks])
        meanings = np.concatenate([block.sample.meanings for block in blocks])
        # Centred, and of about unit length, so that one penalty suits documents of any kind.
        meanings *= documents.shrinkage[places]
        centre = counts @ meanings / counts.sum()
        size = float(counts @ np.einsum("ij,ij->i", meanings, meanings) / counts.sum()) ** 0.5 or 1.0
        meanings -= centre
        targets = examples.targets(np.concatenate([block.rows for block in blocks])[places])
        likelihood = Likelihood(
            Matrix(meanings, size / 5), targets, examples.output, _MEANING_PENALTY * size**2, prior, counts
        )
        weights = newton(likelihood, _MEANING_ASCENT).weights
        weights[-1] = weights[-1] * size / 5 - centre @ weights[:-1]
        return weights

    def _likelihood(self, features: TextFeatures, offset: Floats | float) -> Likelihood:
        examples = self.design.examples
        rows = np.concatenate([block.rows for block in features.documents.blocks])
        targets = examples.targets(rows).astype(features.scale.dtype)
        return Likelihood(features, targets, examples.output, self.penalty, offset, examples.weights_of(rows))

    def _effort(self, scores: int) -> tuple[float, int]:
        return (
            _THOROUGH
            if scores == 1 or self.cost <= _DEAR
            else _ROUGH
            if scores <= _MANY_LABELS
            else _ROUGHEST
        )


class PlainObjective(Objective):
    """The textbook's: the counts as they are, in the order of the file."""

    usual = Calibration(np.eye(2)[0])

    def fit(self, blocks: list[Block]) -> Opinions:
        counted = Statistics.of(self.design, blocks)
        scale = counted.layout.joined(np.ones(counted.common_ratios.shape), np.ones(0), 1)
        scale[0] = 0  # the edge is in every document once, and the bias already is that column
        lengths = Lengths(np.zeros(len(counted.idf)), 1.0, 0.0)
        features = TextFeatures(Rows(blocks, counted.layout, lengths), scale)
        solution = run_solver(self._likelihood(features, 0.0), self.settings, 1e-6)
        weights = (solution.weights * scale)[None]
        return Opinions(
            solution,
            weights,
            weights[0, -1:] * 0,
            counted.layout,
            lengths,
            counted.frequencies,
            counted.frequencies > 0,
        )

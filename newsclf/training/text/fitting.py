"""One fit to term counts: their scaling, the ascent, and the opinions that come of it."""

from dataclasses import dataclass, field, replace

import numpy as np

from newsclf.core.arrays import Floats
from newsclf.core.settings import Settings
from newsclf.numeric.ascent import Ascent, Solution
from newsclf.numeric.calibration import Calibration
from newsclf.numeric.likelihood import Likelihood, Matrix
from newsclf.numeric.newton import newton
from newsclf.numeric.outputs import BINARY, MULTILABEL, SOFTMAX
from newsclf.training.text.design import Block, Design
from newsclf.training.text.features import Lengths, TextFeatures, UnitRows, WeightLayout
from newsclf.training.text.scaling import Statistics
from newsclf.training.trainer import run_solver

_CHEAP = 1_000_000  # multiplications in one pass over the counts
_TOLERANCE, _FINEST = 0.03, 0.005
# A softmax only has to pick the winner. Thresholds need the scores themselves, and a budget their far tail.
_ROUGHEST = {SOFTMAX: 0.15, MULTILABEL: 0.03, BINARY: 0.01}

_MEANING_PENALTY = 0.5
_ROUGHEST_FOR_MEANING = 0.1
_HEAD_START = 0.5
"""The terms are fitted on top of this much of the meaning's score, so they learn what the lexicon lacks."""
_USUAL_SLOPES = 1.2, 2.5
"""For the terms and the meaning: the likeliest over ten tasks, from 3 to 32 examples a label."""


@dataclass(frozen=True)
class Opinions:
    """Weights that err in different places, so that the calibration gains by blending them."""

    solution: Solution
    weights: list[Floats]
    """Each opinion's, which already hold their scale."""
    layout: WeightLayout
    lengths: Lengths
    meaning: Floats = field(default_factory=lambda: np.zeros((1, 1), np.float32))
    """The last opinion: a coefficient for each of the lexicon's dimensions, and a bias."""

    def of(self, block: Block) -> Floats:
        rows = UnitRows([block], self.layout, self.lengths)
        scores = [
            *(rows.scores(weights.copy()) for weights in self.weights),
            rows.meaning_scores(self.meaning),
        ]
        return np.stack(np.broadcast_arrays(*scores))


@dataclass(frozen=True)
class Objective:
    """What the fits of all the folds share."""

    design: Design
    settings: Settings
    penalty: float
    cost: int
    """Of one pass over the whole corpus, in multiplications."""

    @property
    def usual(self) -> Calibration:
        return Calibration(np.array([0, _USUAL_SLOPES[0], *[0] * (self.cost <= _CHEAP), _USUAL_SLOPES[1]]))

    def fit(self, blocks: list[Block]) -> Opinions:
        counted = Statistics.of(self.design, blocks)
        scale, lengths = counted.scaled(counted.weighed, blocks[0])
        documents = UnitRows(blocks, counted.layout, lengths)
        meaning = self._fit_meaning(documents, counted.prior)
        offset = counted.prior + _HEAD_START * documents.meaning_scores(meaning)
        solution = self._ascend(TextFeatures(documents, scale), counted, offset)
        fitted = [solution.weights]
        if self.cost <= _CHEAP:  # words and pairs alone, with the common ones counting as much as the rare
            flat = counted.idf.mean() / counted.idf * (np.arange(len(counted.idf)) < self.design.terms)
            features = TextFeatures(documents, scale * counted.spread(flat, 1, 1, bias=1))
            fitted.append(self._ascend(features, counted, counted.prior).weights)
        for weights in fitted:
            weights[-1] += counted.prior
        opinions = [counted.bayes(counted.weighed), *fitted]
        return Opinions(solution, opinions, counted.layout, lengths, meaning)

    def _ascend(self, features: TextFeatures, counted: Statistics, offset: Floats) -> Solution:
        """Give weights that hold their scale."""
        ease = counted.ease(features.scale, features.documents.shrinkage)
        likelihood = replace(self._likelihood(features, offset), ease=ease)
        solution = run_solver(likelihood, self.settings, self._tolerance(self._roughest), inner_steps=1)
        return replace(solution, weights=solution.weights * features.scale)

    def _fit_meaning(self, documents: UnitRows, prior: Floats) -> Floats:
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
        weights = newton(
            likelihood, Ascent(tolerance=self._tolerance(_ROUGHEST_FOR_MEANING), inner_steps=1)
        ).weights
        weights[-1] = weights[-1] * size / 5 - centre @ weights[:-1]
        return weights

    @property
    def _roughest(self) -> float:
        return _ROUGHEST[self.design.examples.output]

    def _tolerance(self, roughest: float) -> float:
        """The more data there is, the dearer a pass, and the rougher a fit may be with no more errors."""
        return float(np.clip(_TOLERANCE * (self.cost / _CHEAP) ** 0.5, _FINEST, roughest))

    def _likelihood(self, features: TextFeatures, offset: Floats | float) -> Likelihood:
        examples = self.design.examples
        rows = np.concatenate([block.rows for block in features.documents.blocks])
        targets = examples.targets(rows).astype(features.scale.dtype, copy=False)
        return Likelihood(features, targets, examples.output, self.penalty, offset, examples.weights_of(rows))


class PlainObjective(Objective):
    """The textbook's: the counts as they are, in the order of the file."""

    usual = Calibration(np.eye(2)[0])

    def fit(self, blocks: list[Block]) -> Opinions:
        layout = Statistics.of(self.design, blocks).layout
        scale = layout.joined(1.0, 1.0, 1.0).astype(float)
        scale[0] = 0  # the edge is in every document once, and the bias already is that column
        lengths = Lengths(np.zeros(len(layout.frequencies)), 1.0, 0.0)
        features = TextFeatures(UnitRows(blocks, layout, lengths), scale)
        solution = run_solver(self._likelihood(features, 0.0), self.settings, 1e-6)
        return Opinions(solution, [solution.weights * scale], layout, lengths)

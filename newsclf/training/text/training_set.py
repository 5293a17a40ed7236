"""The documents of one fit: what counting says of each column, their scaling, and logistic fits to them."""

from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from newsclf.core.arrays import Floats
from newsclf.core.settings import Settings
from newsclf.numeric.ascent import Ascent
from newsclf.numeric.likelihood import Likelihood, Matrix
from newsclf.numeric.logistic import sigmoid
from newsclf.numeric.newton import newton
from newsclf.numeric.outputs import BINARY, SOFTMAX
from newsclf.training.text.design import Block, Design, dense_df, squared
from newsclf.training.text.features import BaseModel, Layout, Norms, Rows, ScaledRows
from newsclf.training.text.hyperparameters import Hyperparameters
from newsclf.training.trainer import run_solver

# A bias column about as large as the others keeps the ascent well conditioned.
_TERMS_BIAS_COLUMN, _EMBEDDINGS_BIAS_COLUMN = 0.1, 0.2


class TrainingSet:
    """What a component is given. An array "for each weight" is packed as `layout` says."""

    layout: Layout
    prior: Floats
    """The scores that go with the labels' shares of the documents."""
    idf: Floats
    """For each column."""
    label_df: Floats
    """For each weight: how many documents have both its column and its label."""
    ratios: Floats
    """For each weight: naive Bayes' log-count ratio."""
    scale: Floats
    """For each weight: idf · (|ratio| + floor). A larger column is penalised less, so it counts for more."""
    rows: Rows

    def __init__(
        self, design: Design, blocks: list[Block], params: Hyperparameters, settings: Settings
    ) -> None:
        self.design, self.params, self._settings = design, params, settings
        output = design.examples.output
        dense = design.words_to_ngrams(dense_df(blocks))
        sparse = reduce(add, (block.sparse_df for block in blocks))
        df = np.empty(len(design.is_dense), np.float32)
        df[design.dense], df[design.sparse] = dense[:, -1], sparse[[-1]].toarray()[0]
        documents = df[0]  # as each holds the boundary
        shares = (dense[0, :-1] + 0.5) / (documents + 1)
        self.prior, self._shares = output.prior(shares), shares[output.scored]

        cells = sparse[:-1][output.scored].T.tocsr().tocoo()
        self.layout = layout = Layout(design, len(self._shares), df, cells.row, cells.col)
        self.idf = inverse_document_frequency(df, documents)
        self.label_df = layout.pack(dense[:, :-1][:, output.scored], cells.data)
        self.ratios = self._log_count_ratios(
            self.label_df, layout.by_column(df), layout.by_score(self._shares)
        )
        # What a sparse column's ratio would be for the labels that it has no weight for.
        self._absent_ratios = self._log_count_ratios(np.zeros_like(df), df, np.median(self._shares))
        self._has_weight = np.append(False, layout.used[1:])  # the boundary says nothing
        self.scale, norms = self._scaling(blocks[0])
        self.rows = Rows(blocks, layout, norms)

    @property
    def bayes_weights(self) -> Floats:
        """The ratios, shifted in each sparse column so that the weights which it lacks would be 0."""
        shift = self.layout.by_column(self._absent_ratios * ~self.design.is_dense)
        return (self.ratios - shift) * self.layout.by_column(self._has_weight.astype(np.float32))

    def fit_terms(self, scale: Floats, offset: Floats | float = 0) -> BaseModel:
        """Fit a logistic regression to the rows, with each weight's column so scaled, on top of an offset."""
        examples, rows, params = self.design.examples, self.rows.examples, self.params
        likelihood = Likelihood(
            ScaledRows(self.rows, scale),
            examples.targets(rows),
            examples.output,
            self._settings.penalty or 0,
            self.prior + offset,
            examples.weights_of(rows),
            self._preconditioner(scale),
        )
        tolerances = {BINARY: params.binary_tolerance, SOFTMAX: params.softmax_tolerance}
        tolerance = self._tolerance(tolerances.get(examples.output, params.tags_tolerance))
        solution = run_solver(likelihood, self._settings, tolerance, inner_steps=1)
        weights = solution.weights * scale
        weights[-1] += self.prior
        return BaseModel(terms=weights, solution=replace(solution, weights=weights))

    def fit_embeddings(self) -> BaseModel:
        """Fit a logistic regression to the blocks' samples of embeddings. Its bias leaves out the prior."""
        if not self.design.embeddings.lexicon.languages:  # a bias alone would tell the blend the fold
            return BaseModel()
        examples, blocks = self.design.examples, self.rows.blocks
        starts = np.cumsum([0, *(len(block.rows) for block in blocks[:-1])])
        sampled = np.concatenate([at + block.sample.rows for at, block in zip(starts, blocks, strict=True)])
        counts = np.concatenate([block.sample.weights for block in blocks])
        vectors = np.concatenate([block.sample.embeddings for block in blocks])
        # Centred, and of about unit length, so that one penalty suits documents of any kind.
        vectors *= self.rows.inverse_norms[sampled]
        centre = counts @ vectors / counts.sum()
        size = float(counts @ np.einsum("ij,ij->i", vectors, vectors) / counts.sum()) ** 0.5 or 1.0
        vectors -= centre
        vectors /= size
        features, targets = (
            Matrix(vectors, _EMBEDDINGS_BIAS_COLUMN),
            examples.targets(self.rows.examples[sampled]),
        )
        likelihood = Likelihood(
            features, targets, examples.output, self.params.embedding_penalty, self.prior, counts
        )
        ascent = Ascent(tolerance=self._tolerance(self.params.embedding_tolerance), inner_steps=1)
        weights = newton(likelihood, ascent).weights
        weights[:-1] /= size
        weights[-1] = weights[-1] * _EMBEDDINGS_BIAS_COLUMN - centre @ weights[:-1]
        return BaseModel(embeddings=weights)

    def _log_count_ratios(self, inside: Floats, df: Floats, shares: Floats) -> Floats:
        """How much likelier a term is with a label than without it.

        Smoothing follows the labels' shares, so that a term never seen leans to no label.
        """
        outside, smoothing = np.maximum(df - inside, 0), self.params.smoothing
        ratios: Floats = np.log((inside / shares + smoothing) / (outside / (1 - shares) + smoothing))
        return ratios

    def _scaling(self, sample: Block) -> tuple[Floats, Norms]:
        """Make a typical row's norm 1, which also keeps every stored number within the range of 16 bits."""
        layout, design, params = self.layout, self.design, self.params
        factors = self._has_weight * self.idf
        if params.mark_scale != 1:
            factors[: design.terms][design.vocabulary.has_mark] *= params.mark_scale
        telling, absent = (
            np.abs(ratios) + params.ratio_floor for ratios in (self.ratios, self._absent_ratios)
        )
        mean_squares = (
            absent**2 + layout.column_sums(telling**2 - layout.by_column(absent**2)) / layout.scores
        )
        squares = mean_squares * factors**2
        squares[: design.words] += squared(design.char_ngrams) @ squares[design.terms :]

        tf, counts = squared(sample.tf), design.examples.weights_of(sample.rows)
        of_terms, of_lexicon = (
            float(np.quantile(tf @ part, 0.5, method="inverted_cdf", weights=counts))
            for part in (squares[: design.terms], design.embeddings.sif**2)
        )
        share = params.lexicon_share if of_lexicon else 0
        unit = (1 - share) / (of_terms or 1)
        scale = telling * layout.by_column(factors * unit**0.5)
        scale[-1] = _TERMS_BIAS_COLUMN
        return scale, Norms(squares * unit, (share / (of_lexicon or 1)) ** 0.5, params.base)

    def _preconditioner(self, scale: Floats) -> Floats:
        """Estimate one over each weight's curvature, from the documents that hold its column.

        Those count that have the label, or might be taken to. Rare columns all get about 1, as telling them
        apart would only slow the ascent.
        """
        layout, shares = self.layout, self._shares
        chances = sigmoid(self.ratios + layout.by_score(np.log(shares / (1 - shares)))) + layout.by_score(
            shares
        )
        curvature = chances * layout.by_column(layout.df * np.mean(self.rows.inverse_norms**2))
        curvature[-1] = layout.df[0] * shares
        return np.asarray(1 / (1 + curvature * scale**2 / 2))

    def _tolerance(self, roughest: float) -> float:
        """The more data there is, the dearer a pass, and the rougher a fit may be with no more errors."""
        return float(np.clip(0.03 * (self.design.cost / 1e6) ** 0.5, 0.005, roughest))


def inverse_document_frequency(df: Floats, documents: float) -> Floats:
    idf: Floats = np.log((1 + documents) / (1 + np.minimum(df, documents)), dtype=np.float32)
    return idf + 1

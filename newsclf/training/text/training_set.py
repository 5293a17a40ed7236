"""The documents of one fit: what counting says of each column, their scaling, and logistic fits to them."""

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
from newsclf.training.text.design import Block, Design, common_df, squared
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
    has_weight: Floats
    """For each weight: 1, or 0 if the saved model couldn't keep it, as its column was seen too seldom."""
    rows: Rows
    """X."""
    targets: Floats
    """Y: documents × scores, of 0 and 1."""

    def __init__(
        self, design: Design, blocks: list[Block], params: Hyperparameters, settings: Settings
    ) -> None:
        self.design, self.params, self._settings = design, params, settings
        output = design.examples.output
        common = design.words_to_ngrams(common_df(blocks))
        rare = reduce(add, (block.rare_df for block in blocks))
        df = np.empty(len(design.is_common), np.float32)
        df[design.common], df[design.rare] = common[:, -1], rare[[-1]].toarray()[0]
        documents = df[0]  # the boundary token is in each
        shares = (common[0, :-1] + 0.5) / (documents + 1)
        self.prior, self._shares = output.prior(shares), shares[output.scored]

        cells = rare[:-1][output.scored].T.tocsr().tocoo()
        self.layout = layout = Layout(design, len(self._shares), df, cells.row, cells.col)
        self.idf = inverse_document_frequency(df, documents)
        self.label_df = layout.pack(common[:, :-1][:, output.scored], cells.data)
        self.ratios = log_count_ratios(
            self.label_df, layout.by_column(df), layout.by_score(self._shares), params.smoothing
        )
        # What a rare column's ratio would be for the labels that it has no weight for.
        self._absent_ratios = log_count_ratios(
            np.zeros_like(df), df, np.median(self._shares), params.smoothing
        )
        used = np.append(0, layout.used[1:]).astype(np.float32)  # the boundary says nothing
        self.has_weight = layout.by_column(used, bias=1)
        self.scale, norms = self._scaling(used, blocks[0])
        self.rows = Rows(blocks, layout, norms)
        self.targets = design.examples.targets(self.rows.indices)

    @property
    def bayes_weights(self) -> Floats:
        """The ratios, shifted in each rare column so that the weights which it lacks would be 0."""
        return self.ratios - self.layout.by_column(self._absent_ratios * ~self.design.is_common)

    def fit_terms(self, scale: Floats, offset: Floats | float = 0) -> BaseModel:
        """Fit a logistic regression to the rows, with each weight's column so scaled, on top of an offset."""
        examples, params, scale = self.design.examples, self.params, scale * self.has_weight
        scale[-1] = _TERMS_BIAS_COLUMN
        likelihood = Likelihood(
            ScaledRows(self.rows, scale),
            self.targets,
            examples.output,
            self._settings.penalty or 0,
            self.prior + offset,
            examples.weights_of(self.rows.indices),
            self._preconditioner(scale),
        )
        tolerances = {BINARY: params.binary_tolerance, SOFTMAX: params.softmax_tolerance}
        tolerance = self._tolerance(tolerances.get(examples.output, params.tags_tolerance))
        solution = run_solver(likelihood, self._settings, tolerance, inner_steps=1)
        weights = solution.weights
        weights *= scale
        weights[-1] += self.prior
        return BaseModel(term_weights=weights, solution=solution)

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
        features, penalty = Matrix(vectors, _EMBEDDINGS_BIAS_COLUMN), self.params.embedding_penalty
        likelihood = Likelihood(features, self.targets[sampled], examples.output, penalty, self.prior, counts)
        ascent = Ascent(tolerance=self._tolerance(self.params.embedding_tolerance), inner_steps=1)
        weights = newton(likelihood, ascent).weights
        weights[:-1] /= size
        weights[-1] = weights[-1] * _EMBEDDINGS_BIAS_COLUMN - centre @ weights[:-1]
        return BaseModel(embedding_weights=weights)

    def _scaling(self, used: Floats, sample: Block) -> tuple[Floats, Norms]:
        """Give scale = c · idf · (|ratio| + floor), and the norms of rows that are so scaled.

        A row has one norm for all labels, so a column counts in it with the mean of its scales' squares. c
        makes the median row's norm 1, which also keeps every stored number within the range of 16 bits.
        """
        layout, design, params = self.layout, self.design, self.params
        idf = used * self.idf
        if params.mark_scale != 1:
            idf[: design.n_terms][design.vocabulary.has_mark] *= params.mark_scale
        by_ratio = np.abs(self.ratios) + params.ratio_floor
        if_absent = (np.abs(self._absent_ratios) + params.ratio_floor) ** 2
        excess = layout.column_sums(by_ratio**2 - layout.by_column(if_absent))
        squares = (if_absent + excess / layout.n_scores) * idf**2
        squares[: design.n_words] += squared(design.char_ngrams) @ squares[design.n_terms :]

        tf, counts = squared(sample.tf), design.examples.weights_of(sample.rows)
        median_of_terms, median_of_lexicon = (
            float(np.quantile(tf @ part, 0.5, method="inverted_cdf", weights=counts))
            for part in (squares[: design.n_terms], design.embeddings.sif**2)
        )
        share = params.lexicon_share if median_of_lexicon else 0
        c = ((1 - share) / (median_of_terms or 1)) ** 0.5
        norms = Norms(c**2 * squares, (share / (median_of_lexicon or 1)) ** 0.5, params.base)
        return by_ratio * layout.by_column(c * idf), norms

    def _preconditioner(self, scale: Floats) -> Floats:
        """Estimate one over each weight's curvature, from the documents that hold its column.

        Those count that have the label, or might be taken to. Rare columns all get about 1, as telling them
        apart would only slow the ascent.
        """
        layout, shares = self.layout, self._shares
        with_label = sigmoid(self.ratios + layout.by_score(np.log(shares / (1 - shares))))
        squares = layout.by_column(layout.df * np.mean(self.rows.inverse_norms**2))
        curvature = (with_label + layout.by_score(shares)) * squares
        curvature[-1] = layout.df[0] * shares
        return np.asarray(1 / (1 + curvature * scale**2 / 2))

    def _tolerance(self, roughest: float) -> float:
        """The more data there is, the dearer a pass, and the rougher a fit may be with no more errors."""
        return float(np.clip(0.03 * (self.design.cost / 1e6) ** 0.5, 0.005, roughest))


def log_count_ratios(inside: Floats, df: Floats, shares: Floats, smoothing: float) -> Floats:
    """How much likelier a term is with a label than without it.

    Smoothing follows the labels' shares, so that a term never seen leans to no label.
    """
    outside = np.maximum(df - inside, 0)
    ratios: Floats = np.log((inside / shares + smoothing) / (outside / (1 - shares) + smoothing))
    return ratios


def inverse_document_frequency(df: Floats, documents: float) -> Floats:
    idf: Floats = np.log((1 + documents) / (1 + np.minimum(df, documents)), dtype=np.float32)
    return idf + 1

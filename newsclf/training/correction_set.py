"""A model's corrections as arrays, with the trained scorer extended to know all their terms."""

import numpy as np
from scipy import sparse

from newsclf.core.arrays import Floats, Integers
from newsclf.model.correction import documents_in
from newsclf.model.linear import LinearModel
from newsclf.model.text_scorer import TextScorer
from newsclf.terms import lexicon, matching
from newsclf.terms.lexicon import Lexicon
from newsclf.terms.tokenizer import tokenize
from newsclf.terms.vocabulary import Vocabulary

_COMMON_TERMS = 20_000


class CorrectionSet:
    """Terms are numbered as `scorer` has them, which also knows the lexicon's commonest."""

    def __init__(self, model: LinearModel) -> None:
        trained, documents = model.trained_text, documents_in(model.corrections)
        own, uses = matching.terms_of(tokenize(documents.texts, documents.marks, trained.vocabulary.window))
        self.lexicon = part = _lexicon_for(trained, own, uses)
        commonest = np.argsort(-part.frequency, kind="stable")[:_COMMON_TERMS]
        wanted = matching.union(matching.subset(part.vocabulary, commonest)[0], own)[0]
        self.new_words, self.new_bigrams, _ = matching.lacking(trained.vocabulary, wanted)
        self.scorer = scorer = trained.extended(self.new_words, self.new_bigrams)
        self.entries = part.find(scorer.vocabulary)
        """Each term's in the lexicon, or -1."""

        counts = scorer.vocabulary.count(documents.texts, documents.marks)
        self._counts, tf = counts.known, scorer.tf(counts.known.data)
        norms = scorer.document_norms(counts, tf, scorer.tf(counts.oov.data))
        self.terms, columns = np.unique(self._counts.indices, return_inverse=True)
        self._values = tf / norms[:, 0].repeat(self._counts.sizes)
        self.matrix = sparse.csr_array((self._values, columns, self._counts.indptr))
        """Documents × their terms: each tf, over its document's norm."""
        self.scores = self.scores_by(scorer)

        self.guesses = model.thresholds.judge(model.labels, self.scores, None).given
        self.members, self.is_guess = model.answers_to(model.corrections, self.guesses)
        self.targets = self.members[:, model.output.scored].astype(float)

    def scores_by(self, scorer: TextScorer) -> Floats:
        return scorer.bias + scorer.weights.times(self._counts, self._values)

    def embeddings_of(self, terms: Integers) -> Floats:
        return self.lexicon.embeddings(self.entries[terms])

    def ids_of_trained(self, terms: Integers) -> Integers:
        """The new words stand before all the bigrams."""
        added = len(self.new_words)
        return terms + added * (terms >= len(self.scorer.vocabulary.words) - added)


def _lexicon_for(trained: TextScorer, own: Vocabulary, uses: Integers) -> Lexicon:
    """Only languages that the model has seen: one correction must not make it sure of all of another."""
    seen = lexicon.languages_of(trained.vocabulary, trained.df)
    corrected = lexicon.languages_of(own, uses)
    return lexicon.load(tuple(language for language in seen if language in corrected or not corrected))

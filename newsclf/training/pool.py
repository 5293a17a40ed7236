"""The pool of unlabelled documents in which topics are sought: their embeddings, language by language."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from newsclf.core.arrays import Flags, Floats, Integers, Sparse
from newsclf.core.cores import available_cores
from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.model.text_scorer import TextScorer, sublinear_tf
from newsclf.terms import lexicon, matching
from newsclf.terms.lexicon import Lexicon
from newsclf.terms.tokenizer import tokenize
from newsclf.terms.vectorizer import vectorize
from newsclf.terms.vocabulary import Vocabulary
from newsclf.training.self_training import unit
from newsclf.training.text.design import squared
from newsclf.training.text.embeddings import Embeddings

_MAX_CHARACTERS, _MAX_TERMS = 2_000, 1_000_000
_MIN_OF_A_LANGUAGE = 30  # documents
_COMMON_SHARE, _MIN_DF = 0.002, 4
_USUAL = 3e-6  # the frequency from which a word is of the documents' language, or else English
_BORROWED = 10  # how much commoner a word must be in another language, to be taken for that one's
_TRANSLATIONS, _UNTRANSLATED = 20, 0.5


@dataclass(frozen=True)
class Language:
    """The documents of one, and its terms."""

    name: str
    rows: Integers
    known: Embeddings
    embeddings: Floats
    usage: Floats
    """How much the documents use each of the known vectors."""

    def translated(self, vector: Floats, source: str) -> Floats:
        """Languages are aligned only roughly, so move another's vector toward the nearest terms of this."""
        if source == self.name or not vector.any():
            return vector
        own = unit(self.known.vectors)
        nearest = np.argsort(-(own @ vector), kind="stable")[:_TRANSLATIONS]
        weights = (own[nearest] - own[nearest[-1]]) @ vector * self.usage[nearest]
        return unit(unit(weights @ own[nearest]) + _UNTRANSLATED * vector)


@dataclass(frozen=True)
class Pool:
    documents: Documents
    openings: Documents
    """Of each, which is enough to say what it is about."""
    vocabulary: Vocabulary
    tf: Sparse
    df: Integers
    languages: list[Language]
    """The largest first."""

    @classmethod
    def of(cls, documents: Documents, among: Sequence[str] = ()) -> "Pool":
        """`among` limits the languages."""
        openings = [text[:_MAX_CHARACTERS] for text in documents.texts]
        with ThreadPoolExecutor(available_cores()) as threads:
            corpus = vectorize(openings, [], threads, _MAX_TERMS, with_char_ngrams=False)
        tf = corpus.counts(np.arange(len(documents)))
        tf.data = sublinear_tf(tf.data)
        df = np.bincount(tf.indices, minlength=len(corpus.vocabulary))
        sizes = np.diff(tf.indptr)  # so that headlines count as much as the articles beside them
        found = lexicon.languages_of(corpus.vocabulary, (sizes.mean() / sizes) @ tf.sign())
        part = lexicon.load(tuple(name for name in found if name in (among or found)))
        if not part.languages:
            raise NewsclfError(
                "The documents are in no language that newsclf knows the words of "
                f"({', '.join(sorted(lexicon.all_languages()))}). "
                "Label ten or more of each kind, and train on those."
            )
        languages = list(_languages(part, corpus.vocabulary, tf))
        return cls(documents, Documents(openings), corpus.vocabulary, tf, df, languages)

    @property
    def is_known(self) -> Flags:
        return np.asarray(sum(language.known.sif for language in self.languages)) > 0

    def vectors(self, phrase: str) -> Floats:
        """Give what a phrase means in each language, or zeros."""
        vector, source = self._meaning(matching.terms_of(tokenize([phrase.replace("_", " ")]))[0])
        return np.array([language.translated(vector, source) for language in self.languages])

    def _meaning(self, phrase: Vocabulary) -> tuple[Floats, str]:
        """Take it from the lexicon or, for a name or a word of the trade, from the documents that hold it."""
        words = np.flatnonzero(phrase.orders == 1)

        def frequency(language: str) -> float:
            """How common the phrase's rarest word is, which is 0 if one is unknown."""
            part = lexicon.load((language,))
            entries = part.find(phrase)[words]
            return float((part.frequency[entries] * (entries > 0)).min()) if len(words) else 0.0

        source, present = self.languages[0].name, [language.name for language in self.languages]
        usual, in_pool = max(map(frequency, present)), matching.find(self.vocabulary, phrase)[words]
        if not usual and len(words) and (in_pool > 0).all():
            holds = (self.tf[:, in_pool] > 0).sum(axis=1) == len(words)
            own = max(self.languages, key=lambda language: holds[language.rows].sum())
            if 0 < holds[own.rows].mean() < 1:
                holding = own.embeddings[holds[own.rows]]
                return unit(holding.mean(axis=0) - own.embeddings.mean(axis=0)), own.name
        best = max(lexicon.all_languages() if usual < _USUAL else [*present, "en"], key=frequency)
        if frequency(best) > _BORROWED * frequency(source):
            source = best
        part = lexicon.load((source,))
        return unit(part.embeddings(part.find(phrase)).sum(axis=0)), source

    def blank_scorer(self, scores: int) -> TextScorer:
        """Keep the lexicon's terms, and any common here, which a correction must not take for rare."""
        is_common = self.df >= max(_COMMON_SHARE * len(self.documents), _MIN_DF)
        vocabulary, kept = matching.subset(self.vocabulary, np.flatnonzero(is_common | self.is_known))
        forms = zip(vocabulary.written[::2], vocabulary.written[1::2], strict=True)
        words = set(vocabulary.words)
        written = [form for both in forms if both[0] in words for form in both]
        vocabulary = Vocabulary(vocabulary.words, vocabulary.bigrams, [], written)
        nothing = np.zeros((len(kept), scores), np.float32)
        return TextScorer.of_terms(vocabulary, nothing, np.zeros(scores), self.df[kept])


def _languages(part: Lexicon, vocabulary: Vocabulary, tf: Sparse) -> Iterator[Language]:
    """A document is of the language that has most of its terms. A rare one joins the one it is met in."""
    entries, each = part.find(vocabulary), np.eye(len(part.languages), dtype=np.float32)
    sif = part.sif[entries] * (entries > 0)
    norms = np.sqrt(1 + squared(tf) @ sif**2)
    uses = tf @ (each[part.owners[entries]] * sif[:, None])
    of_rows = uses.argmax(axis=1)
    sizes = np.bincount(of_rows, minlength=len(each))
    large = np.flatnonzero(sizes >= min(_MIN_OF_A_LANGUAGE, sizes.max()))
    counted_as = large[(each[of_rows][:, large].T @ uses).argmax(axis=0)]
    counted_as[large] = large
    for language in sorted(large, key=lambda one: -sizes[one]):
        rows = np.flatnonzero(counted_as[of_rows] == language)
        known = Embeddings.find(part.only(np.flatnonzero(counted_as == language)), vocabulary)
        embeddings, usage = known.of(tf[rows]) / norms[rows, None], tf[rows].sum(axis=0) @ known.uses
        yield Language(part.languages[language], rows, known, embeddings, usage)

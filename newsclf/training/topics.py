"""A model from the names of topics, or a few words for each, and documents that have no labels."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass

import numpy as np

from newsclf.core.arrays import Floats, Integers, Sparse
from newsclf.core.blas import one_blas_thread
from newsclf.core.cores import available_cores
from newsclf.core.document import TAG_BREAK, Documents
from newsclf.core.errors import NewsclfError, advice
from newsclf.core.labels import OTHER, Labels, key, spelling
from newsclf.core.notes import warn
from newsclf.core.settings import Settings
from newsclf.core.wording import counted, listed
from newsclf.model.linear import About, LinearModel
from newsclf.model.text_scorer import TextScorer, sublinear_tf
from newsclf.model.thresholds import thresholds_for
from newsclf.terms import lexicon, matching
from newsclf.terms.lexicon import Lexicon
from newsclf.terms.tokenizer import tokenize
from newsclf.terms.vectorizer import vectorize
from newsclf.terms.vocabulary import Vocabulary
from newsclf.training.self_training import OneTopic, SeveralTopics, unit
from newsclf.training.text.design import squared
from newsclf.training.text.embeddings import Embeddings

_MAX_TOPICS = 100
_MAX_DOCUMENTS, _MAX_CHARACTERS, _MAX_TERMS = 10_000, 2_000, 1_000_000
_FEW_DOCUMENTS = 50
_SAMPLE = 1_000
_COMMON_SHARE, _MIN_DF = 0.002, 4
_USUAL = 3e-6  # the frequency from which a word is surely of the documents' language
_OWN_LANGUAGE = 30  # how much commoner a word must be in another language, to be taken for that one's
_SHOWN_DOCUMENTS, _SHOWN_WORDS = 3, 10


@dataclass(frozen=True)
class Topic:
    """What was found of one."""

    name: str
    share: float
    """Of the documents."""
    words: list[str]
    documents: Documents
    """The clearest few."""


@dataclass(frozen=True)
class Start:
    model: LinearModel
    topics: list[Topic]


@dataclass(frozen=True)
class _Pool:
    documents: Documents
    vocabulary: Vocabulary
    tf: Sparse
    df: Integers
    known: Embeddings
    norms: Floats
    embeddings: Floats

    @classmethod
    def of(cls, documents: Documents) -> "_Pool":
        """A document's opening is enough to say what it is about."""
        with ThreadPoolExecutor(available_cores()) as threads:
            openings = [text[:_MAX_CHARACTERS] for text in documents.texts]
            corpus = vectorize(openings, [], threads, _MAX_TERMS, with_char_ngrams=False)
        tf = corpus.counts(np.arange(len(documents)))
        tf.data = sublinear_tf(tf.data)
        df = np.bincount(tf.indices, minlength=len(corpus.vocabulary))
        part = lexicon.select(corpus.vocabulary, df)
        if not part.languages:
            raise NewsclfError(
                "The documents are in no language that newsclf knows the words of "
                f"({', '.join(sorted(lexicon.all_languages()))}). "
                "Label ten or more of each kind, and train on those."
            )
        known = Embeddings.find(part, corpus.vocabulary)
        norms = np.sqrt(1 + squared(tf) @ known.sif**2)
        embeddings = known.of(tf) / norms[:, None]
        return cls(documents, corpus.vocabulary, tf, df, known, norms, embeddings)


def start(documents: Documents, topics: Sequence[tuple[str, Sequence[str]]]) -> Start:
    """One topic is learnt against all else. A topic with no words is described by its name."""
    labelling = labels_for([name for name, _ in topics])
    with one_blas_thread():
        pool = _Pool.of(_usable(documents, len(labelling.names)))
        vectors = [_topic_vector(name, words or [name], pool) for name, words in topics]
        method = (OneTopic if len(topics) == 1 else SeveralTopics)(len(topics))
        solution = method.fit(pool.embeddings, np.array(vectors))
        scorer = _scorer(pool, solution.weights)

    sample = Documents(pool.documents.texts[:: len(pool.documents) // _SAMPLE + 1])
    thresholds = thresholds_for(method.output).expecting(scorer.score(sample).evidence)
    about = About(
        documents=len(pool.documents),
        labels=dict.fromkeys(labelling.names, 0),
        mail=any(pool.documents.marks),
        settings=asdict(Settings(penalty=0.0)),
        ascent=solution.summary(),
        held_out_accuracy=None,
    )
    model = LinearModel(labelling, scorer, thresholds, about, privacy=documents.privacy)
    places = range(len(labelling.names))[-len(topics) :]
    return Start(model, list(_found(model, pool, solution.weights, places)))


def labels_for(names: Sequence[str]) -> Labels:
    names = list(map(spelling, names))
    if not 1 <= len(names) <= _MAX_TOPICS:
        raise NewsclfError(f"Give from 1 to {_MAX_TOPICS} topics.")
    if not all(names) or any(TAG_BREAK in name for name in names):
        raise NewsclfError("A topic needs a name, on one line.")
    keys = list(map(key, names))
    if twice := [name for place, name in enumerate(names) if keys[place] in keys[:place]]:
        raise NewsclfError(f"The topic {twice[0]} is given twice. Give it once, with all its words.")
    if keys == [OTHER]:
        raise NewsclfError(f"Give the topic another name: {OTHER} is the label for all the rest.")
    return Labels((OTHER, *names), one_against_rest=True) if len(names) == 1 else Labels(tuple(names))


def _usable(documents: Documents, labels: int) -> Documents:
    """Give one of each text, in an order that doesn't depend on the input's, and no more than is needed."""
    if documents.rows:
        raise NewsclfError("Topics are found in text, but this is a table of numbers.")
    faults = documents.faults()
    firsts = {documents.texts[row]: row for row in reversed(range(len(documents))) if row not in faults}
    rows = [firsts[text] for text in sorted(firsts)]
    have = counted(len(rows), "different document")
    if len(rows) < 2 * labels:
        lines = advice(command=" If a file has one on each line, give --lines.", python="")
        raise NewsclfError(f"Found {have}. It takes {2 * labels} to start, and better a few hundred.{lines}")
    if len(rows) < _FEW_DOCUMENTS:
        warn(f"With only {have}, the guesses are rough. Give a few hundred if you can.")
    picks = np.linspace(0, len(rows) - 1, min(len(rows), _MAX_DOCUMENTS)).round().astype(int)
    return documents.take([rows[pick] for pick in picks])


def _topic_vector(name: str, phrases: Sequence[str], pool: _Pool) -> Floats:
    vectors = {phrase: _phrase_vector(phrase, pool) for phrase in phrases}
    unknown = [repr(phrase) for phrase, vector in vectors.items() if not vector.any()]
    if len(unknown) == len(vectors):
        example = advice(command=f"--topic {name}=WORD,WORD", python=f"{{{name!r}: [WORD, WORD]}}")
        raise NewsclfError(
            f"Nothing is known of {listed(unknown)}, and no document holds it. "
            f"Check the spelling, or describe the topic in common words: {example}"
        )
    if unknown:
        warn(f"Left out {listed(unknown)}: it is not a known word, and no document holds it.")
    return unit(np.sum(list(vectors.values()), axis=0))


def _phrase_vector(phrase: str, pool: _Pool) -> Floats:
    """Take it from the lexicon or, for a name or a word of the trade, from the documents that hold it."""
    own = matching.terms_of(tokenize([phrase.replace("_", " ")]))[0]
    words = np.flatnonzero(own.orders == 1)

    def fluency(part: Lexicon) -> float:
        """How common the phrase's rarest word is, which is 0 if one is unknown."""
        entries = part.find(own)[words]
        return float((part.frequency[entries] * (entries > 0)).min()) if len(words) else 0.0

    part = pool.known.lexicon
    in_pool = matching.find(pool.vocabulary, own)[words]
    if not fluency(part) and len(words) and (in_pool > 0).all():
        holding = np.flatnonzero((pool.tf[:, in_pool] > 0).sum(axis=1) == len(words))
        if 0 < len(holding) < len(pool.embeddings):
            return unit(pool.embeddings[holding].mean(axis=0) - pool.embeddings.mean(axis=0))
    if fluency(part) < _USUAL:
        others = (lexicon.load((language,)) for language in lexicon.all_languages())
        if fluency(best := max(others, key=fluency)) > _OWN_LANGUAGE * fluency(part):
            part = best
    return unit(part.embeddings(part.find(own)).sum(axis=0))


def _scorer(pool: _Pool, fitted: Floats) -> TextScorer:
    """Keep the lexicon's terms, and any that are common here, which a correction must not take for rare."""
    is_common = pool.df >= max(_COMMON_SHARE * len(pool.documents), _MIN_DF)
    vocabulary, kept = matching.subset(pool.vocabulary, np.flatnonzero(is_common | (pool.known.sif > 0)))
    forms = zip(vocabulary.written[::2], vocabulary.written[1::2], strict=True)
    words = set(vocabulary.words)
    written = [form for both in forms if both[0] in words for form in both]
    nothing = np.zeros((len(kept), fitted.shape[1]), np.float32)
    vocabulary = Vocabulary(vocabulary.words, vocabulary.bigrams, [], written)
    blank = TextScorer.of_terms(vocabulary, nothing, np.zeros(fitted.shape[1]), pool.df[kept])
    return pool.known.added_to(blank, fitted, 1.0).rounded()


def _found(model: LinearModel, pool: _Pool, fitted: Floats, places: range) -> Iterator[Topic]:
    """A topic's words are those that its documents use more than the rest, and that count toward it."""
    scores = pool.embeddings @ fitted[:-1] + fitted[-1]
    odds = np.column_stack([model.output.log_odds(scores, label) for label in range(len(model.labels))])
    answers, known = odds.argmax(axis=1), np.flatnonzero(pool.known.sif)
    by_term = pool.known.uses[known] @ (pool.known.vectors @ fitted[:-1])
    for place in places:
        rows = np.flatnonzero(answers == place)
        clearest = rows[np.argsort(-odds[rows, place], kind="stable")[:_SHOWN_DOCUMENTS]]
        inside = np.bincount(pool.tf[rows].indices, minlength=len(pool.vocabulary))
        excess = (inside - pool.df * len(rows) / len(scores))[known]
        own = np.flatnonzero(excess > 0)
        strength = excess[own] ** 0.5 * model.output.log_odds(by_term[own], place)
        best = np.argsort(-strength, kind="stable")[:_SHOWN_WORDS]
        words = list(map(pool.vocabulary.name, known[own[best[strength[best] > 0]]]))
        yield Topic(
            model.labels[place], len(rows) / len(scores), words, pool.documents.take(clearest.tolist())
        )

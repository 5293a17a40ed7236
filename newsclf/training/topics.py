"""A model from the names of topics, or a few words for each, and documents that have no labels."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from newsclf.core.arrays import Floats
from newsclf.core.blas import one_blas_thread
from newsclf.core.document import TAG_BREAK, Documents
from newsclf.core.errors import NewsclfError, advice
from newsclf.core.labels import OTHER, Labels, key, spelling
from newsclf.core.notes import warn
from newsclf.core.settings import Settings
from newsclf.core.wording import counted, listed
from newsclf.model.linear import About, LinearModel
from newsclf.model.text_scorer import TextScorer
from newsclf.model.thresholds import thresholds_for
from newsclf.numeric.outputs import output_for
from newsclf.terms import matching
from newsclf.training.pool import Pool
from newsclf.training.self_training import fit, unit

MAX_TOPICS = 100
_MAX_DOCUMENTS, _FEW_DOCUMENTS = 10_000, 50
_SAMPLE = 1_000
_NEAR, _NEAR_IF_MIXED = 0.13, 0.2  # Among languages, the topics may have been chosen for just one.
_SHOWN_DOCUMENTS, _SHOWN_WORDS = 3, 10
_NAME_OF_THE_REST = f"Give the topic another name: {OTHER} is the label for all the rest."

Topics = Sequence[tuple[str, Sequence[str]]]
"""Each one's name, and the words that describe it."""


class Topic(NamedTuple):
    name: str
    share: float
    words: list[str]
    clearest: Documents
    taken: dict[str, int]
    """If it was added: how many of its documents had each label before."""


def found(model: LinearModel, pool: Pool, names: list[str], before: LinearModel | None) -> Iterator[Topic]:
    """A topic's words are those that its documents use more than the rest, and that count toward it."""
    scorer, results = model.text_scorer, model.judge(pool.openings)
    old = before.judge(pool.openings) if before else None
    terms = matching.find(scorer.vocabulary, pool.vocabulary)
    for place in map(model.labelling.find, names):
        rows = np.flatnonzero(results.given[:, place])
        odds = model.output.log_odds(results.scores[rows], place)
        clearest = rows[np.argsort(-odds, kind="stable")[:_SHOWN_DOCUMENTS]]
        share = len(rows) / len(pool.documents)
        excess = np.bincount(pool.tf[rows].indices, minlength=len(terms)) - pool.df * share
        own = np.flatnonzero((excess > 0) & pool.is_known & (terms > 0))
        strength = excess[own] ** 0.5 * model.output.log_odds(scorer.weights.rows(terms[own]), place)
        best = np.argsort(-strength, kind="stable")[:_SHOWN_WORDS]
        words = list(map(pool.vocabulary.name, own[best[strength[best] > 0]]))
        counts = zip(old.labels, old.given[rows].sum(axis=0).tolist(), strict=True) if old else ()
        taken = {label: count for label, count in counts if count}
        yield Topic(model.labels[place], share, words, pool.documents.take(clearest.tolist()), taken)


def topic_model(pool: Pool, topics: Topics, rivals: Sequence[Floats] = ()) -> LinearModel:
    """One topic is learnt against all else. A topic with no words is described by its name."""
    words = {spelling(name): list(own or [name]) for name, own in topics if key(name) != OTHER}
    if not words:
        raise NewsclfError(_NAME_OF_THE_REST)
    has_rest = len(words) == 1 or len(words) < len(topics)
    labelling = Labels((OTHER, *words), one_against_rest=True) if has_rest else Labels(tuple(words))
    with one_blas_thread():
        vectors = np.stack([_topic_vectors(name, own, pool) for name, own in words.items()], axis=1)
        near = _NEAR if len(pool.languages) == 1 else _NEAR_IF_MIXED
        solutions = [
            fit(language.embeddings, own, has_rest, near, rival)
            for language, own, rival in zip_longest(pool.languages, vectors, rivals)
        ]
        scorer = _scorer(pool, [solution.weights for solution in solutions])

    sample = Documents(pool.documents.texts[:: len(pool.documents) // _SAMPLE + 1])
    thresholds = thresholds_for(output_for(labelling)).expecting(scorer.score(sample).evidence)
    about = About(
        documents=len(pool.documents),
        labels=dict.fromkeys(labelling.names, 0),
        mail=any(pool.documents.marks),
        settings=asdict(Settings(penalty=0.0)),
        ascent=solutions[0].summary(),
        held_out_accuracy=None,
        topics=words,
    )
    return LinearModel(labelling, scorer, thresholds, about, privacy=pool.documents.privacy)


def checked_names(topics: Topics) -> list[str]:
    names = [OTHER if key(name) == OTHER else spelling(name) for name, _ in topics]
    if not names or len(set(names) - {OTHER}) > MAX_TOPICS:
        raise NewsclfError(f"Give from 1 to {MAX_TOPICS} topics.")
    if not all(names) or any(TAG_BREAK in name for name in names):
        raise NewsclfError("A topic needs a name, on one line.")
    keys = list(map(key, names))
    if twice := [name for place, name in enumerate(names) if keys[place] in keys[:place]]:
        raise NewsclfError(f"The topic {twice[0]} is given twice. Give it once, with all its words.")
    if any(words for name, words in topics if key(name) == OTHER):
        raise NewsclfError(_NAME_OF_THE_REST)
    return names


def usable(documents: Documents, names: Sequence[str]) -> Documents:
    """Give one of each text, in an order that doesn't depend on the input's, and no more than is needed."""
    if documents.rows:
        raise NewsclfError("Topics are found in text, but this is a table of numbers.")
    faults, labels = documents.faults(), max(len(names), 2)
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


def _topic_vectors(name: str, phrases: Sequence[str], pool: Pool) -> Floats:
    """Give one for each language."""
    vectors = {phrase: pool.vectors(phrase) for phrase in phrases}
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


def _scorer(pool: Pool, fits: list[Floats]) -> TextScorer:
    """There is one bias, the largest language's. Another's terms make up for the difference from its own."""
    for language, fitted in zip(pool.languages[1:], fits[1:], strict=True):
        centre = language.embeddings.mean(axis=0)
        fitted[:-1] += np.outer(centre / (centre @ centre or 1), fitted[-1] - fits[0][-1])
        fitted[-1] = 0
    scorer = pool.blank_scorer(fits[0].shape[1])
    for language, fitted in zip(pool.languages, fits, strict=True):
        scorer = language.known.added_to(scorer, fitted, 1.0)
    return scorer.rounded()

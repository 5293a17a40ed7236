"""Learning from single documents at once, and forgetting them exactly.

The trained weights stay frozen. All the corrections are fitted afresh as a table of changes on top of them,
so a model depends only on the set of its corrections, not on how it came by them.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from newsclf.core.arrays import Integers
from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.model.adjustment import Adjustment
from newsclf.model.correction import Correction, documents_in, keys_of
from newsclf.model.linear import LinearModel
from newsclf.model.text_weights import TextWeights
from newsclf.numeric.ascent import Ascent
from newsclf.numeric.likelihood import Likelihood, Matrix
from newsclf.numeric.newton import newton
from newsclf.terms.fingerprints import distinct
from newsclf.terms.ngrams import pair_keys, pair_words
from newsclf.terms.words import Words
from newsclf.training.text.scaling import rarity

_PENALTY = 0.03
_RARITY_POWER = 3  # with the idf itself, fifty corrections raised the other errors by a tenth or more


def learn(model: LinearModel, documents: Documents) -> LinearModel:
    """Give the model with these labelled documents learnt, or the very same model if it holds them all."""
    held = {correction.key: correction for correction in model.of_text().corrections}
    places = model.labelling.read_exactly(documents.labels).tolist()
    if faults := documents.faults() | {row: "no label" for row, place in enumerate(places) if place < 0}:
        raise NewsclfError(f"There is nothing to learn from a document: {faults[min(faults)]}.")
    given: dict[str, int] = {}
    for row, (key, place) in enumerate(zip(keys_of(documents), places, strict=True)):
        if given.setdefault(key, place) != place:
            name = documents.sources[row] if documents.sources else "A document"
            raise NewsclfError(
                f"{name} is given as both {model.labels[given[key]]} and {model.labels[place]}."
            )
        if key not in held or held[key].label != model.labels[place]:
            source, marks = (column[row] if column else "" for column in (documents.sources, documents.marks))
            held[key] = Correction(key, model.labels[place], source, documents.texts[row], marks)
    return _corrected(model, held.values())


def forget(model: LinearModel, keys: Iterable[str]) -> LinearModel:
    """Give the model as if it had never learnt these documents, or the very same model if it never did."""
    unwanted = set(keys)
    return _corrected(
        model, (correction for correction in model.corrections if correction.key not in unwanted)
    )


def shortfalls(model: LinearModel, corrections: Sequence[Correction]) -> list[str]:
    """Name those of the corrections that don't get their label."""
    return [
        f"{correction.source} is still not {correction.label}: "
        + (f"it has {result.note}." if result.label is None else "a very similar correction says otherwise.")
        for correction, result in zip(corrections, model.judge(documents_in(corrections)), strict=True)
        if result.label != correction.label
    ]


def _corrected(model: LinearModel, held: Iterable[Correction]) -> LinearModel:
    frozen = replace(model, corrections=(), adjustment=None)
    trained = frozen.text_weights
    corrections = tuple(sorted(held, key=lambda correction: correction.key))
    if corrections == model.corrections:
        return model
    if not corrections:
        return frozen
    documents = documents_in(corrections)
    answers = np.array([model.labels.index(label) for label in documents.labels])
    with threadpool_limits(1):
        adjustment = _fit(trained, documents, answers, model)
    return replace(model, corrections=corrections, adjustment=adjustment)


def _fit(trained: TextWeights, documents: Documents, answers: Integers, model: LinearModel) -> Adjustment:
    words = trained.vocabulary.cut(documents.texts, documents.marks)
    new_words, new_pairs = _new_terms(trained, words)
    weights = trained.extended(new_words, new_pairs)
    counts = weights.vocabulary.count(words)
    tally = counts.known
    amounts = weights.amounts(tally.counts)
    terms, columns = np.unique(tally.columns, return_inverse=True)

    # Rare and new terms take most of the change, as they touch the fewest other documents.
    scale = rarity(weights.frequencies[terms].astype(float), model.about["documents"]) ** _RARITY_POWER * (
        terms > 0
    )
    features = sparse.csr_array((amounts * scale[columns], columns, tally.bounds), dtype=float)
    features.data /= weights.document_lengths(counts, amounts, np.zeros(0))[:, 0].repeat(tally.sizes)
    shortest = float(np.sqrt(features.power(2).sum(axis=1).min()))
    targets = model.output.targets(answers, len(model.labels)).astype(float)
    features.data /= shortest
    offset = weights.score(documents)[0] - model.thresholds.sure_scores(targets)
    likelihood = Likelihood(Matrix(features, constant=0), targets, model.output, _PENALTY, offset)
    changes = newton(likelihood, Ascent(tolerance=1e-3)).weights[:-1] * (scale / shortest)[:, None]
    return Adjustment(new_words, new_pairs, terms, changes.astype(np.float32))


def _new_terms(trained: TextWeights, words: Words) -> tuple[list[str], Integers]:
    vocabulary = trained.vocabulary
    numbers = vocabulary.word_numbers(words)
    unknown = np.flatnonzero(numbers < 0)
    examples, new_numbers = distinct(words.fingerprints[unknown])
    numbers[unknown] = len(vocabulary.words) + new_numbers
    is_new = vocabulary.terms_at(numbers)[1] < 0
    return words.spellings(unknown[examples]), pair_words(
        np.unique(pair_keys(numbers[:-1], numbers[1:])[is_new])
    )

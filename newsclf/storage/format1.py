"""Opens a model of format 1, which release 0.1 wrote.

That format normalized fewer characters. So its terms are normalized again, and those that become one share
the mean of their weights, by how often training saw each. Corrections stay as they are.
"""

from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from newsclf.core.arrays import Floats, Integers, all_below, require
from newsclf.core.labels import Labels
from newsclf.model.adjustment import Adjustment
from newsclf.model.correction import Correction
from newsclf.model.linear import LinearModel
from newsclf.model.scorer import Scorer
from newsclf.model.table_columns import Column
from newsclf.model.table_scorer import TableScorer
from newsclf.model.text_scorer import TextScorer
from newsclf.model.thresholds import BinaryThresholds, SoftmaxThresholds
from newsclf.model.weight_tables import DenseTable
from newsclf.terms.ngrams import bigram_keys, bigram_words
from newsclf.terms.tokenizer import as_tokens
from newsclf.terms.vocabulary import Vocabulary

Arrays = dict[str, NDArray[Any]]

_WINDOW = 1  # each Thai letter was a word
_VARIANT_NGRAM_SHARE = 0.01


def migrate(header: dict[str, Any], arrays: Arrays) -> LinearModel:
    labels = Labels(tuple(header["labels"]["names"]), header["labels"]["one_against_rest"])
    kind = BinaryThresholds if len(labels.names) == 2 else SoftmaxThresholds
    own = {field.name for field in fields(kind)}
    thresholds = kind(**{name: value for name, value in header["verdict"].items() if name in own})
    details = header["weights"]
    scorer: Scorer
    scorer, adjustment = (
        (_table(details, arrays), None) if details["kind"] == "table" else _text(details, arrays)
    )
    return LinearModel(labels, scorer, thresholds, header["about"], _corrections(arrays), adjustment)


def _table(details: dict[str, Any], arrays: Arrays) -> TableScorer:
    columns = tuple(Column(**column) for column in details["columns"])
    label_column = tuple(details["label_column"])
    return TableScorer(columns, arrays["bias"], arrays["weights"], details["named"], label_column)


def _text(details: dict[str, Any], arrays: Arrays) -> tuple[TextScorer, Adjustment | None]:
    old_words, old_ngrams = _strings(arrays["words"]), _strings(arrays["pieces"])
    words, word_ids = _merged(_normalized(old_words), [])
    bigrams, bigram_ids = _merged_bigrams(arrays["pairs"].T, word_ids)
    ngrams, ngram_ids = _merged(_normalized(old_ngrams), [])
    terms, df = np.append(word_ids, len(words) + bigram_ids), arrays["frequencies"]
    unchanged = [
        ngrams[number] == ngram for number, ngram in zip(ngram_ids.tolist(), old_ngrams, strict=True)
    ]
    ngram_shares = np.where(unchanged, 1, _VARIANT_NGRAM_SHARE)

    # Words came commonest first, so the first of those that become one is how people write it.
    firsts = np.unique(word_ids, return_index=True)[1].tolist()
    spellings = zip(words, (old_words[first] for first in firsts), strict=True)
    written = [form for forms in spellings if forms[0] != forms[1] and forms[0].isalpha() for form in forms]
    scorer = TextScorer(
        Vocabulary(words, bigrams, ngrams, written, _WINDOW),
        bias=arrays["bias"],
        weights=DenseTable(_means(arrays["weights"], terms, df + 0.5)),
        norms=_means(arrays["lengths"], terms, df + 0.5),
        char_ngram_weights=DenseTable(_means(arrays["piece_weights"], ngram_ids, ngram_shares)),
        char_ngram_norms=_means(arrays["piece_lengths"], ngram_ids, ngram_shares),
        df=np.bincount(terms, df).astype(np.int32),
        base=details["base"],
        raw_counts=details["plain"],
    )
    if "changes" not in arrays:
        return scorer, None
    return scorer, _adjustment(arrays, scorer.vocabulary, word_ids, bigram_ids)


def _adjustment(arrays: Arrays, trained: Vocabulary, word_ids: Integers, bigram_ids: Integers) -> Adjustment:
    """A correction's new word or bigram may now be a trained one. Changes to what is now one term add up."""
    words, added_words = _merged(_normalized(_strings(arrays["new_words"])), list(trained.words))
    word_ids = np.append(word_ids, added_words)
    bigrams, added_bigrams = _merged_bigrams(arrays["new_pairs"], word_ids)
    places = trained.bigram_ids(bigrams[:, 0], bigrams[:, 1])
    is_new = places < 0
    places[is_new] = len(trained.bigrams) + np.arange(is_new.sum())
    renumbered = np.append(word_ids, len(words) + np.append(bigram_ids, places[added_bigrams]))
    require(all_below(arrays["changed_terms"], len(renumbered)))
    terms, rows = np.unique(renumbered[arrays["changed_terms"]], return_inverse=True)
    changes = _sums(arrays["changes"], rows).astype(np.float32)
    changed, scores = changes.nonzero()
    return Adjustment(
        words[len(trained.words) :], bigrams[is_new], terms[changed], scores, changes[changed, scores]
    )


def _corrections(arrays: Arrays) -> tuple[Correction, ...]:
    strings = _strings(arrays["corrections"])
    records = (strings[start : start + 5] for start in range(0, len(strings), 5))
    return tuple(Correction(key, label, source, text, marks) for key, label, source, text, marks in records)


def _strings(array: NDArray[Any]) -> list[str]:
    return str(array.data, "utf-8", "surrogatepass").split("\0")[:-1]


def _normalized(old: list[str]) -> list[str]:
    """One that would normalize to nothing stays as it is, though no text can have it any more."""
    places = [place for place, word in enumerate(old) if not word.isascii()]
    tokens = as_tokens([old[place] for place in places])
    is_one = np.diff(tokens.boundaries) == 2
    new = old.copy()
    for place, word in zip(
        np.compress(is_one, places), tokens.spellings(tokens.boundaries[:-1][is_one] + 1), strict=True
    ):
        new[place] = word
    return new


def _merged(strings: list[str], before: list[str]) -> tuple[list[str], Integers]:
    """Give the distinct strings, after those that come before, and each string's number among them."""
    ids = {string: number for number, string in enumerate(dict.fromkeys(before + strings))}
    return list(ids), np.array([ids[string] for string in strings], np.int32)


def _merged_bigrams(bigrams: Integers, word_ids: Integers) -> tuple[Integers, Integers]:
    require(all_below(bigrams, len(word_ids)))
    keys, ids = np.unique(bigram_keys(*word_ids[bigrams].T), return_inverse=True)
    return bigram_words(keys), ids


def _sums(values: Floats, groups: Integers) -> Floats:
    columns = values.T if values.ndim == 2 else [values]
    sums = np.array([np.bincount(groups, column) for column in columns], float)
    return sums.T.reshape(-1, *values.shape[1:])


def _means(values: Floats, groups: Integers, shares: Floats) -> Floats:
    shares = shares / np.bincount(groups, shares)[groups]
    return _sums((values.T * shares).T, groups).astype(values.dtype)

"""Opens a model of format 1, which release 0.1 wrote.

That format folded fewer characters. So its terms are folded again, and those that become one share the mean
of their weights, by how often training saw each. Corrections stay as they are.
"""

from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from newsclf.core.arrays import Floats, Integers
from newsclf.core.checks import all_below, require
from newsclf.core.labels import Labels
from newsclf.model.adjustment import Adjustment
from newsclf.model.correction import Correction
from newsclf.model.linear import LinearModel, Weights
from newsclf.model.table_columns import Column
from newsclf.model.table_weights import TableWeights
from newsclf.model.text_weights import TextWeights
from newsclf.model.thresholds import BinaryThresholds, SoftmaxThresholds
from newsclf.model.weight_tables import DenseTable
from newsclf.terms.ngrams import pair_keys, pair_words
from newsclf.terms.vocabulary import Vocabulary
from newsclf.terms.words import cut

Arrays = dict[str, NDArray[Any]]

_WINDOW = 1  # each Thai letter was a word
_VARIANT_PIECE_SHARE = 0.01


def migrate(header: dict[str, Any], arrays: Arrays) -> LinearModel:
    labels = Labels(tuple(header["labels"]["names"]), header["labels"]["one_against_rest"])
    kind = BinaryThresholds if len(labels.names) == 2 else SoftmaxThresholds
    own = {field.name for field in fields(kind)}
    thresholds = kind(**{name: value for name, value in header["verdict"].items() if name in own})
    details = header["weights"]
    weights: Weights
    weights, adjustment = (
        (_table(details, arrays), None) if details["kind"] == "table" else _text(details, arrays)
    )
    return LinearModel(labels, weights, thresholds, header["about"], _corrections(arrays), adjustment)


def _table(details: dict[str, Any], arrays: Arrays) -> TableWeights:
    columns = tuple(Column(**column) for column in details["columns"])
    label_column = tuple(details["label_column"])
    return TableWeights(columns, arrays["bias"], arrays["weights"], details["named"], label_column)


def _text(details: dict[str, Any], arrays: Arrays) -> tuple[TextWeights, Adjustment | None]:
    old_words, old_pieces = _strings(arrays["words"]), _strings(arrays["pieces"])
    words, word_numbers = _merged(_folded(old_words), [])
    pairs, pair_numbers = _merged_pairs(arrays["pairs"].T, word_numbers)
    pieces, piece_numbers = _merged(_folded(old_pieces), [])
    terms, frequencies = np.append(word_numbers, len(words) + pair_numbers), arrays["frequencies"]
    unchanged = [
        pieces[number] == piece for number, piece in zip(piece_numbers.tolist(), old_pieces, strict=True)
    ]
    piece_shares = np.where(unchanged, 1, _VARIANT_PIECE_SHARE)

    # Words came commonest first, so the first of those that become one is how people write it.
    firsts = np.unique(word_numbers, return_index=True)[1].tolist()
    spellings = zip(words, (old_words[first] for first in firsts), strict=True)
    written = [form for forms in spellings if forms[0] != forms[1] and forms[0].isalpha() for form in forms]
    weights = TextWeights(
        Vocabulary(words, pairs, pieces, written, _WINDOW),
        bias=arrays["bias"],
        weights=DenseTable(_means(arrays["weights"], terms, frequencies + 0.5)),
        lengths=_means(arrays["lengths"], terms, frequencies + 0.5),
        piece_weights=DenseTable(_means(arrays["piece_weights"], piece_numbers, piece_shares)),
        piece_lengths=_means(arrays["piece_lengths"], piece_numbers, piece_shares),
        frequencies=np.bincount(terms, frequencies).astype(np.int32),
        base=details["base"],
        plain=details["plain"],
    )
    if "changes" not in arrays:
        return weights, None
    return weights, _adjustment(arrays, weights.vocabulary, word_numbers, pair_numbers)


def _adjustment(
    arrays: Arrays, trained: Vocabulary, word_numbers: Integers, pair_numbers: Integers
) -> Adjustment:
    """A correction's new word or pair may now be a trained one. Changes to what is now one term add up."""
    words, added_words = _merged(_folded(_strings(arrays["new_words"])), list(trained.words))
    word_numbers = np.append(word_numbers, added_words)
    pairs, added_pairs = _merged_pairs(arrays["new_pairs"], word_numbers)
    places = trained.pair_numbers(pairs[:, 0], pairs[:, 1])
    is_new = places < 0
    places[is_new] = len(trained.pairs) + np.arange(is_new.sum())
    renumbered = np.append(word_numbers, len(words) + np.append(pair_numbers, places[added_pairs]))
    require(all_below(arrays["changed_terms"], len(renumbered)))
    terms, rows = np.unique(renumbered[arrays["changed_terms"]], return_inverse=True)
    changes = _sums(arrays["changes"], rows).astype(np.float32)
    changed, scores = changes.nonzero()
    return Adjustment(
        words[len(trained.words) :], pairs[is_new], terms[changed], scores, changes[changed, scores]
    )


def _corrections(arrays: Arrays) -> tuple[Correction, ...]:
    strings = _strings(arrays["corrections"])
    records = (strings[start : start + 5] for start in range(0, len(strings), 5))
    return tuple(Correction(key, label, source, text, marks) for key, label, source, text, marks in records)


def _strings(array: NDArray[Any]) -> list[str]:
    return str(array.data, "utf-8", "surrogatepass").split("\0")[:-1]


def _folded(old: list[str]) -> list[str]:
    """One that would fold to nothing stays as it is, though no text can have it any more."""
    places = [place for place, word in enumerate(old) if not word.isascii()]
    words = cut([""] * len(places), [old[place] for place in places])  # as marks, so that none is cut again
    is_one = np.diff(words.edges) == 2
    new = old.copy()
    for place, word in zip(
        np.compress(is_one, places), words.spellings(words.edges[:-1][is_one] + 1), strict=True
    ):
        new[place] = word
    return new


def _merged(strings: list[str], before: list[str]) -> tuple[list[str], Integers]:
    """Give the distinct strings, after those that come before, and each string's number among them."""
    numbers = {string: number for number, string in enumerate(dict.fromkeys(before + strings))}
    return list(numbers), np.array([numbers[string] for string in strings], np.int32)


def _merged_pairs(pairs: Integers, word_numbers: Integers) -> tuple[Integers, Integers]:
    require(all_below(pairs, len(word_numbers)))
    keys, numbers = np.unique(pair_keys(*word_numbers[pairs].T), return_inverse=True)
    return pair_words(keys), numbers


def _sums(values: Floats, groups: Integers) -> Floats:
    columns = values.T if values.ndim == 2 else [values]
    sums = np.array([np.bincount(groups, column) for column in columns], float)
    return sums.T.reshape(-1, *values.shape[1:])


def _means(values: Floats, groups: Integers, shares: Floats) -> Floats:
    shares = shares / np.bincount(groups, shares)[groups]
    return _sums((values.T * shares).T, groups).astype(values.dtype)

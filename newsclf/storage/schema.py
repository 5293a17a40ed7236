"""The names under which a model's parts are stored. They never change, however the code is renamed."""

from dataclasses import fields
from functools import cache
from typing import Any

from newsclf.core.labels import Labels, Tags
from newsclf.model.adjustment import Adjustment, EmbeddingUpdate
from newsclf.model.correction import Correction
from newsclf.model.left_alone import LeftAlone
from newsclf.model.linear import LinearModel
from newsclf.model.table_columns import Column
from newsclf.model.table_scorer import TableScorer
from newsclf.model.text_scorer import TextScorer
from newsclf.model.thresholds import BinaryThresholds, SoftmaxThresholds, TagThresholds
from newsclf.model.weight_tables import DenseTable, SparseTable
from newsclf.terms.index import Index
from newsclf.terms.strings import IndexedStrings, Strings
from newsclf.terms.vocabulary import Vocabulary

PARTS: dict[str, Any] = {
    "LinearModel": LinearModel,
    "Labels": Labels,
    "Tags": Tags,
    "BinaryThresholds": BinaryThresholds,
    "SoftmaxThresholds": SoftmaxThresholds,
    "TagThresholds": TagThresholds,
    "TextWeights": TextScorer,
    "DenseTable": DenseTable,
    "SparseTable": SparseTable,
    "Vocabulary": Vocabulary,
    "Strings": Strings,
    "Spellings": IndexedStrings,
    "Index": Index,
    "TableWeights": TableScorer,
    "Column": Column,
    "Correction": Correction,
    "Adjustment": Adjustment,
    "LeftAlone": LeftAlone,
    "Lesson": EmbeddingUpdate,
}

# A field of any part is stored under its own name, unless it is here.
_STORED_AS = {
    "bigrams": "pairs",
    "by_tag": "cuts",
    "char_ngram_norms": "piece_lengths",
    "char_ngram_weights": "piece_weights",
    "char_ngrams": "pieces",
    "dense": "full",
    "df": "frequencies",
    "embedding_update": "lesson",
    "norms": "lengths",
    "raw_counts": "plain",
    "rest_names": "folded",
    "sparse": "loose",
    "top_tag_from": "lone_cut",
}


@cache
def stored_fields(part: Any) -> dict[str, tuple[str, Any]]:
    """Give each field's name and annotation, by its stored name."""
    stored = (field for field in fields(part) if field.metadata.get("stored", True))
    return {_STORED_AS.get(field.name, field.name): (field.name, field.type) for field in stored}

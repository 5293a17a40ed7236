"""Opens a model of format 1, which release 0.1 wrote."""

from dataclasses import fields
from typing import Any

from numpy.typing import NDArray

from newsclf.core.labels import Labels
from newsclf.model.adjustment import Adjustment
from newsclf.model.correction import Correction
from newsclf.model.linear import LinearModel, Weights
from newsclf.model.table_columns import Column
from newsclf.model.table_weights import TableWeights
from newsclf.model.text_weights import TextWeights
from newsclf.model.thresholds import BinaryThresholds, SoftmaxThresholds
from newsclf.model.weight_tables import DenseTable
from newsclf.terms.vocabulary import Vocabulary

_TEXT_ARRAYS = ("bias", "lengths", "piece_lengths", "frequencies")


def migrate(header: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> LinearModel:
    details = header["weights"]
    weights: Weights
    if details["kind"] == "table":
        columns = tuple(Column(**column) for column in details["columns"])
        label_column = tuple(details["label_column"])
        weights = TableWeights(columns, arrays["bias"], arrays["weights"], details["named"], label_column)
    else:
        vocabulary = Vocabulary(_strings(arrays["words"]), arrays["pairs"].T, _strings(arrays["pieces"]))
        tables: dict[str, Any] = {name: arrays[name] for name in _TEXT_ARRAYS}
        tables |= {name: DenseTable(arrays[name]) for name in ("weights", "piece_weights")}
        weights = TextWeights(vocabulary, base=details["base"], plain=details["plain"], **tables)
    adjustment = None
    if "changes" in arrays:
        words = _strings(arrays["new_words"])
        adjustment = Adjustment(words, arrays["new_pairs"], arrays["changed_terms"], arrays["changes"])
    strings = _strings(arrays["corrections"])
    corrections = tuple(Correction(*strings[start : start + 5]) for start in range(0, len(strings), 5))
    labels = Labels(tuple(header["labels"]["names"]), header["labels"]["one_against_rest"])
    kind = BinaryThresholds if len(labels.names) == 2 else SoftmaxThresholds
    own = {field.name for field in fields(kind)}
    thresholds = kind(**{name: value for name, value in header["verdict"].items() if name in own})
    return LinearModel(labels, weights, thresholds, header["about"], corrections, adjustment)


def _strings(array: NDArray[Any]) -> list[str]:
    return str(array.data, "utf-8", "surrogatepass").split("\0")[:-1]

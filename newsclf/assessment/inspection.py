"""What a model is: its labels, data, settings, corrections, and strongest terms or weights."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from newsclf.core.arrays import Floats
from newsclf.core.document import Documents
from newsclf.core.labels import finds_spam
from newsclf.core.wording import excerpt
from newsclf.model.linear import LinearModel
from newsclf.model.table_weights import TableWeights
from newsclf.model.thresholds import BinaryThresholds, SoftmaxThresholds, TagThresholds
from newsclf.terms.words import EDGE

Strongest = dict[str, list[tuple[str, float]]]
"""Each label's terms and their weights."""

_TERMS_DESCRIBED = 15
_FIRST_WORDS = 60  # characters


def describe(model: LinearModel) -> dict[str, Any]:
    def by_label(values: Floats) -> Any:
        """Two labels share one score, so its values need no name."""
        scored = model.labels[model.output.scored]
        return values[0].tolist() if len(scored) == 1 else dict(zip(scored, values.tolist(), strict=True))

    if isinstance(table := model.weights, TableWeights):
        contents = {"kind": "table", "columns": table.names, "weights": by_label(table.weights.T)}
    else:
        contents = _terms(model)
    return {
        **model.about,
        "held_out_accuracy": model.held_out_accuracy,
        **_thresholds(model),
        "bias": by_label(model.weights.bias),
        "corrections": [
            {"id": one.id, "source": one.source, "label": one.label, "text": excerpt(one.text, _FIRST_WORDS)}
            for one in model.corrections
        ],
        **contents,
    }


def _thresholds(model: LinearModel) -> dict[str, Any]:
    match thresholds := model.thresholds:
        case BinaryThresholds():
            budget = model.promised_budget
            filters = model.about["mail"] and finds_spam(model.labelling)
            return {
                "positive": model.labels[1],
                **asdict(thresholds),
                "budget": budget,
                "filters_mail": filters,
            }
        case TagThresholds():
            by_tag = np.broadcast_to(thresholds.cuts, len(model.labels)).tolist()
            return {
                "positive": None,
                "tag_thresholds": dict(zip(model.labels, by_tag, strict=True)),
                "lone_tag_from": thresholds.lone_cut if thresholds.lone_cut < 1 else None,
            }
        case SoftmaxThresholds(threshold=threshold) if threshold:
            return {"positive": None, "threshold": threshold}
    return {"positive": None}


def _terms(model: LinearModel) -> dict[str, Any]:
    vocabulary = model.text_weights.vocabulary
    terms = _strongest_terms(model, model.labels, _TERMS_DESCRIBED)
    return {
        "kind": "text",
        "vocabulary": {
            "words": len(vocabulary.words) - 1,
            "pairs": len(vocabulary.pairs),
            "pieces": len(vocabulary.pieces),
        },
        "strongest_terms": {
            label: [{"term": term, "weight": weight} for term, weight in own] for label, own in terms.items()
        },
    }


def strongest(model: LinearModel, labels: Sequence[str], most: int, documents: Documents) -> Strongest:
    if isinstance(table := model.weights, TableWeights):
        return _strongest_columns(table, model, labels, most, documents)
    return _strongest_terms(model, labels, most)


def _strongest_terms(model: LinearModel, labels: Sequence[str], most: int) -> Strongest:
    """Rank terms by how much they matter: a rare one seldom gets its say, and one never seen still less."""
    weights = model.text_weights
    vocabulary, scored = weights.vocabulary, model.labels[model.output.scored]
    reach = np.sqrt(np.maximum(weights.frequencies - 0.75, 0.1))
    reach[len(vocabulary.words) :][(vocabulary.pairs == vocabulary.words.index(EDGE)).any(axis=1)] = 0
    found = {}
    for label in labels:
        toward = (
            weights.weights.column(scored.index(label)) if label in scored else -weights.weights.column(0)
        )
        matters = toward * reach
        best = np.argpartition(-matters, min(20 * most, len(matters) - 1))[: 20 * most]
        by_shape: dict[str, tuple[str, float]] = {}  # one telephone number stands for them all
        for term in sorted(best[matters[best] > 0].tolist(), key=lambda term: (-matters[term], term)):
            name = vocabulary.name(term)
            by_shape.setdefault(re.sub(r"\w*\d{5}\w*|\d+", "0", name), (name, float(toward[term])))
            if len(by_shape) == most:
                break
        found[label] = list(by_shape.values())
    return found


def _strongest_columns(
    weights: TableWeights, model: LinearModel, labels: Sequence[str], most: int, documents: Documents
) -> Strongest:
    """Rank a table's weights by how far they move these rows' scores, so that units don't matter."""
    encoded, names = weights.encode(documents), weights.names
    mean, square = (
        np.bincount(encoded.places.ravel(), encoded.values.ravel() ** power, len(names)) / len(documents)
        for power in (1, 2)
    )
    spread = np.sqrt(np.maximum(square - mean**2, 0))
    return {
        label: [(names[at], float(own[at])) for at in np.lexsort([-abs(own), -abs(own) * spread])[:most]]
        for label, own in zip(model.labels[model.output.scored], weights.weights.T, strict=True)
        if label in labels
    }

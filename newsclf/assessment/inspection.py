"""What a model is: its labels, data, settings, corrections, and strongest terms or weights."""

import re
from dataclasses import asdict
from typing import Any, cast

import numpy as np

from newsclf.core.document import Documents
from newsclf.model.linear import LinearModel
from newsclf.model.table_weights import TableWeights
from newsclf.terms.words import EDGE


def strongest_terms(model: LinearModel, most: int = 15) -> dict[str, list[tuple[str, float]]]:
    """Give each label's terms and weights, by how much they matter: a rare term seldom gets its say."""
    weights = model.text_weights
    vocabulary = weights.vocabulary
    table = weights.term_table
    toward = np.hstack([-table, table]) if len(model.labels) == 2 else table
    reach = np.sqrt(weights.frequencies + 1.0)
    reach[len(vocabulary.words) :][(vocabulary.pairs == vocabulary.words.index(EDGE)).any(axis=1)] = 0
    strongest = {}
    for place, label in enumerate(model.labels):
        matters = toward[:, place] * reach
        best = np.argpartition(-matters, min(20 * most, len(matters) - 1))[: 20 * most]
        by_shape: dict[str, tuple[str, float]] = {}  # one telephone number stands for them all
        for term in sorted(best[matters[best] > 0].tolist(), key=lambda term: (-matters[term], term)):
            name = vocabulary.name(term)
            by_shape.setdefault(re.sub(r"\d+", "0", name), (name, float(toward[term, place])))
        strongest[label] = list(by_shape.values())[:most]
    return strongest


def strongest_weights(
    model: LinearModel, documents: Documents, most: int
) -> dict[str, list[tuple[str, float]]]:
    """Give a table model's weights by how far they move these rows' scores, so that units don't matter."""
    table = cast(TableWeights, model.weights)
    encoded, names = table.encode(documents), table.names
    mean, square = (
        np.bincount(encoded.places.ravel(), encoded.values.ravel() ** power, len(names)) / len(documents)
        for power in (1, 2)
    )
    spread = np.sqrt(np.maximum(square - mean**2, 0))
    return {
        label: [
            (names[at], float(own[at])) for at in np.lexsort([-np.abs(own), -np.abs(own) * spread])[:most]
        ]
        for label, own in zip(model.labels[-len(table.bias) :], table.weights.T, strict=True)
    }


def describe(model: LinearModel, most_terms: int = 15) -> dict[str, Any]:
    two_labels = len(model.labels) == 2
    weights = model.weights
    description = {
        "kind": "table" if isinstance(weights, TableWeights) else "text",
        **model.about,
        "positive": model.labels[1] if two_labels else None,
        **(asdict(model.thresholds) if two_labels else {}),
        "budget": model.about["settings"]["max_false_positives"],
        "bias": float(weights.bias[0])
        if two_labels
        else dict(zip(model.labels, weights.bias.tolist(), strict=True)),
        "corrections": [{"source": one.source, "label": one.label} for one in model.corrections],
    }
    if isinstance(weights, TableWeights):
        by_label = weights.weights.T.tolist()
        listing = by_label[0] if two_labels else dict(zip(model.labels, by_label, strict=True))
        return description | {"columns": weights.names, "weights": listing}
    vocabulary = weights.vocabulary
    return description | {
        "vocabulary": {
            "words": len(vocabulary.words) - 1,
            "pairs": len(vocabulary.pairs),
            "pieces": len(vocabulary.pieces),
        },
        "strongest_terms": {
            label: [{"term": term, "weight": weight} for term, weight in terms]
            for label, terms in strongest_terms(model, most_terms).items()
        },
    }

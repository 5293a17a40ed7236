"""What a model says of how it was made."""

from collections.abc import Mapping
from typing import Any, TypedDict

from newsclf.core.checks import require

_NUMBER = int | float
_TYPES = {"documents": int, "mail": bool, "held_out_accuracy": _NUMBER | None}
_SETTINGS = {
    "solver": str,
    "plain": bool,
    "blank_label": str | None,
    "penalty": _NUMBER | None,
    "max_false_positives": _NUMBER | None,
}


class About(TypedDict):
    """`inspect` shows these keys as they are."""

    documents: int
    labels: dict[str, int]
    """The number of examples of each. A started model has none."""
    mail: bool
    settings: dict[str, Any]
    ascent: dict[str, Any]
    held_out_accuracy: float | None


def check_about(about: Mapping[str, Any], labels: tuple[str, ...]) -> None:
    for facts, types in (about, _TYPES), (about["settings"], _SETTINGS):
        require(*(isinstance(facts[name], kind) for name, kind in types.items()))
    counts, history = about["labels"], about["ascent"]["log_likelihood"]
    require(
        about["documents"] >= 0, set(counts) == set(labels), isinstance(about["ascent"]["converged"], bool)
    )
    require(isinstance(history, list), *(isinstance(number, _NUMBER) for number in history))
    require(*(isinstance(counts[label], _NUMBER) for label in labels))

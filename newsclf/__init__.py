"""A fast text classifier for any language.

    model = newsclf.train(texts, labels)
    model.classify("Late goal wins the derby").label

Importing this costs nothing: numpy comes with the first model, and scipy with the first training.
"""

from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING, Any

from newsclf.core.errors import NewsclfError

if TYPE_CHECKING:
    from newsclf.model.linear import LinearModel as Model
    from newsclf.model.thresholds import Result

__all__ = ["Model", "NewsclfError", "Result", "load", "train"]


def train(
    texts: Iterable[str], labels: Iterable[object], *, jobs: int | None = None, **settings: Any
) -> "Model":
    """Train as the command does. The keywords are the command's options, such as `positive`."""
    import warnings

    from newsclf.core.labels import as_written
    from newsclf.core.settings import Settings
    from newsclf.model.linear import documents_of
    from newsclf.training import recipe as training

    documents = documents_of(list(texts))
    documents.labels = [as_written(label) for label in labels]
    if len(documents.labels) != len(documents):
        raise NewsclfError(f"There are {len(documents):,} texts but {len(documents.labels):,} labels.")
    for name in {"positive", "blank_label"} & settings.keys():
        settings[name] = as_written(settings[name]) or None
    outcome = training.train(documents, Settings(**settings), jobs)
    for warning in outcome.warnings:
        warnings.warn(warning, stacklevel=2)
    return outcome.model


def load(model: str | PathLike[str]) -> "Model":
    """Open a model's file, or a shipped model: "sports" or "spam"."""
    from newsclf.storage import store

    return store.load(model)


def __getattr__(name: str) -> Any:
    if name in ("Model", "Result"):
        from newsclf.model import linear as model

        return getattr(model, name.replace("Model", "LinearModel"))
    raise AttributeError(f"module 'newsclf' has no attribute {name!r}")

"""A fast text classifier for any language.

    model = newsclf.train(texts, labels)
    model.classify("Late goal wins the derby").label

Importing this costs nothing: numpy comes with the first model, and scipy with the first training.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from newsclf.core.errors import NewsclfError

if TYPE_CHECKING:
    from newsclf.api.evaluation import Evaluation
    from newsclf.api.models import Model, load
    from newsclf.api.reading import read
    from newsclf.api.training import audit, start, train
    from newsclf.api.values import Document
    from newsclf.estimator import Classifier
    from newsclf.model.correction import Correction
    from newsclf.model.explanation import Explanation
    from newsclf.model.results import Result

__all__ = [
    "Classifier",
    "Correction",
    "Document",
    "Evaluation",
    "Explanation",
    "Model",
    "NewsclfError",
    "Result",
    "audit",
    "load",
    "read",
    "start",
    "train",
]

_HOMES = {
    "Classifier": "estimator",
    "Correction": "model.correction",
    "Document": "api.values",
    "Evaluation": "api.evaluation",
    "Explanation": "model.explanation",
    "Model": "api.models",
    "Result": "model.results",
    "audit": "api.training",
    "load": "api.models",
    "read": "api.reading",
    "start": "api.training",
    "train": "api.training",
}

if not TYPE_CHECKING:  # or a type checker would allow any name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'newsclf' has no attribute {name!r}")
        return getattr(import_module(f"newsclf.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

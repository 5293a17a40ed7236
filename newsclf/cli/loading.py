"""How a command opens a model."""

from newsclf.cli.heap import prepare_heap
from newsclf.model.linear import LinearModel
from newsclf.storage import store


def load(name: str, threshold: float | None = None) -> LinearModel:
    prepare_heap()
    model = store.load(name)
    return model if threshold is None else model.at_threshold(threshold)

"""How a command opens a model."""

from newsclf.api.pending import recover
from newsclf.cli.heap import prepare_heap
from newsclf.model.linear import LinearModel
from newsclf.storage import store


def load(name: str, threshold: float | None = None) -> LinearModel:
    prepare(name)
    model = store.load(name)
    return model if threshold is None else model.at_threshold(threshold)


def prepare(name: str) -> None:
    prepare_heap()
    recover(name)

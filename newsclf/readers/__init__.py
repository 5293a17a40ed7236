"""Files, folders, tables and mail become Documents. Nothing here knows of models."""

from importlib import import_module
from typing import TYPE_CHECKING

from newsclf.readers.options import ReadOptions
from newsclf.readers.partition import Partition, join

if TYPE_CHECKING:
    from newsclf.readers.inputs import file_partitions, files, partitions
    from newsclf.readers.labelled import labelled_partitions, read_labelled
    from newsclf.readers.request import File

__all__ = [
    "File",
    "Partition",
    "ReadOptions",
    "file_partitions",
    "files",
    "join",
    "labelled_partitions",
    "partitions",
    "read_labelled",
]


def __getattr__(name: str) -> object:
    """The rest are imported when first used: the mail filter starts for each message, and needs none."""
    if name not in __all__:
        raise AttributeError(name)
    module = "labelled" if name in ("labelled_partitions", "read_labelled") else "inputs"
    return getattr(import_module(f"{__name__}.{module}"), name)

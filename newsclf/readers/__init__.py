"""Files, folders, tables and mail become Documents. Nothing here knows of models."""

from newsclf.readers.inputs import partitions
from newsclf.readers.labelled import Labelled, labelled_partitions, read_labelled
from newsclf.readers.options import ReadOptions
from newsclf.readers.partition import Partition, join

__all__ = [
    "Labelled",
    "Partition",
    "ReadOptions",
    "join",
    "labelled_partitions",
    "partitions",
    "read_labelled",
]

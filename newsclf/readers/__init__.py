"""Files, folders, tables and mail become Documents. Nothing here knows of models."""

from newsclf.readers.inputs import file_partitions, files, partitions
from newsclf.readers.labelled import Labelled, labelled_partitions, read_labelled
from newsclf.readers.options import ReadOptions
from newsclf.readers.partition import Partition, join
from newsclf.readers.request import File

__all__ = [
    "File",
    "Labelled",
    "Partition",
    "ReadOptions",
    "file_partitions",
    "files",
    "join",
    "labelled_partitions",
    "partitions",
    "read_labelled",
]

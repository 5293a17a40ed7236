"""Files, folders, tables and mail become Documents. Nothing here knows of models.

Start at `inputs.partitions`, or at `labelled.read_labelled` for examples. `inputs` finds the files,
`batching` makes partitions of them, and `formats` opens each one and picks its reader.
"""

from newsclf.readers.options import ReadOptions
from newsclf.readers.partition import Partition, join

__all__ = ["Partition", "ReadOptions", "join"]

"""Reading inputs, for a program and for the commands."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from newsclf.api.values import Document, each_document
from newsclf.core.atomic import Location
from newsclf.core.notes import note
from newsclf.core.wording import counted
from newsclf.model.linear import LinearModel
from newsclf.readers import Partition, ReadOptions
from newsclf.readers.inputs import partitions
from newsclf.readers.labelled import labelled_partitions


def read(
    *inputs: Location | Iterable[Location],
    labelled: bool = False,
    lines: bool = False,
    text_column: str | int | Sequence[str | int] = (),
    label_column: str | int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    keep: str | Sequence[str] = (),
    model: LinearModel | None = None,
) -> Iterator[Document]:
    """Read files, folders, tables and mailboxes as the commands do, a few documents at a time.

    Args:
        inputs: Paths. With `labelled`, each is a table with a column of labels, a folder with a subfolder
            for each label, or `"LABEL=PATH"`.
        labelled: Read each document's label too.
        lines: Take each line of a text file as a document.
        text_column: A table's column or columns of text, by name or by number from 1.
        label_column: Its column of labels, likewise.
        separator: What stands between its cells, such as `"::"`, if that isn't found.
        encoding: Such as `"gb18030"`, if the one detected is wrong.
        keep: Columns to put in each document's `fields`.
        model: A model of numbers, to read unlabelled rows for.
    """
    from newsclf.assessment.temporal import FIELDS

    groups = ([one] if isinstance(one, str | os.PathLike) else one for one in inputs)
    paths = [os.fspath(path) for group in groups for path in group]
    options = ReadOptions(
        lines=lines,
        encoding=encoding,
        text_columns=_names(text_column),
        label_column=None if label_column is None else str(label_column),
        separator=separator,
        keep=_names(keep),
        keep_of_mail=FIELDS,
    )
    options = model.trained.read_options(options) if model else options
    return _documents((labelled_partitions if labelled else partitions)(paths, options))


def _documents(found: Iterable[Partition]) -> Iterator[Document]:
    left_out = Counter[str]()
    for partition in found:
        documents = partition()
        left_out.update(documents.left_out)
        yield from each_document(documents)
    note(*(f"Left out {counted(count, kind)}." for kind, count in left_out.items()))


def _names(given: str | int | Sequence[str | int]) -> tuple[str, ...]:
    return tuple(map(str, [given] if isinstance(given, str | int) else given))

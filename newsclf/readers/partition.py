"""Partitions: reading that is put off until a worker process takes it up."""

from collections.abc import Callable, Iterable, Sequence

from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError

Partition = Callable[[], Documents]
"""Cheap to make and to pickle; calling it does the work."""

PARTITION_BYTES = 1 << 20


def read_some(partition: Partition) -> tuple[Documents, Partition | None]:
    """The records, or only the first of them and the rest, if a batch of files proves too large to hold."""
    return partition.read_some() if hasattr(partition, "read_some") else (partition(), None)


def join(batches: Iterable[Documents]) -> Documents:
    """All the records as one run, in order."""
    whole = Documents([])
    for batch in batches:
        start = len(whole.texts)
        if batch.rows or whole.rows:
            _join_rows(whole, batch)
        whole.texts += batch.texts
        whole.sources += batch.sources
        whole.label_guess = max(whole.label_guess, batch.label_guess, key=len)
        if batch.labels:
            _extend(whole.labels, start, batch.labels)
        if batch.marks:
            _extend(whole.marks, start, batch.marks)
        if batch.digests:
            _extend(whole.digests, start, batch.digests)
        whole.privacy |= batch.privacy
        for kind, count in batch.left_out.items():
            whole.left_out[kind] = whole.left_out.get(kind, 0) + count
        for name, values in batch.fields.items():
            _extend(whole.fields.setdefault(name, []), start, values)
        for position, problem in batch.problems.items():
            whole.problems[start + position] = problem
        for position, cause in batch.partly_read.items():
            whole.partly_read[start + position] = cause
    for column in (whole.labels, whole.marks, whole.digests, *whole.fields.values()):
        if column:
            _extend(column, len(whole), [])
    return whole


def unread(source: str, problem: str, keep: Sequence[str]) -> Documents:
    """The one record that stands for something that couldn't be read."""
    return Documents([""], [source], fields={name: [""] for name in keep}, problems={0: problem})


def _extend(column: list[str], start: int, values: list[str]) -> None:
    column += [""] * (start - len(column))
    column += values


def _join_rows(whole: Documents, batch: Documents) -> None:
    width = len((whole.rows or batch.rows)[0])
    has_text = any(not part.rows and len(part) > len(part.problems) for part in (whole, batch))
    if has_text:
        raise NewsclfError("some inputs are tables of numbers and some are text; give one kind at a time")
    if batch.rows and (
        len(batch.rows[0]) != width
        or (whole.header and batch.header and str(whole.header).lower() != str(batch.header).lower())
    ):
        raise NewsclfError(f"{batch.sources[0]} has other columns than {whole.sources[0]}")
    whole.rows += [[""] * width for _ in range(len(whole) - len(whole.rows))]
    whole.rows += batch.rows or [[""] * width for _ in batch.texts]
    whole.header = whole.header or batch.header
    if batch.rows:
        whole.label_column = batch.label_column

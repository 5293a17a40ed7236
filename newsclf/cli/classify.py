import signal
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from newsclf.cli import options


@click.command("classify", short_help="Give each document a label and a probability.")
@options.model(default="sports")
@options.inputs
@options.texts
@click.option("-o", "--output", metavar="FILE", help="Write here: .csv, .tsv or .jsonl.")
@click.option(
    "--format",
    "format_",
    type=click.Choice(["table", "csv", "tsv", "jsonl"], case_sensitive=False),
    help="[default: a table on a terminal, TSV in a pipe]",
)
@click.option("--rank", metavar="LABEL", help="Sort by this label's probability.")
@click.option("--only", metavar="LABEL", help="Print just the results with this label.")
@options.threshold
@click.option(
    "--keep", metavar="FIELD,...", default="", help="Add a table's columns, or from, subject, date, title."
)
@options.reading
@options.jobs
@click.option(
    "--cluster", metavar="ADDRESS", help="Score on a Dask cluster whose workers see the same files."
)
def command(
    model_name: str,
    inputs: tuple[str, ...],
    texts: tuple[str, ...],
    output: str | None,
    format_: str | None,
    rank: str | None,
    only: str | None,
    threshold: float | None,
    keep: str,
    jobs: int | None,
    cluster: str | None,
    **reading: Any,
) -> None:
    """Give each document a label and a probability, in order.

    INPUT is a file, a folder, or - for standard input. A table or a mailbox holds a document a record.
    """
    import numpy as np

    from newsclf.cli import common
    from newsclf.cli.outputs import check_outputs
    from newsclf.core.atomic import is_stream, replacing
    from newsclf.jobs import parallel
    from newsclf.jobs.scoring import Scored, Scoring, Totals, encoded, ranked
    from newsclf.reports.rows import RowWriter, format_of
    from newsclf.storage import store

    output = None if output == "-" else output
    check_outputs([*inputs, store.locate(model_name)], output)
    model = store.load(model_name)
    model = model if threshold is None else model.at_threshold(threshold)
    rank_at, only_at = (None if label is None else model.labelling.find(label) for label in (rank, only))
    format_ = format_ or (format_of(output) if output else "table" if sys.stdout.isatty() else "tsv")
    kept = tuple(dict.fromkeys(filter(None, map(str.strip, keep.split(",")))))
    writer = RowWriter(format_, model.labels, 1 if rank is None and len(model.labels) == 2 else rank_at, kept)

    anchor = f"{Path.cwd()}/./" if cluster else ""
    inputs = tuple(path if path == "-" or Path(path).is_absolute() else anchor + path for path in inputs)
    partitions = common.unlabelled(
        inputs, texts, common.read_options(model, reading | {"keep": kept}, [output])
    )
    job = Scoring(model, writer, only_at, rank_at, anchor)
    totals = Totals(np.zeros(len(model.labels) + 1, np.intp))

    def scored() -> Iterator[Scored]:
        for part in (
            parallel.on_cluster(job, partitions, cluster)
            if cluster
            else parallel.on_cores(job, partitions, jobs)
        ):
            totals.add(part.totals)
            if output and sys.stderr.isatty():  # the totals, which are longer, will cover it
                print(f"{totals.labels.sum():,} documents", end="\r", file=sys.stderr)
            yield part

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a half-written file is cleared away
    with replacing(output) if output else nullcontext(sys.stdout.buffer) as stream:
        # Without the byte-order mark, Excel reads a CSV file in the system's code page.
        mark = "\ufeff" if output and format_ == "csv" and not is_stream(output) else ""
        header = mark.encode() + encoded(writer.header())
        for block in ranked(scored()) if rank else (part.output for part in scored()):
            stream.writelines([header, block])  # the header waits, so that a failure prints nothing
            stream.flush()
            header = b""
        stream.write(header)
    if totals.labels.sum() != 1 or output or totals.unread:
        common.tell([totals.sentence(model.labels)])
    if totals.unread:
        sys.exit(common.SOME_UNREAD)

import os
import sys
from typing import Any

import click

from newsclf.cli import options
from newsclf.core.notes import note


@click.command("classify", short_help="Give each document a label and a probability.")
@options.model(default="sports")
@options.inputs
@options.texts
@click.option("-o", "--output", metavar="FILE", help="Write here: .xlsx, .csv, .tsv or .jsonl.")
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
    "--keep", metavar="FIELD,...", multiple=True, help="Add a table's columns, or from, subject, date, title."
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
    keep: tuple[str, ...],
    jobs: int | None,
    cluster: str | None,
    **reading: Any,
) -> None:
    """Give each document a label and a probability, in order.

    INPUT is a file, a folder, or - for standard input. A table or a mailbox holds a document a record.
    """
    from newsclf.cli import common
    from newsclf.core.outputs import RESULTS
    from newsclf.jobs.parallel import Workers
    from newsclf.jobs.scoring import classify

    if jobs and cluster:
        raise click.UsageError("Give --jobs or --cluster, not both: a cluster uses all its workers.")
    output = None if output == "-" else output
    common.check_outputs(inputs, [model_name], output, RESULTS)
    model = common.load(model_name, threshold)
    kept = tuple(dict.fromkeys(filter(None, map(str.strip, ",".join(keep).split(",")))))
    workers = Workers(jobs, cluster)
    paths = [path if path == "-" else os.path.join(workers.path_prefix, path) for path in inputs]  # noqa: PTH118
    how = common.read_options(reading, output, model=model, keep=kept)

    def progress(done: int) -> None:
        if output and sys.stderr.isatty():  # The totals, which are longer, will cover it.
            print(f"{done:,} documents", end="\r", file=sys.stderr)

    totals = classify(
        model,
        common.unlabelled(paths, texts, how),
        output,
        format_=format_ or ("table" if not output and sys.stdout.isatty() else None),
        only=only,
        rank=rank,
        keep=kept,
        workers=workers,
        progress=progress,
    )
    if totals.documents != 1 or output or only or totals.unread or totals.left_out:
        note(totals.sentence(model.labels))
    common.finish(totals.unread)

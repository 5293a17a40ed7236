from typing import Any

import click

from newsclf.cli import options
from newsclf.core.notes import note
from newsclf.core.wording import visible


@click.command("sort", short_help="Put each file in a folder named for its label.")
@options.model(default="sports")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("--to", metavar="FOLDER", required=True, help="Where the labels' folders go, or a Maildir.")
@click.option("--move", is_flag=True, help="Move the files, where the default is to copy them.")
@click.option("--only", metavar="LABEL", help="File just those that surely have this label.")
@click.option("--dry-run", is_flag=True, help="Say what would be done, and change nothing.")
@options.threshold
@options.text_columns
@options.separator
@options.encoding
@options.jobs
def command(model_name: str, inputs: tuple[str, ...], to: str, threshold: float | None, **how: Any) -> None:
    """Put each file in FOLDER/LABEL/, or in FOLDER/unsure/, under its path below INPUT.

    Nothing is overwritten, and a file that is there already is left alone, so this is safe to run daily.
    """
    from newsclf.cli import common
    from newsclf.jobs.sorting import Summary, sort
    from newsclf.storage import store

    if not to:  # As from a shell's unset variable.
        raise click.UsageError("--to needs a folder's name.")
    model = common.load(model_name, threshold)
    reading = {name: how.pop(name) for name in ("text_columns", "separator", "encoding")}
    read_options = common.read_options(reading, str(store.locate(model_name)))
    summary = Summary()
    for entry in sort(model, inputs, to, read_options, **how):
        summary.add(entry)
        for path in entry.filed.values():
            click.echo(visible(f"{entry.file.path} -> {path}"))
    done, planned = ("Moved", "Would move") if how["move"] else ("Copied", "Would copy")
    note(*summary.sentences(planned if how["dry_run"] else done))
    common.finish(summary.failed)

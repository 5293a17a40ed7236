from typing import Any

import click

from newsclf.cli import options
from newsclf.core.errors import NewsclfError
from newsclf.core.notes import note, warn
from newsclf.core.wording import visible


@click.command("sort", short_help="Put each file in a folder named for its label.")
@options.model(default="sports")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("--to", metavar="FOLDER", required=True, help="Where the labels' folders go, or a Maildir.")
@click.option("--move", is_flag=True, help="Move the files, where the default is to copy them.")
@click.option("--only", metavar="LABEL", help="File just those that surely have this label.")
@click.option("--learn", is_flag=True, help="First teach MODEL the files that you moved or added there.")
@click.option("--dry-run", is_flag=True, help="Say what would be done, and change nothing.")
@options.threshold
@options.text_columns
@options.separator
@options.encoding
@options.jobs
def command(
    model_name: str, inputs: tuple[str, ...], to: str, threshold: float | None, learn: bool, **how: Any
) -> None:
    """Put each file in FOLDER/LABEL/, or in FOLDER/unsure/, under its path below INPUT.

    Nothing is overwritten, and a file that is there already is left alone, so this is safe to run daily.
    """
    from newsclf.cli import common
    from newsclf.jobs.sorting import Summary, sort
    from newsclf.readers.inputs import check_inputs
    from newsclf.storage import store

    if not to:  # As from a shell's unset variable.
        raise click.UsageError("--to needs a folder's name.")
    if learn and store.is_shipped(model_name):
        raise NewsclfError(
            f"The shipped model {model_name} is never changed. Make your own copy, and sort with that: "
            f"newsclf learn -m {model_name} -o mine.model"
        )
    model = common.load(model_name)
    reading = {name: how.pop(name) for name in ("text_columns", "separator", "encoding")}
    read_options = common.read_options(reading, str(store.locate(model_name)))
    if learn:
        from newsclf.api.teaching import learn_sorted
        from newsclf.training.corrections import shortfalls

        check_inputs(inputs, read_options)  # A slip must stop it before the model changes.
        if how["only"] is not None:
            model.labelling.find(how["only"])
        dry_run, jobs = how["dry_run"], how["jobs"]
        learnt = learn_sorted(model, [to], read_options, file=model_name, dry_run=dry_run, jobs=jobs)
        note(*learnt.sentences(dry_run))
        model = learnt.model
        warn(*shortfalls(model, [one for one in model.corrections if one.key in learnt.keys]))
    model, summary = model if threshold is None else model.at_threshold(threshold), Summary()
    for entry in sort(model, inputs, to, read_options, refile=learn, **how):
        summary.add(entry)
        for path in entry.filed.values():
            click.echo(visible(f"{entry.file.path} -> {path}"))
    done, planned = ("Moved", "Would move") if how["move"] else ("Copied", "Would copy")
    note(*summary.sentences(planned if how["dry_run"] else done))
    common.finish(summary.failed)

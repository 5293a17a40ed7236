import click

from newsclf.cli import options
from newsclf.core.notes import note


@click.command("export", short_help="Write a model's corrections as a labelled table.")
@options.model()
@click.option("-o", "--output", metavar="FILE", help="Write here: .jsonl, .json, .csv, .tsv or .xlsx.")
def command(model_name: str, output: str | None) -> None:
    """Write a model's corrections as a table that `train` and `learn` read: JSON Lines by default."""
    from newsclf.api.exporting import export, exported
    from newsclf.cli.loading import load
    from newsclf.cli.outputs import check_outputs
    from newsclf.core.outputs import EXPORT
    from newsclf.core.wording import counted
    from newsclf.storage import store

    model = load(model_name)
    count = counted(len(model.corrections), "correction")
    if output in (None, "-"):
        click.echo(exported(model), nl=False)
        if not model.corrections:
            note("The model holds no corrections.")
    else:
        check_outputs([store.locate(model_name)], output, EXPORT)
        export(model, output)
        note(f"Wrote {count} to {output}.")

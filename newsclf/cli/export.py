import click

from newsclf.cli import options
from newsclf.core.notes import note
from newsclf.core.wording import counted


@click.command("export", short_help="Write a model's corrections as a labelled table.")
@options.model()
@click.option("-o", "--output", metavar="FILE", help="Write here: .jsonl, .json, .csv, .tsv or .xlsx.")
def command(model_name: str, output: str | None) -> None:
    """Write a model's corrections as a table that `train` and `learn` read: JSON Lines by default."""
    from newsclf.api.exporting import export, exported
    from newsclf.cli import common

    model = common.load(model_name)
    if output is None or output == "-":
        click.echo(exported(model), nl=False)
        if not model.corrections:
            note("The model holds no corrections.")
    else:
        common.check_outputs([], [model_name], output, kind=None)
        export(model, output)
        note(f"Wrote {counted(len(model.corrections), 'correction')} to {output}.")

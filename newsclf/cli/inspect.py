import click

from newsclf.cli import options


@click.command("inspect", short_help="Show what a model is.")
@options.model()
@options.output_format("table", "json")
def command(model_name: str, format_: str) -> None:
    """Show a model's labels, data, settings, corrections, and strongest terms or weights."""
    from newsclf.assessment.inspection import describe
    from newsclf.cli import common
    from newsclf.reports.model_summary import show_model
    from newsclf.reports.terminal import Terminal

    description = describe(common.load(model_name))
    if format_ == "json":
        common.print_json(description)
    else:
        show_model(Terminal(), description)

import sys
from typing import Any

import click

from newsclf.cli import options


@click.command("explain", short_help="Show which words led to each label.")
@options.model(default="sports")
@options.inputs
@options.texts
@options.output_format("table", "jsonl")
@options.reading
def command(
    model_name: str, inputs: tuple[str, ...], texts: tuple[str, ...], format_: str, **reading: Any
) -> None:
    """Show which words led to each label. The bias and the terms add up to the score, exactly."""
    from newsclf import store
    from newsclf.cli import common
    from newsclf.explanation import explain
    from newsclf.reports.details import show_explanation
    from newsclf.reports.rows import json_line
    from newsclf.reports.terminal import Terminal

    model = store.load(model_name).of_text()
    terminal, shown, unread = Terminal(), False, False
    for parcel in common.unlabelled(inputs, texts, common.read_options(model, reading)):
        documents = parcel()
        unread |= bool(documents.problems)
        for explanation in explain(model, documents):
            if format_ == "jsonl":
                click.echo(json_line(explanation.summary()))
                continue
            if shown:
                terminal.say()
            show_explanation(terminal, explanation)
            shown = True
    if unread:
        sys.exit(common.SOME_UNREAD)

from typing import Any

import click

from newsclf.cli import options


@click.command("explain", short_help="Show which words led to each label.")
@options.model(default="sports")
@options.inputs
@options.texts
@options.output_format("table", "jsonl")
@options.reading
@options.jobs
def command(
    model_name: str,
    inputs: tuple[str, ...],
    texts: tuple[str, ...],
    format_: str,
    jobs: int | None,
    **reading: Any,
) -> None:
    """Show which words led to each label. The bias and the terms add up to the score, exactly."""
    from newsclf.cli import common
    from newsclf.jobs.scoring import explain_as_json
    from newsclf.model.explanation import explain

    model = common.load(model_name).of_text()
    partitions = common.unlabelled(inputs, texts, common.read_options(reading))
    unread = 0
    if format_ == "jsonl":
        for batch in explain_as_json(model, partitions, jobs):
            click.echo(batch.rows, nl=False)
            unread += batch.totals.unread
    else:
        from newsclf.reports.explanations import show_explanation
        from newsclf.reports.terminal import Terminal

        terminal = Terminal()
        for documents in (batch for part in partitions for batch in part().batches(len(model.labels))):
            unread += len(documents.problems)
            for explanation in explain(model, documents):
                show_explanation(terminal, explanation)
                terminal.say()
    common.finish(unread)

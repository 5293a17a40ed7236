from typing import Any

import click

from newsclf.cli import options


@click.command("evaluate", epilog=options.LABELLED_HELP)
@options.model()
@options.labelled
@options.report
@options.output_format("table", "json")
@options.threshold
@options.blank_label
@options.reading
def command(
    model_name: str,
    labelled: tuple[str, ...],
    report: str | None,
    format_: str,
    threshold: float | None,
    blank_label: str | None,
    **reading: Any,
) -> None:
    """Measure a model on labelled examples."""
    from newsclf.assessment.measuring import evaluate
    from newsclf.cli import common
    from newsclf.cli.outputs import check_outputs
    from newsclf.reports.rows import json_line
    from newsclf.storage import store

    check_outputs([*labelled, store.locate(model_name)], report)
    model = store.load(model_name)
    notes: list[str] = []
    with common.progress():
        documents = common.labelled(labelled, common.read_options(model, reading, [report]))
        evaluation = evaluate(model, documents, blank_label, notes, threshold)
        if report:
            from newsclf.reports.html_report import write_evaluation

            write_evaluation(report, evaluation, model, model_name, labelled, notes)
    common.tell(notes)
    if format_ == "json":
        click.echo(json_line(evaluation.summary() | {"notes": notes}, indent=True))
    else:
        from newsclf.reports.summaries import show_evaluation
        from newsclf.reports.terminal import Terminal

        show_evaluation(Terminal(), evaluation)
    common.tell(evaluation.cautions, "Warning: ")
    common.finish(documents)
    common.finish(evaluation.documents)

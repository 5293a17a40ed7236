from pathlib import Path
from typing import Any

import click

from newsclf.cli import options


@click.command("plot", short_help="Draw a model's decision, or its ascent.", epilog=options.LABELLED_HELP)
@options.models("Repeatable with --ascent.")
@click.argument("labelled", metavar="[LABELLED]...", nargs=-1)
@click.option("-o", "--output", metavar="FILE", required=True, help="Write here: .png or .svg.")
@click.option("--ascent", is_flag=True, help="Draw each model's log-likelihood against its passes.")
@options.blank_label
@options.reading
def command(
    model_names: tuple[str, ...],
    labelled: tuple[str, ...],
    output: str,
    ascent: bool,
    blank_label: str | None,
    **reading: Any,
) -> None:
    """Draw labelled examples as a model sees them, with its mistakes marked.

    A table of two numeric columns is drawn as points, with the decision line. Anything else is drawn as
    scores along the sigmoid.
    """
    if Path(output).suffix.lower() not in (".png", ".svg"):
        raise click.UsageError("The picture's name must end in .png or .svg.")
    if ascent and any([labelled, blank_label, *reading.values()]):
        raise click.UsageError("--ascent draws what the models recorded in training, so it takes no data.")
    if not ascent and len(model_names) > 1:
        raise click.UsageError("Only --ascent draws several models.")
    if not ascent and not labelled:
        raise click.UsageError("Give labelled examples to draw, or --ascent.")

    from newsclf.assessment.measuring import evaluate
    from newsclf.cli import common
    from newsclf.core.outputs import PICTURE
    from newsclf.core.privacy import PUBLIC
    from newsclf.reports import plots

    common.check_outputs(labelled, model_names, output, PICTURE)
    models = {name: common.load(name) for name in model_names}
    if ascent:
        with plots.picture(output, PUBLIC) as axes:
            plots.draw_ascents(axes, models)
        return
    [model] = models.values()
    with common.progress():
        documents = common.labelled(labelled, common.read_options(reading, output, model=model))
        evaluation = evaluate(model, documents, blank_label)
        with plots.picture(output, documents.privacy) as axes:
            plots.draw_decision(axes, model, evaluation)
    common.finish(documents.problems or evaluation.documents.problems)

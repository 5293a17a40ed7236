from typing import Any

import click

from newsclf.cli import options
from newsclf.core.notes import warn


@click.command(
    "learn", short_help="Correct a model at once, without its training data.", epilog=options.LABELLED_HELP
)
@options.model()
@options.labelled
@click.option("-o", "--output", metavar="NEW_MODEL", help="Save here, and leave MODEL as it is.")
@options.blank_label
@options.reading
@options.saving
def command(
    model_name: str,
    labelled: tuple[str, ...],
    output: str | None,
    blank_label: str | None,
    allow_less_data: bool,
    force: bool,
    **reading: Any,
) -> None:
    """Teach a model the right label for some documents. `forget` undoes it exactly.

    The model keeps their text, so share it only with those who may read them.
    """
    from newsclf.api.correcting import learn_in_file
    from newsclf.assessment.temporal import FIELDS
    from newsclf.cli import common
    from newsclf.core.wording import counted
    from newsclf.training.corrections import shortfalls

    common.check_outputs(labelled, new_model=output)
    found = common.labelled(labelled, common.read_options(reading, model_name, output, keep_of_mail=FIELDS))
    common.prepare(model_name)
    model, new, known = learn_in_file(
        model_name, found, blank_label, output, force=force, allow_less_data=allow_less_data
    )
    already = f" ({known:,} already known)" if known else ""
    held = counted(len(model.corrections), "correction")
    click.echo(f"Learnt {counted(new, 'document')}{already}. The model holds {held}.")
    warn(*shortfalls(model, model.corrections))
    common.finish(found.problems)

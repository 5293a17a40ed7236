from pathlib import Path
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
    from newsclf.api.correcting import learnable, note_consequences
    from newsclf.api.saving import save
    from newsclf.assessment.temporal import FIELDS
    from newsclf.cli import common
    from newsclf.core.wording import counted
    from newsclf.model.linear import LinearModel
    from newsclf.storage import store
    from newsclf.training import corrections

    common.check_outputs(labelled, new_model=output)
    found = common.labelled(labelled, common.read_options(reading, model_name, output, keep_of_mail=FIELDS))
    documents = found

    def learn(model: LinearModel) -> LinearModel:
        nonlocal documents
        documents = learnable(model, found, blank_label)
        return corrections.learn(model, documents)

    common.prepare(model_name)
    if output is None or Path(output).resolve() == store.locate(model_name).resolve():
        before, after = store.update(model_name, learn)
        saved = after
    else:
        after = learn(before := store.load(model_name))
        overruled = set(after.identities.keys(documents))
        saved = save(after, output, force=force, allow_less_data=allow_less_data, overruled=overruled)
    note_consequences(before, after)
    new = len(set(after.corrections) - set(before.corrections))
    known = len(documents) - new
    already = f" ({known:,} already known)" if known else ""
    held = counted(len(saved.corrections), "correction")
    click.echo(f"Learnt {counted(new, 'document')}{already}. The model holds {held}.")
    warn(*corrections.shortfalls(saved, saved.corrections))
    common.finish(found.problems)

from typing import Any

import click

from newsclf.cli import options


@click.command(
    "learn", short_help="Correct a model at once, without its training data.", epilog=options.LABELLED_HELP
)
@options.model()
@options.labelled
@click.option("-o", "--output", metavar="NEW_MODEL", help="Save here, and leave MODEL as it is.")
@click.option("--force", is_flag=True, help="Replace NEW_MODEL even if it holds other corrections.")
@options.blank_label
@options.reading
def command(
    model_name: str,
    labelled: tuple[str, ...],
    output: str | None,
    force: bool,
    blank_label: str | None,
    **reading: Any,
) -> None:
    """Teach a model the right label for some documents. `forget` undoes it exactly.

    The model keeps their text, so share it only with those who may read them.
    """
    from newsclf.cli import common
    from newsclf.cli.outputs import check_outputs
    from newsclf.core.errors import NewsclfError
    from newsclf.core.wording import counted
    from newsclf.storage import store
    from newsclf.training import corrections

    check_outputs(labelled, model=output)
    found = common.labelled(labelled, common.read_options(None, reading, [model_name, output]))
    if found.rows:
        raise NewsclfError("Only text can be learnt this way, and this is a table of numbers. Use train.")
    found.labels = [label.strip() or blank_label or "" for label in found.labels]
    faults = {row: "no label" for row, label in enumerate(found.labels) if not label} | found.faults()
    common.tell(f"Left out {found.sources[row]}: {fault}." for row, fault in sorted(faults.items()))
    documents = found.take([row for row in range(len(found)) if row not in faults])
    if not len(documents):
        raise NewsclfError("There is no document to learn from.")

    before, after = store.update(
        model_name, lambda model: corrections.learn(model, documents), output, force=force
    )
    notes: list[str] = []
    after.labelling.read(documents.labels, None, notes)
    common.tell(notes)
    new = len(set(after.corrections) - set(before.corrections))
    known = f" ({len(documents) - new:,} already known)" if new < len(documents) else ""
    held = counted(len(after.corrections), "correction")
    click.echo(f"Learnt {counted(new, 'document')}{known}. The model holds {held}.")
    common.tell(corrections.shortfalls(after, after.corrections), "Warning: ")
    common.finish(found)

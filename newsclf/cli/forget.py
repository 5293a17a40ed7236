from typing import Any

import click

from newsclf.cli import options


@click.command("forget", short_help="Undo a correction exactly.")
@options.model()
@click.argument("inputs", metavar="INPUT...", nargs=-1)
@options.texts
@click.option(
    "--source", "sources", multiple=True, help="As `inspect` lists it, for a document that is gone."
)
@options.reading
def command(
    model_name: str, inputs: tuple[str, ...], texts: tuple[str, ...], sources: tuple[str, ...], **reading: Any
) -> None:
    """Undo `learn` for some documents, leaving the model as if it had never learnt them."""
    from newsclf.cli import common
    from newsclf.core.wording import counted
    from newsclf.model.correction import keys_of
    from newsclf.model.linear import LinearModel
    from newsclf.readers import join
    from newsclf.storage import store
    from newsclf.training import corrections

    read_options = common.read_options(None, reading, [model_name])
    partitions = common.unlabelled(inputs, texts, read_options) if inputs or texts or not sources else []
    documents = join(partition() for partition in partitions)
    keys = keys_of(documents)

    def forget(model: LinearModel) -> LinearModel:
        return corrections.forget(
            model, keys + [one.key for one in model.corrections if one.source in sources]
        )

    before, after = store.update(model_name, forget)
    held = {name for one in before.corrections for name in (one.key, one.source)}
    for row, (source, name) in enumerate(zip([*documents.sources, *sources], [*keys, *sources], strict=True)):
        if name not in held:
            common.tell(
                [f"{source}: {documents.problems.get(row, 'never learnt, so there is nothing to forget')}."]
            )
    forgotten = counted(len(before.corrections) - len(after.corrections), "document")
    click.echo(f"Forgot {forgotten}. The model holds {counted(len(after.corrections), 'correction')}.")
    common.finish(documents)

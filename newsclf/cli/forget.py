import re
from pathlib import Path
from typing import Any

import click

from newsclf.cli import options


@click.command("forget", short_help="Undo a correction exactly.")
@options.model()
@options.inputs
@options.texts
@click.option("--id", "ids", metavar="ID", multiple=True, help="A correction's id, as `inspect` lists it.")
@click.option("--source", "sources", multiple=True, help="Its source, if no other correction has the same.")
@click.option("--all", "everything", is_flag=True, help="Forget every correction. `export` saves them first.")
@options.reading
def command(
    model_name: str,
    inputs: tuple[str, ...],
    texts: tuple[str, ...],
    ids: tuple[str, ...],
    sources: tuple[str, ...],
    everything: bool,
    **reading: Any,
) -> None:
    """Undo `learn` for some documents, leaving the model as if it had never learnt them.

    From a table of results, it forgets the rows that were answered.
    """
    from newsclf.api.correcting import keys_to_forget
    from newsclf.cli import common
    from newsclf.core.wording import counted
    from newsclf.model.linear import LinearModel
    from newsclf.readers import join
    from newsclf.storage import store
    from newsclf.training import corrections

    if everything and (inputs or texts or ids or sources):
        raise click.UsageError("Give --all, or the corrections to forget, but not both.")
    if stray := [name for name in inputs if re.fullmatch("[b-v]{10}", name) and not Path(name).exists()]:
        raise click.UsageError(f"{stray[0]}: no such file or folder. If it is an id, put --id before it.")
    reads = inputs or texts or not (ids or sources or everything)
    how = common.read_options(reading, model_name, keep_of_mail=("date",), answers_only=True)
    documents = join(read() for read in (common.unlabelled(inputs, texts, how) if reads else []))

    def forget(model: LinearModel) -> LinearModel:
        keys = keys_to_forget(model, documents, ids=ids, sources=sources, everything=everything)
        return corrections.forget(model, keys)

    common.prepare(model_name)
    before, after = store.update(model_name, forget)
    forgotten = counted(len(before.corrections) - len(after.corrections), "document")
    click.echo(f"Forgot {forgotten}. The model holds {counted(len(after.corrections), 'correction')}.")
    common.finish(documents.problems)

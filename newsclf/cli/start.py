import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from newsclf.cli import options
from newsclf.core.errors import NewsclfError
from newsclf.core.notes import note

_COMMA = "[,，、،]"  # Chinese and Arabic keyboards have their own


def _topics(
    ctx: click.Context, param: click.Parameter, values: tuple[str, ...]
) -> list[tuple[str, list[str]]]:
    topics = []
    for name, *rest in (re.split("[=＝]", value, maxsplit=1) for value in values):
        if re.search(_COMMA, name):
            raise click.BadParameter(f"{name} has a comma. Give --topic for each topic, or NAME=WORD,WORD.")
        topics.append((name, [word.strip() for word in re.split(_COMMA, "".join(rest)) if word.strip()]))
    return topics


@click.command("start")
@options.inputs
@click.option(
    "--topic",
    "topics",
    metavar="NAME[=WORD,WORD...]",
    multiple=True,
    required=True,
    callback=_topics,
    help="A label, and a few words that describe it; by default, its name. Repeatable.",
)
@click.option("-o", "--output", metavar="MODEL", required=True, help="Where to save the model.")
@click.option("--add", is_flag=True, help="Add the topics to MODEL, or replace them, and keep the rest.")
@options.reading
@options.saving
def command(
    inputs: tuple[str, ...],
    topics: list[tuple[str, list[str]]],
    output: str,
    add: bool,
    allow_less_data: bool,
    force: bool,
    **reading: Any,
) -> None:
    """Make a first model from topics and unlabelled documents.

    One topic gives the labels NAME and other. Several give just their names, among which other means
    none of them. If MODEL exists, its corrections are kept.

    \b
    newsclf start articles/ --topic business=economy,shares -o business.model
    """
    from newsclf.api.pending import recover
    from newsclf.api.saving import save
    from newsclf.cli import common
    from newsclf.readers import join
    from newsclf.reports.findings import show_topics
    from newsclf.reports.terminal import Terminal
    from newsclf.storage import store
    from newsclf.training.adding_topics import pool_for, with_topics
    from newsclf.training.pool import Pool
    from newsclf.training.topics import checked_names, found, topic_model, usable

    names, path = checked_names(topics), Path(output)
    common.check_outputs(inputs, new_model=output)
    if add and not path.is_file():
        raise NewsclfError(f"There is no model file {output} to add to. To make one, leave out --add.")
    old = store.load(path) if add else store.check_replaceable(output, force=force)
    with common.progress() as progress:
        partitions = common.unlabelled(inputs, (), common.read_options(reading, output))
        documents = join(read() for read in partitions)
        note(*documents.told("Left out", documents.problems))
        progress("Finding the topics")
        if add and old:
            pool = pool_for(old, documents, names)
            recover(path)
            # In place, so that no answer given meanwhile is lost.
            old, model = store.update(path, lambda now: with_topics(now, pool, topics))
        else:
            model = topic_model(pool := Pool.of(usable(documents, names)), topics)
            try:
                save(model, output, force=force, allow_less_data=allow_less_data)
            except NewsclfError as error:
                lost = old and set(old.labels).difference(model.labels)
                raise NewsclfError(f"{error}{' To add topics to it, give --add.' * bool(lost)}") from None
    terminal = Terminal()
    show_topics(terminal, len(pool.documents), found(model, pool, names, old if add else None))
    terminal.say(f"Saved {output}. Next, answer some questions to make it better:")
    paths = [path for path in inputs if path != "-"] or ["FILE_OR_FOLDER"]
    same_inputs = shlex.join([*paths, *_as_arguments(reading)])
    terminal.say(f"  newsclf serve -m {store.as_argument(output)} {same_inputs} --allow-learning")
    common.finish(documents.problems)


def _as_arguments(reading: dict[str, Any]) -> Iterator[str]:
    """The next command must read the inputs as this one did."""
    if reading["lines"]:
        yield "--lines"
    for column in reading["text_columns"]:
        yield from ("--text-column", column)
    for name in ("label_column", "separator", "encoding"):
        if reading[name]:
            yield from (f"--{name.replace('_', '-')}", reading[name])

import re
from typing import Any

import click

from newsclf.cli import options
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
@options.reading
@options.saving
def command(
    inputs: tuple[str, ...],
    topics: list[tuple[str, list[str]]],
    output: str,
    allow_less_data: bool,
    force: bool,
    **reading: Any,
) -> None:
    """Make a first model from topics and unlabelled documents.

    One topic gives the labels NAME and other. Several give just their names. If MODEL exists, its
    corrections are kept.

    \b
    newsclf start articles/ --topic business=economy,shares -o business.model
    """
    from newsclf.api.saving import save
    from newsclf.cli import common
    from newsclf.readers import join
    from newsclf.reports.findings import show_topics
    from newsclf.reports.terminal import Terminal
    from newsclf.storage import store
    from newsclf.training.topics import start

    common.check_outputs(inputs, new_model=output)
    with common.progress() as progress:
        partitions = common.unlabelled(inputs, (), common.read_options(reading, output))
        documents = join(read() for read in partitions)
        note(*documents.told("Left out", documents.problems))
        progress("Finding the topics")
        started = start(documents, topics)
        save(started.model, output, force=force, allow_less_data=allow_less_data)
    terminal = Terminal()
    show_topics(terminal, started)
    terminal.say(f"Saved {output}. To make it better, answer questions on the same inputs:")
    terminal.say(f"  newsclf serve -m {store.as_argument(output)} FILE_OR_FOLDER --allow-learning")
    common.finish(documents.problems)

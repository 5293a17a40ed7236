import sys
from pathlib import Path
from typing import Any

import click

from newsclf.cli import options


def _pairs(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[tuple[str, str]]:
    """The last sign divides the two, as a label may hold one. A Chinese keyboard has its own."""
    parts = [value.rpartition("=" if "=" in value else "＝") for value in values]
    if lone := [new for _, sign, new in parts if not sign]:
        raise click.BadParameter(f"{lone[0]} has no =. Quote names with spaces: 'old one=new one'.")
    return [(old, new) for old, _, new in parts]


@click.command("relabel", short_help="Rename labels, or merge them.")
@options.model()
@click.argument("pairs", metavar="OLD=NEW...", nargs=-1, required=True, callback=_pairs)
@click.option("-o", "--output", metavar="NEW_MODEL", help="Save here, and leave MODEL as it is.")
@options.saving
def command(model_name: str, pairs: list[tuple[str, str]], output: str | None, **saving: Any) -> None:
    """Rename labels, with their corrections. Labels that come to share a name are merged.

    A merge can't be undone, so try it first with -o.

    \b
    newsclf relabel -m desk.model tech=technology science=technology
    """
    from newsclf.api.saving import save
    from newsclf.cli import common
    from newsclf.core.notes import warn
    from newsclf.core.wording import listed, visible
    from newsclf.storage import store
    from newsclf.training.corrections import shortfalls
    from newsclf.training.relabelling import relabel

    common.check_outputs([], new_model=output)
    before = common.load(model_name)
    after = relabel(before, pairs)
    is_merge = len(after.labels) < len(before.labels)
    if output and Path(output).resolve() != store.locate(model_name).resolve():
        after = save(after, output, **saving)
    else:
        if is_merge and sys.stdin.isatty():
            click.confirm("A merge can't be undone, and -o would save it apart. Merge?", abort=True, err=True)
        before, after = store.update(model_name, lambda model: relabel(model, pairs))
    done = "Nothing to change" if after.labelling == before.labelling else "Merged" if is_merge else "Renamed"
    click.echo(visible(f"{done}. The labels of {output or model_name} are {listed(after.labels)}."))
    warn(*shortfalls(after, after.corrections) if is_merge else ())

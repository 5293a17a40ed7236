from pathlib import Path
from typing import Any

import click

from newsclf.cli import options
from newsclf.core.notes import warn


@click.command(
    "learn", short_help="Correct a model at once, without its training data.", epilog=options.LABELLED_HELP
)
@options.model()
@click.argument("labelled", metavar="LABELLED...", nargs=-1)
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

    From a folder that `sort` filled, it takes the files that you moved or added. With -o and nothing to
    learn, it copies the model.

    The model keeps their text, so share it only with those who may read them.
    """
    if not (labelled or output):
        raise click.UsageError("Missing argument 'LABELLED...'.")

    from newsclf.api.correcting import learn_in_file
    from newsclf.api.saving import save
    from newsclf.assessment.temporal import FIELDS
    from newsclf.cli import common
    from newsclf.core.atomic import is_stream
    from newsclf.core.wording import counted, visible
    from newsclf.readers.record import RECORD
    from newsclf.readers.sorted_folder import is_sorted
    from newsclf.storage import store
    from newsclf.training.corrections import shortfalls

    common.check_outputs(labelled, new_model=output)
    read_options = common.read_options(reading, model_name, output, keep_of_mail=FIELDS, answers_only=True)
    folders = [path for path in labelled if is_sorted(path)]
    if folders and output and is_stream(output):
        raise click.UsageError("What is learnt from a sorted folder is saved in a file. Give -o its name.")
    saving, problems = {"force": force, "allow_less_data": allow_less_data}, {}
    if others := [path for path in labelled if path not in folders]:
        found = common.labelled(others, read_options)
        common.prepare(model_name)
        model, new, known = learn_in_file(model_name, found, blank_label, output, **saving)
        already, problems = f" ({known:,} already known)" if known else "", found.problems
        said = [f"Learnt {counted(new, 'document')}{already}."]
    else:
        model, said = common.load(model_name).of_text(), []
        if output and Path(output).resolve() != store.locate(model_name).resolve():
            model = save(model, output, force=force, allow_less_data=allow_less_data)
    if folders:
        from newsclf.api.teaching import learn_sorted

        for folder in (folder for folder in folders if not Path(folder, RECORD).exists()):
            warn(
                f"Nothing is learnt from {folder}: it has the folder unsure but no record of sorting, so a "
                "model's guesses can't be told from your labels. If you have checked them all, move unsure "
                "somewhere else."
            )
        file = Path(output) if output else model_name
        learnt = learn_sorted(model, folders, read_options, file=file, everything=True, jobs=None)
        model = learnt.model
        said += learnt.sentences()
    click.echo(
        visible(" ".join([*said, f"The model holds {counted(len(model.corrections), 'correction')}."]))
    )
    warn(*shortfalls(model, model.corrections))
    common.finish(problems)

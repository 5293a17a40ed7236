"""A returned table of results, as labelled documents: a person's answers among a model's guesses."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import repeat

from newsclf.core import tagging
from newsclf.core.document import GUESSED, TAG_BREAK, Documents
from newsclf.core.errors import option
from newsclf.core.labels import key
from newsclf.core.notes import note
from newsclf.core.sheets import ANSWER, CHECKSUM, COLUMNS, GUESS, ROW, UNCHECKED, UNKNOWN
from newsclf.core.wording import listed
from newsclf.readers.files import OpenFile
from newsclf.readers.folders import UNTAGGED_FOLDER
from newsclf.readers.options import USUAL_FIELDS
from newsclf.readers.partition import Partition, join
from newsclf.readers.sources import Clues, read_again

_ESCAPED_FORMULA = re.compile(r"^'(?=\s*[-+=@])")
_NUMBER_FORMAT = re.compile(r"[.,]00?$|\D")


def read_results(partitions: Sequence[Partition], opened: OpenFile) -> Documents:
    """The partitions have the table's columns as their fields."""
    table, options = join(partition() for partition in partitions), opened.options
    given = {name: [_ESCAPED_FORMULA.sub("", cell) for cell in own] for name, own in table.fields.items()}
    # A column of guesses that was cleared must not make every label look changed.
    given = {name: own for name, own in given.items() if name != GUESS or any(own)}
    column = defaultdict(lambda: [""] * len(table), given)
    written = (given.get(name, repeat(None)) for name in ("label", "labels", GUESS))
    answers = list(map(_answer, *written, column[ANSWER], map(bool, column["probability"]), column["note"]))
    labels, guesses, guessed = ([row[place] for row in answers] for place in range(3))
    added = [name for name in given if name not in COLUMNS + USUAL_FIELDS and not name.startswith("p_")]
    if all(guessed) and (names := listed(repr(name) for name in added if any(given[name]))):
        note(f"{opened.path}: if your answers are in {names}, name the column with {option('label_column')}.")

    sums = [_NUMBER_FORMAT.sub("", cell) for cell in column[CHECKSUM]]
    clues = list(map(Clues, column["source"], sums, column["text"], column["title"]))
    unchecked = ["" if row.checksum or row.text else "yes" for row in clues]
    needs_all = not options.answers_only or UNKNOWN in guessed or any(unchecked)  # to judge them again
    wanted = [row for row, flag in zip(clues, guessed, strict=True) if needs_all or not flag]
    found = read_again(wanted, opened.path, replace(options, keep=(), encoding=None, separator=None))
    documents = join(found.get(row) or Documents([""]) for row in clues)
    documents.sources = [source or row for source, row in zip(column["source"], table.sources, strict=True)]
    lost = {row: documents.problems.pop(row) for row in list(documents.problems) if guessed[row]}
    note(*documents.told("Found no text for", lost))
    documents.problems |= table.problems

    rows = list(zip(documents.texts, labels, guessed, strict=True))
    answered = {text: label for text, label, flag in rows if text and not flag}  # One may have two rows.
    documents.labels = [answered.get(text, label) if flag == "yes" else label for text, label, flag in rows]
    documents.fields |= {name: given[name] for name in given if name in options.keep or name.startswith("p_")}
    documents.fields |= {ROW: table.sources, GUESS: guesses, GUESSED: guessed, UNCHECKED: unchecked}
    documents.fields["probability"] = column["probability"]
    return documents


@lru_cache(maxsize=10_000)
def _answer(
    label: str | None, tags: str | None, guess: str | None, answer: str, has_probability: bool, remark: str
) -> tuple[str, str, str]:
    """A row's label, the guess, and whether the label is still that. None stands for a missing column."""
    if answer.strip():
        return "" if tags is not None and key(answer) == UNTAGGED_FOLDER else answer, "", ""
    got_no_label = not has_probability and (guess == "" or label == "" or remark == "no known words")
    if not (guess or got_no_label):
        return (label or "" if tags is None else tags.replace("|", TAG_BREAK)), "", UNKNOWN
    first, *others = (guess := guess or "").split("|")
    if label is None or key(label) in (key(guess), key(first)):
        label = guess if tags is None else tags
    elif tags is not None:  # `label` is the first of them.
        label = tags if _keys(tags) != _keys(guess) else "|".join([label, *others])
    if tags is not None:
        label, guess = label.replace("|", TAG_BREAK), guess.replace("|", TAG_BREAK)
    return label, guess, "yes" if _keys(label) == _keys(guess) else ""


def _keys(tags: str) -> set[str]:
    return set(map(key, tagging.split(tags, "|")))

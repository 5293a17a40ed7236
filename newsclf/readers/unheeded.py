"""Finds the reading options that no input has any use for, so that none is ignored in silence."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from newsclf.core.errors import NewsclfError, option
from newsclf.core.notes import note
from newsclf.core.wording import listed
from newsclf.readers.formats import TAR, ZIP, Format, open_file
from newsclf.readers.limits import Unreadable
from newsclf.readers.options import USUAL_FIELDS, ReadOptions
from newsclf.readers.request import File

_USES = {
    "lines": ("lines", "splits only files of plain text"),
    "encoding": ("encoding", "applies only to files of text, pages, feeds, tables of text and archives"),
    "text_columns": ("text_column", "applies only to tables of text"),
    "label_column": ("label_column", "applies only to tables"),
    "separator": ("separator", "applies only to tables such as CSV files"),
}


def check_heeded(files: Iterable[File], options: ReadOptions) -> None:
    """Looks at files only until each option has found a use, which is usually in the first."""
    _check(_formats(files, options), options)


def check_heeded_by_texts(options: ReadOptions) -> None:
    """For texts that are given in place of files."""
    _check([Format("a text")], options)


def _formats(files: Iterable[File], options: ReadOptions) -> Iterator[Format]:
    for file in files:
        with suppress(Unreadable):
            yield open_file(file, options)[0]


def _check(formats: Iterable[Format], options: ReadOptions) -> None:
    unused = {name for name in _USES if getattr(options, name)}
    lacking = {name: name.lower() for name in options.keep if name.lower() not in ("text", "title")}
    has_records = False
    for format_ in formats if unused or lacking else ():
        if format_ in (ZIP, TAR):  # It may hold anything.
            return
        has_records = has_records or not format_.refusal
        unused -= {*format_.options} - ({"text_columns"} if options.numeric_width else set())
        fields = format_.fields
        lacking = {name: own for name, own in lacking.items() if fields is not None and own not in fields}
        if not (unused or lacking):
            return
    if not has_records:
        return
    if unknown := [repr(name) for name, own in lacking.items() if own not in USUAL_FIELDS]:
        raise NewsclfError(
            f"No input has {listed(unknown)} for {option('keep')}: these have a text and a title to keep."
        )
    if lacking:
        note(f"No input has {listed(map(repr, lacking))} for {option('keep')}, so that is left blank.")
    for name, (keyword, use) in _USES.items():
        if name in unused:
            note(f"{option(keyword)} changed nothing here: it {use}.")

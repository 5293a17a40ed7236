"""What a person has said of each document in a sorted folder, by moving its file or by leaving it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from newsclf.core.document import TAG_BREAK
from newsclf.core.labels import key
from newsclf.readers.record import THERE, Copy
from newsclf.readers.sorted_folder import Found, SortedFolder


class Answer(NamedTuple):
    """What a person has said of a document, by putting its file somewhere."""

    label: str | None
    """None if they have moved it back. It has several parts for tags, or for copies that disagree."""
    copy: Copy


def _documents(found: SortedFolder) -> dict[str, list[Copy]]:
    copies = defaultdict(list)
    for copy in found.record.copies.values():
        copies[copy.document].append(copy)
    return copies


def answers_of(found: SortedFolder, has_tags: bool) -> dict[str, Answer]:
    """By document. An answer outlasts its file, and of two that disagree, the later stands."""
    answers = {}
    for document, copies in _documents(found).items():
        if moved := [copy for copy in copies if copy.moved]:
            last = max(moved, key=_precedence)
            if not has_tags:
                said = {found.label_of(one.answer) for one in moved if _precedence(one) == _precedence(last)}
                answers[document] = Answer(_joined(said) if last.answer else None, last)
            elif not ((layout := found.record.layout_of(last)) and layout.is_one_tag):
                answers[document] = Answer(_tags(found, copies), last)
    return answers


def outdated(found: SortedFolder, labels: Iterable[str]) -> set[int]:
    """The runs of the layouts that lack one of today's labels, which their model could not have given."""
    wanted = set(map(key, labels))
    return {
        layout.run
        for layout in found.record.layouts
        if layout.is_one_tag
        or wanted - {key(found.current(label)) for label in layout.labels.values() if label}
    }


def filed_before(
    found: SortedFolder, run: int, labels: Iterable[str]
) -> Iterator[tuple[int, str, str, Found | None]]:
    """Each document that was surely filed by then: when, under what, and where it still is, if so."""
    stale = outdated(found, labels)
    for document, copies in _documents(found).items():
        last = max(copies, key=lambda copy: copy.filed)
        given = {found.label_of(copy.home) for copy in copies if copy.filed == last.filed}
        layout = found.record.layout_of(last)
        if 0 < last.filed < run and None not in given and layout and layout.run not in stale:
            there = [copy for copy in copies if copy.id in found.places]
            is_alone = {found.label_of(copy.folder) for copy in there} == given and not there[0].original
            yield last.filed, document, _joined(given), found.places[there[0].id] if is_alone else None


def _tags(found: SortedFolder, copies: list[Copy]) -> str | None:
    """Each copy stands for a tag, even once it is deleted, unless the file was sorted afresh since."""
    latest = max(copy.filed for copy in copies)
    copies = [copy for copy in copies if copy.state == THERE or copy.answer or copy.filed == latest]
    tags = {found.label_of(copy.answer or copy.home) for copy in copies} - {None, ""}
    given = {found.label_of(copy.home) for copy in copies} - {""}
    return _joined(tags) if tags != given and any(copy.answer for copy in copies) else None


def _precedence(copy: Copy) -> tuple[bool, int]:
    return bool(copy.answer) and copy.state == THERE, copy.moved


def _joined(labels: Iterable[str | None]) -> str:
    return TAG_BREAK.join(sorted(filter(None, labels)))

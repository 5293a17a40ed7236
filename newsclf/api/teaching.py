"""Teaches a model what people have done in sorted folders: the files that they moved, added and left alone.

The record notes what each model's file was taught, first as intended and then as saved. So a lesson is given
once, wherever a run is killed, and what the person says of the document afterwards stands.
"""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Generic

from newsclf.api.pending import recover
from newsclf.assessment.temporal import FIELDS
from newsclf.core import tagging
from newsclf.core.atomic import Location
from newsclf.core.document import TAG_BREAK, Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.labels import Tags
from newsclf.core.notes import muted, note
from newsclf.core.privacy import privacy_of
from newsclf.core.wording import counted, tallied
from newsclf.jobs.filing import locked
from newsclf.jobs.parallel import on_cores
from newsclf.jobs.sorting import surveyed
from newsclf.jobs.targets import is_maildir_target, target_at
from newsclf.model.correction import Correction
from newsclf.readers import ReadOptions, join
from newsclf.readers.batching import file_partitions
from newsclf.readers.files import File
from newsclf.readers.partition import unread
from newsclf.readers.places import digest_of
from newsclf.readers.record import RECORD, Copy, Lesson
from newsclf.readers.sorted_folder import Answer, Found, SortedFolder
from newsclf.storage import store
from newsclf.training import corrections
from newsclf.training.corrections import AnyModel

_FILES_AT_ONCE = 200


@dataclass
class Learnt(Generic[AnyModel]):
    model: AnyModel
    keys: set[str] = field(default_factory=set)
    """Of the corrections that were learnt or forgotten."""
    moves: Counter[str] = field(default_factory=Counter)
    undone: int = 0
    left_alone: int | None = None
    """How many files are weak evidence now, if that has changed."""

    def sentences(self, is_planned: bool = False) -> Iterator[str]:
        learnt, undid, took = ("Would learn", "Would undo", "Would take")
        if not is_planned:
            learnt, undid, took = "Learnt", "Undid", "Took"
        if self.moves:
            yield f"{learnt} {counted(self.moves.total(), 'file')}: {tallied(dict(self.moves.most_common()))}."
        if self.undone:
            yield f"{undid} the correction of {counted(self.undone, 'file')} that you moved back."
        if self.left_alone:
            yield f"{took} {counted(self.left_alone, 'file')} that you left alone as weak evidence."
        if not (self.moves or self.undone or self.left_alone):
            yield "Nothing new to learn."


def learn_sorted(
    model: AnyModel,
    folders: Sequence[str],
    options: ReadOptions,
    *,
    file: Location | None = None,
    everything: bool = False,
    dry_run: bool = False,
    jobs: int | None = 1,
) -> Learnt[AnyModel]:
    """Give the model as it is once it has learnt from these targets. One with no record teaches nothing.

    With the model's `file`, it is the model in that file that learns, and it is saved there.
    With `everything`, it also learns the moves that it was taught before, but no longer holds.
    """
    roots = {Path(name).resolve(): Path(name) for name in folders if os.path.lexists(Path(name, RECORD))}
    teacher = partial(_Teacher, os.path.realpath(file) if file else "", options, everything, jobs)
    with ExitStack() as locks:
        for held in sorted({root.parent if is_maildir_target(root) else root for root in roots}):
            locks.enter_context(locked(held))
        taught: list[_Teacher[AnyModel]] = []

        def teach(model: AnyModel) -> AnyModel:
            found = [_survey(root, model, not dry_run) for root in roots.values()]
            taught.append(teacher(Learnt(model)))
            return taught[0].teach(found)

        if file and not dry_run:
            recover(file)
            store.update(file, teach)  # type: ignore[arg-type]
            taught[0].note_lessons(are_saved=True)
        else:
            teach(model)
    return taught[0].learnt


def _survey(root: Path, model: AnyModel, writes: bool) -> SortedFolder:
    labels: dict[str, str | None] = {}
    if not is_maildir_target(root):
        labels = target_at(root, model.labels, isinstance(model.labelling, Tags), None).layout(model.labels)
    return surveyed(root, labels, model, writes)


class _Teacher(Generic[AnyModel]):
    def __init__(
        self, name: str, options: ReadOptions, everything: bool, jobs: int | None, learnt: Learnt[AnyModel]
    ) -> None:
        self.name, self.everything, self.jobs, self.learnt = name, everything, jobs, learnt
        self.options = replace(options, lines=False, keep_of_mail=FIELDS)
        self.model, self.has_tags = learnt.model, isinstance(learnt.model.labelling, Tags)
        self.first = {one.key: one for one in self.model.of_text().corrections}
        self.held = dict(self.first)
        self.lessons: dict[tuple[SortedFolder, str], Lesson] = {}
        self.spelt = cache(self._spelt)
        self.has_news = False

    def teach(self, folders: list[SortedFolder]) -> AnyModel:
        answers = {(found, one): said for found in folders for one, said in found.answers(self.has_tags).items()}
        self.lessons = {own: lesson for own in answers if (lesson := self._last_lesson(*own))}
        for own, answer in answers.items():
            if answer.label is None and own in self.lessons:
                self._undo(own)
        due = [own for own, answer in answers.items() if self._is_due(own, answer)]
        self._learn({own: answers[own] for own in sorted(due, key=lambda own: (answers[own].copy.moved, own[1]))})

        self.learnt.keys = {key for key in self.held | self.first if self.held.get(key) != self.first.get(key)}
        model = bare = corrections.forget(self.model, self.first)  # So that all is fitted only once.
        # Without news the evidence is the same, but for files that are deleted, and that is no reason to fit.
        has_lost_it = not bare.left_alone and any(lesson.key in self.held for lesson in self.lessons.values())
        if self.has_news or self.everything or has_lost_it:
            model = self._with_left_alone(bare, folders, answers)
        if self.learnt.keys or model is not bare:
            kept = tuple(one for key, one in self.first.items() if key not in self.learnt.keys)
            if new := [one for key, one in self.held.items() if key in self.learnt.keys]:
                self.learnt.model = corrections.adopt(replace(model, corrections=kept), new)
            else:
                self.learnt.model = corrections.rebased(model, model.trained, kept)
        self.note_lessons(are_saved=False)
        return self.learnt.model

    def note_lessons(self, are_saved: bool) -> None:
        new: dict[SortedFolder, list[Lesson]] = {}
        for (found, document), lesson in self.lessons.items():
            lesson = lesson._replace(is_saved=lesson.is_saved or are_saved)
            if lesson != found.record.lessons.get(document, {}).get(self.name):
                new.setdefault(found, []).append(lesson)
        for found, lessons in new.items():
            found.record.add(*lessons)

    def _last_lesson(self, found: SortedFolder, document: str) -> Lesson | None:
        """This model may be a copy of one that had the lesson, or the same one in a folder that has moved."""
        lessons = found.record.lessons.get(document)
        if not lessons:
            return None
        last = lessons.get(self.name) or list(lessons.values())[-1]
        old = Path(last.model)
        is_own = last.model == self.name or (old.name == Path(self.name).name and not old.exists())
        return last._replace(model=self.name, is_saved=last.is_saved and is_own)

    def _spelt(self, label: str | None) -> str | None:
        """As the model has it today, or None if it has no such label."""
        labelling = self.model.labelling
        names = [labelling.respelt(labelling.current(name)) for name in tagging.split(label or "")]
        return labelling.respelt(TAG_BREAK.join(names)) if label is not None and all(names) else None

    def _label(self, key: str) -> str | None:
        return self.held[key].label if key in self.held else None

    def _stands(self, lesson: Lesson) -> bool:
        """Whether the model's correction is this lesson's doing, and not something said since."""
        if lesson.key not in self.held or (lesson.answer is None and lesson.is_saved):
            return False
        labels = [lesson.label] if lesson.is_saved else [lesson.label, lesson.was]
        return self._label(lesson.key) in map(self.spelt, labels)

    def _twins(self, key: str) -> list[Lesson]:
        """The lessons from other files with the same words."""
        return [lesson for lesson in self.lessons.values() if lesson.key == key and lesson.answer is not None]

    def _undo(self, own: tuple[SortedFolder, str]) -> None:
        lesson = self.lessons[own]
        one = self.held.get(lesson.key)
        if self.everything and one and one.source == lesson.source:  # As in a model from a backup.
            lesson = lesson._replace(is_saved=False)
        self.lessons[own] = lesson._replace(answer=None, is_saved=True)
        if one and self._stands(lesson):
            twins = self._twins(lesson.key)
            if (label := self.spelt(twins[-1].label if twins else lesson.said)) is None:
                del self.held[one.key]
            else:
                self.held[one.key] = replace(one, label=label)
            if label != one.label or lesson.answer is not None:
                self.lessons[own] = lesson._replace(answer=None, is_saved=False)
                self.learnt.undone += 1
                self.has_news = True

    def _is_due(self, own: tuple[SortedFolder, str], answer: Answer) -> bool:
        label, lesson = self.spelt(answer.label), self.lessons.get(own)
        if label is None or lesson is None or self.spelt(lesson.answer) != label:
            return label is not None
        now = self._label(lesson.key)
        if lesson.is_saved or not lesson.key:
            return self.everything and now is None
        if now != self.spelt(lesson.label) and now in (None, self.spelt(lesson.was)):
            return True
        self.lessons[own] = lesson._replace(is_saved=True)  # It was, by a run that was killed or by a program.
        return False

    def _learn(self, answers: dict[tuple[SortedFolder, str], Answer]) -> None:
        places = {(found, copy.document): found.places[copy.id] for found in {own[0] for own in answers} for copy in found.present()}
        places |= {own: own[0].places[id_] for own, answer in answers.items() if (id_ := answer.copy.id) in own[0].places}
        due = [own for own in answers if own in places]
        documents = self._read([places[own] for own in due])
        faults = documents.faults() | {row: f"partly read: {why}" for row, why in documents.partly_read.items()}
        for row, (own, one) in enumerate(zip(due, self.model.identities.corrections_for(documents), strict=True)):
            label, lesson = self.spelt(answers[own].label) or "", self.lessons.get(own)
            if TAG_BREAK in label and not self.has_tags:
                faults[row] = "it has copies under several labels"
            if row in faults:
                self.lessons[own] = (lesson or Lesson(self.name, own[1], None))._replace(answer=label)
                continue
            self._correct(own, replace(one, label=label))
            copy = answers[own].copy
            self.learnt.moves[f"{copy.home or 'added'} to {label.replace(TAG_BREAK, '|') or 'untagged'}"] += 1
        note(*documents.told("Learnt nothing from", faults))

    def _correct(self, own: tuple[SortedFolder, str], one: Correction) -> None:
        earlier, was = self.lessons.pop(own, None), self._label(one.key)
        if earlier and earlier.key != one.key and not earlier.said and self._stands(earlier):
            del self.held[earlier.key]  # The file has been edited since.
        twins = self._twins(one.key) if was is not None else []
        if twins and was != one.label:
            note(f"{one.source} has the same words as {twins[-1].source}, so both are now {one.label!r}.")
        standing = [lesson for lesson in [earlier, *twins] if lesson and lesson.key == one.key]
        said = next((lesson.said for lesson in standing if self._stands(lesson)), was)
        self.held[one.key] = one = replace(self.held.get(one.key, one), label=one.label)
        self.lessons[own] = Lesson(self.name, own[1], one.label, one.key, one.label, one.source, was, said)
        self.has_news = True

    def _with_left_alone(
        self, model: AnyModel, folders: list[SortedFolder], answers: dict[tuple[SortedFolder, str], Answer]
    ) -> AnyModel:
        """A file counts if it was filed before the last move that stands, as a person has looked since."""
        filed: list[tuple[int, str, str, Found | None]] = []
        for found in folders:
            moved = {own[1]: said.copy.moved for own, said in answers.items() if own[0] is found and said.label is not None}
            taught = (run for one, run in moved.items() if (found, one) in self.lessons and self.lessons[found, one].key)
            filed += (one for one in found.left_alone(model.labels, max(taught, default=0)) if one[1] not in moved)
        filed.sort(key=lambda one: one[:3], reverse=True)
        listing = sorted(f"{document} {label}\n" for _, document, label, _ in filed)
        digest, had = digest_of(line.encode() for line in listing), model.left_alone
        if had and had.digest == digest:
            return model
        present = [(label, file) for *_, label, file in filed if file][: corrections.MAX_LEFT_ALONE]
        documents = self._read([file for _, file in present])
        documents.labels = [self.spelt(label) or "" for label, _ in present]
        unread = documents.faults() | documents.partly_read
        documents = documents.take([row for row in range(len(documents)) if row not in unread])
        # An undoing rightly leaves less. Otherwise most of it has been cleared away, and the model's is better.
        expected = had and (min(had.documents, len(filed) - len(unread)) if self.learnt.undone else had.documents)
        if len(documents) < (expected or 0) / 2 or not (had or documents):
            return model
        self.learnt.left_alone = len(documents)
        return corrections.with_left_alone(model, documents, digest)

    def _read(self, files: list[Found]) -> Documents:
        batches = (files[start : start + _FILES_AT_ONCE] for start in range(0, len(files), _FILES_AT_ONCE))
        return join(on_cores(partial(_one_record_each, self.options), batches, self.jobs))


@muted()
def _one_record_each(options: ReadOptions, files: list[Found]) -> Documents:
    """That a table or a mailbox was moved says nothing sure of each document in it."""
    parts = []
    for file in files:
        own = join(islice((part() for part in file_partitions(File(file.path, 0, file.is_message), options)), 2))
        cause = "it holds several documents" if own else "empty"
        parts.append(own if len(own) == 1 and not own.rows else unread(file.path, cause, ()))
    documents = join(parts)
    documents.privacy |= privacy_of(file.path for file in files)
    return documents

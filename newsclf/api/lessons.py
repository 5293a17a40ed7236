"""Turns the files that a person moved in one sorted folder into corrections, and undoes those moved back.

The record notes what each model's file was taught, first as intended and then as saved. So a lesson is given
once, wherever a run is killed, and what the person says of the document afterwards stands.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from newsclf.core import tagging
from newsclf.core.document import TAG_BREAK, Documents
from newsclf.core.labels import Tags
from newsclf.core.notes import note
from newsclf.model.correction import Correction
from newsclf.model.linear import LinearModel
from newsclf.readers.moves import answers_of, filed_before, outdated
from newsclf.readers.record import Lesson
from newsclf.readers.sorted_folder import Found, SortedFolder


class Lessons:
    """Changes `held`, which has the model's corrections by key. `name` is the path of the model's file."""

    def __init__(self, folder: SortedFolder, model: LinearModel, name: str, held: dict[str, Correction]):
        self.folder, self.model, self.name, self.held = folder, model, name, held
        self.has_tags, self.spelt = isinstance(model.labelling, Tags), cache(self._spelt)
        self.answers = answers_of(folder, self.has_tags)
        self.given = {one: self._last(one) for one in self.answers if one in folder.record.lessons}
        self.moves = Counter[str]()
        self.undone = 0

    def apply(self, read: Callable[[list[Found]], Documents], everything: bool) -> None:
        for document in self.given:
            if self.answers[document].label is None:
                self._undo(document, everything)
        files = {copy.document: self.folder.places[copy.id] for copy in self.folder.present()}
        due = [document for document in self.answers if self._is_due(document, everything)]
        due = sorted(files.keys() & due, key=lambda document: (self.answers[document].copy.moved, document))
        documents = read([self.folder.places.get(self.answers[one].copy.id, files[one]) for one in due])
        faults = documents.faults()
        for row, correction in enumerate(self.model.identities.corrections_for(documents)):
            document, label = due[row], self.spelt(self.answers[due[row]].label) or ""
            if TAG_BREAK in label and not self.has_tags:
                faults[row] = "it has copies under several labels"
            if row in faults:
                earlier = self.given.get(document, Lesson(self.name, document, None))
                self.given[document] = earlier._replace(answer=label)
            else:
                self._correct(document, replace(correction, label=label))
        note(*documents.told("Learnt nothing from", faults))

    def write_record(self, are_saved: bool) -> None:
        record = self.folder.record
        lessons = (one._replace(is_saved=one.is_saved or are_saved) for one in self.given.values())
        record.add(*(one for one in lessons if one != record.lessons.get(one.document, {}).get(self.name)))

    def has_taught(self) -> bool:
        return any(lesson.key and lesson.answer is not None for lesson in self.given.values())

    def predate_a_label(self) -> bool:
        """Whether the model's weak evidence may be from before it had all its labels."""
        return bool(self.given and outdated(self.folder, self.model.labels))

    def left_alone(self) -> Iterator[tuple[int, str, str, Found | None]]:
        """What was filed before the last move that stands, which shows that a person has looked at it."""
        moved = {one: answer.copy.moved for one, answer in self.answers.items() if answer.label is not None}
        last = max((moved.get(one, 0) for one, lesson in self.given.items() if lesson.key), default=0)
        for run, document, label, file in filed_before(self.folder, last, self.model.labels):
            if document not in moved and (own := self.spelt(label)) is not None:
                is_clear = self.has_tags or TAG_BREAK not in own
                yield run, document, own, file if is_clear else None

    def _last(self, document: str) -> Lesson:
        """This model may be a copy of one that had the lesson, or the same one in a folder that has moved."""
        lessons = self.folder.record.lessons[document]
        last = lessons.get(self.name) or list(lessons.values())[-1]
        old = Path(last.model)
        is_own = last.model == self.name or (old.name == Path(self.name).name and not old.exists())
        return last._replace(model=self.name, is_saved=last.is_saved and is_own)

    def _spelt(self, label: str | None) -> str | None:
        """As the model has it today, or None if it has no such label."""
        labelling = self.model.labelling
        names = [labelling.respelt(labelling.current(name)) for name in tagging.split(label or "")]
        is_known = label is not None and all(names) and (names or self.has_tags)
        return labelling.respelt(TAG_BREAK.join(names)) if is_known else None

    def _label(self, key: str) -> str | None:
        return self.held[key].label if key in self.held else None

    def _stands(self, lesson: Lesson) -> bool:
        """Whether the model's correction is this lesson's doing, and not something said since."""
        if lesson.key not in self.held or (lesson.answer is None and lesson.is_saved):
            return False
        labels = [lesson.label] if lesson.is_saved else [lesson.label, lesson.was]
        return self._label(lesson.key) in map(self.spelt, labels)

    def _from_same_words(self, key: str) -> list[Lesson]:
        return [lesson for lesson in self.given.values() if lesson.key == key and lesson.answer is not None]

    def _undo(self, document: str, everything: bool) -> None:
        lesson = self.given[document]
        one = self.held.get(lesson.key)
        if everything and one and one.source == lesson.source:  # As in a model from a backup.
            lesson = lesson._replace(is_saved=False)
        self.given[document] = lesson._replace(answer=None, is_saved=True)
        if one and self._stands(lesson):
            others = self._from_same_words(one.key)
            if (label := self.spelt(others[-1].label if others else lesson.said)) is None:
                del self.held[one.key]
            else:
                self.held[one.key] = replace(one, label=label)
            if label == one.label and lesson.answer is None:
                return
            self.given[document] = lesson._replace(answer=None, is_saved=False)
        self.undone += bool(lesson.key and lesson.answer is not None) or one != self.held.get(lesson.key)

    def _is_due(self, document: str, everything: bool) -> bool:
        label, lesson = self.spelt(self.answers[document].label), self.given.get(document)
        if label is None or lesson is None or self.spelt(lesson.answer) != label:
            return label is not None
        now = self._label(lesson.key)
        if lesson.is_saved or not lesson.key:
            return everything and now is None
        if now != self.spelt(lesson.label) and now in (None, self.spelt(lesson.was)):
            return True
        self.given[document] = lesson._replace(is_saved=True)  # A killed run or a program saved it.
        return False

    def _correct(self, document: str, one: Correction) -> None:
        earlier, was = self.given.pop(document, None), self._label(one.key)
        if earlier and earlier.key != one.key and earlier.said is None and self._stands(earlier):
            del self.held[earlier.key]  # The file has been edited since.
        others = self._from_same_words(one.key) if was is not None else []
        shown = one.label.replace(TAG_BREAK, "|") or "untagged"
        if others and was != one.label:
            note(f"{one.source} has the same words as {others[-1].source}, so both are now {shown}.")
        same = [lesson for lesson in [earlier, *others] if lesson and lesson.key == one.key]
        said = next((lesson.said for lesson in same if self._stands(lesson)), was)
        self.held[one.key] = one = replace(self.held.get(one.key, one), label=one.label)
        self.given[document] = Lesson(
            self.name, document, one.label, one.key, one.label, one.source, was, said
        )
        home = self.answers[document].copy.home
        self.moves[f"{self.folder.label_of(home) or home or 'added'} to {shown}"] += 1

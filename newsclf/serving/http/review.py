"""Labelling by hand: which document to ask about next, and taking an answer back exactly."""

from collections.abc import Iterable
from threading import Lock
from typing import NamedTuple

import numpy as np

from newsclf.core.arrays import Integers
from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.wording import counted
from newsclf.model.correction import Correction, documents_in, keys_of
from newsclf.model.linear import LinearModel
from newsclf.model.thresholds import NO_LABEL
from newsclf.numeric.logistic import logit
from newsclf.readers import Partition, join
from newsclf.serving.live import LiveModel

MOST_QUEUED = 1000
"""More than anyone labels in a sitting, and few enough to score again after each answer."""


class Question(NamedTuple):
    key: str
    document: Documents
    earlier: Correction | None
    """How the model has already learnt this document."""


class Progress(NamedTuple):
    question: Question | None
    done: int
    total: int
    can_undo: bool


class _Step(NamedTuple):
    key: str
    earlier: Correction | None
    made: Correction | None
    """None for a document that was skipped."""


class Review:
    """One person's pass through some documents. Each action gives a sentence on what it did."""

    def __init__(self, live: LiveModel, partitions: Iterable[Partition]) -> None:
        self.notes: list[str] = []
        self._live = live
        self._steps: list[_Step] = []
        self._taking_turns = Lock()
        self._documents = self._least_certain(partitions)
        self._keys = keys_of(self._documents)
        self._undone = ""

    def progress(self, model: LinearModel) -> Progress:
        with self._taking_turns:
            done = {step.key for step in self._steps}
            waiting = [self._keys[row] for row in _by_certainty(model, self._documents, self._keys)]
            waiting = [key for key in waiting if key not in done]
            question = None
            if waiting:
                key = self._undone if self._undone in waiting else waiting[0]
                question = Question(key, self._document(key), _held(model, key))
            return Progress(question, len(self._keys) - len(waiting), len(self._keys), bool(self._steps))

    def label(self, key: str, label: str) -> str:
        return self.teach(self._document(key), label)

    def teach(self, document: Documents, label: str) -> str:
        from newsclf.training.corrections import shortfalls

        labelling = self._live.current().labelling
        document.labels = [labelling.names[labelling.find(label)]]
        [key] = keys_of(document)
        with self._taking_turns:
            before, after = self._live.learn(document)
            self._steps.append(_Step(key, _held(before, key), _held(after, key)))
        made = [one for one in after.corrections if one.key == key]
        return " ".join([f"Learnt {document.sources[0]} as {document.labels[0]}.", *shortfalls(after, made)])

    def skip(self, key: str) -> str:
        [source] = self._document(key).sources
        with self._taking_turns:
            self._steps.append(_Step(key, None, None))
        return f"Skipped {source}."

    def undo(self) -> str:
        from newsclf.training import corrections

        with self._taking_turns:
            if not self._steps:
                return "There is nothing to undo."
            key, earlier, made = self._steps[-1]

            def restore(model: LinearModel) -> LinearModel:
                if _held(model, key) != made:
                    return model
                if earlier is None:
                    return corrections.forget(model, [key])
                return corrections.learn(model, documents_in([earlier]))

            overruled = made is not None and _held(self._live.change(restore)[0], key) != made
            self._undone = self._steps.pop().key
        if made is None:
            return "Went back to the skipped document."
        if overruled:
            return f"Left {made.source} as it is: it has since been corrected elsewhere."
        return f"{made.source} is {earlier.label} again." if earlier else f"Forgot {made.source}."

    def _document(self, key: str) -> Documents:
        if key not in self._keys:
            raise NewsclfError("That document is not in the queue. Reload the page.")
        return self._documents.take([self._keys.index(key)])

    def _least_certain(self, partitions: Iterable[Partition]) -> Documents:
        """Keep a shortlist as the inputs go by, so that they needn't fit in memory."""
        model, kept, usable, faulty, first_fault = self._live.current(), Documents([]), 0, 0, ""
        for partition in partitions:
            documents = partition()
            if documents.rows:
                raise NewsclfError("The page labels text, and this is a table of numbers.")
            if (faults := documents.faults()) and not first_fault:
                first_fault = f"{documents.sources[min(faults)]}: {faults[min(faults)]}"
            usable, faulty = usable + len(documents) - len(faults), faulty + len(faults)
            kept = join([kept, documents.take([row for row in range(len(documents)) if row not in faults])])
            if len(kept) > 4 * MOST_QUEUED:
                kept = _shortlist(model, kept)
        kept = _shortlist(model, kept)
        if faulty:
            self.notes.append(f"Left out {counted(faulty, 'record')}, first {first_fault}.")
        if usable > len(kept) == MOST_QUEUED:
            self.notes.append(f"Queued the {MOST_QUEUED:,} least certain of {usable:,} documents.")
        return kept


def _shortlist(model: LinearModel, documents: Documents) -> Documents:
    """Keep the least certain documents, and of copies just one."""
    keys = keys_of(documents)
    rows: dict[str, int] = {}
    for row in _by_certainty(model, documents, keys).tolist():
        rows.setdefault(keys[row], row)
    return documents.take(list(rows.values())[:MOST_QUEUED])


def _held(model: LinearModel, key: str) -> Correction | None:
    return next((correction for correction in model.corrections if correction.key == key), None)


def _by_certainty(model: LinearModel, documents: Documents, keys: list[str]) -> Integers:
    """Unsure documents first and those already learnt last, each by how near it is to another label."""
    if not keys:
        return np.zeros(0, np.intp)
    results = model.judge(documents)
    if len(model.labels) == 2:
        margins = np.abs(results.scores[:, 0] - logit(model.thresholds.threshold))
    else:
        margins = np.diff(np.sort(results.scores)[:, -2:])[:, 0]
    margins[results.choices == NO_LABEL] = 0
    learnt = {correction.key for correction in model.corrections}
    return np.lexsort([margins, [note is None for note in results.notes], [key in learnt for key in keys]])

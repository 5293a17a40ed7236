"""The user's answers. They are taken at once, and learnt and saved in the background, several at a time."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import import_module
from threading import Condition
from typing import Literal, NamedTuple

from newsclf.core.document import TAG_BREAK
from newsclf.core.errors import NewsclfError
from newsclf.model.correction import Correction, documents_in
from newsclf.model.linear import LinearModel
from newsclf.serving.live import LiveModel
from newsclf.training import corrections

_SECONDS_TO_WAIT = 1

_log = logging.getLogger(__name__)


class Fate(NamedTuple):
    state: Literal["saving", "saved", "not saved"]
    remark: str


class _Change(NamedTuple):
    was: str | None
    """The label that the user saw, so that another's answer is never overwritten unseen."""
    to: Correction | None


class AnswerBook:
    def __init__(self, live: LiveModel, on_saved: Callable[[], None]) -> None:
        self._live, self._on_saved = live, on_saved
        self._unsaved: dict[str, _Change] = {}
        self._remarks: dict[str, str] = {}
        self._removed: dict[str, Correction] = {}
        self._settled = Condition()
        self._saver = ThreadPoolExecutor(1)

    def prepare(self) -> None:
        """Spare the first answer the wait for what learning imports."""
        self._saver.submit(import_module, "newsclf.training.adjusting")

    def wait(self) -> None:
        """Return once the answers so far are settled."""
        self._saver.submit(self._save).result()

    def wait_until_forgotten(self, key: str) -> None:
        """Give the model a moment to unlearn an answer that was just taken away."""
        if key not in self.given():
            with self._settled:
                self._settled.wait_for(lambda: key not in self._unsaved, _SECONDS_TO_WAIT)

    def close(self) -> None:
        """Save what is still waiting."""
        self._saver.shutdown()

    def given(self) -> dict[str, Correction]:
        """The model's corrections by key, as they will be once all is saved."""
        with self._settled:
            held = _held(self._live.latest) | {key: change.to for key, change in self._unsaved.items()}
        return {key: correction for key, correction in held.items() if correction}

    def document(self, key: str) -> Correction | None:
        """A document as it was first learnt, even if its answer is gone, so that an undo is exact."""
        return self.given().get(key) or self._removed.get(key)

    def change(self, document: Correction, label: str | None) -> None:
        """Give a document this label, or with None take its answer away."""
        key = document.key
        earlier = self.given().get(key)
        if earlier and label is None:
            self._removed[key] = earlier
        to = None if label is None else replace(document, label=label)
        with self._settled:
            was = self._unsaved[key].was if key in self._unsaved else answer_in(earlier)
            self._unsaved[key] = _Change(was, to)
            self._remarks.pop(key, None)
        self._saver.submit(self._save)

    def fates(self, labels: dict[str, str | None]) -> dict[str, Fate]:
        """Say of each answer whether the model's file has it. Wait a moment if none is settled yet."""
        with self._settled:
            self._settled.wait_for(lambda: not labels.keys() <= self._unsaved.keys(), _SECONDS_TO_WAIT)
            unsaved, held = set(self._unsaved), _held(self._live.latest)

        def fate(key: str, label: str | None) -> Fate:
            if key in unsaved:
                return Fate("saving", "")
            state: Literal["saved", "not saved"] = (
                "saved" if answer_in(held.get(key)) == label else "not saved"
            )
            return Fate(state, self._remarks.get(key, ""))

        return {key: fate(key, in_order(label)) for key, label in labels.items()}

    def _save(self) -> None:
        with self._settled:
            changes = dict(self._unsaved)
        if not changes:
            return
        try:
            remarks = _remarks(self._live.change(lambda model: _changed(model, changes))[1], changes)
        except Exception as error:  # whatever the cause, the user must learn that the answers are lost
            _log.warning("Not saved: %s", error, exc_info=not isinstance(error, NewsclfError | OSError))
            remarks = dict.fromkeys(changes, str(error))
        with self._settled:
            self._remarks |= remarks
            for key, change in changes.items():
                if (newest := self._unsaved.pop(key)) is not change:
                    saved = answer_in(_held(self._live.latest).get(key)) == answer_in(change.to)
                    self._unsaved[key] = newest._replace(was=answer_in(change.to)) if saved else newest
            self._settled.notify_all()
        self._on_saved()


def answer_in(correction: Correction | None) -> str | None:
    return None if correction is None else in_order(correction.label)


def in_order(label: str | None) -> str | None:
    """Write a set of tags in one way. A plain label stays as it is."""
    return label and TAG_BREAK.join(sorted(set(label.split(TAG_BREAK))))


def _held(model: LinearModel) -> dict[str, Correction | None]:
    return {correction.key: correction for correction in model.corrections}


def _changed(model: LinearModel, changes: dict[str, _Change]) -> LinearModel:
    held = _held(model)
    allowed = {key: change.to for key, change in changes.items() if answer_in(held.get(key)) == change.was}
    model = corrections.forget(model, [key for key, to in allowed.items() if not to])
    learnt = [to for to in allowed.values() if to]
    return corrections.learn(model, documents_in(learnt)) if learnt else model


def _remarks(model: LinearModel, changes: dict[str, _Change]) -> dict[str, str]:
    held, remarks = _held(model), {}
    for key, change in changes.items():
        if answer_in(held.get(key)) != answer_in(change.to):
            remarks[key] = "Another program changed its answer meanwhile."
        elif change.to:
            remarks[key] = " ".join(corrections.shortfalls(model, [change.to]))
    return remarks

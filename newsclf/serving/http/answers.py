"""The user's answers. They are logged at once, and learnt and saved in the background, several at a time."""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Condition

from newsclf.api import pending
from newsclf.api.pending import Change, answers_in, in_order
from newsclf.core.notes import collected
from newsclf.model.correction import Correction
from newsclf.serving.live import LiveModel, log
from newsclf.training import corrections

_SECONDS_TO_WAIT = 1


class AnswerSaver:
    def __init__(self, live: LiveModel) -> None:
        self._live = live
        self._unsaved: dict[str, Change] = {}
        self._remarks: dict[str, str] = {}
        self._removed: dict[str, Correction] = {}
        self._settled = Condition()
        self._saver = ThreadPoolExecutor(1)

    @property
    def are_settled(self) -> bool:
        return not self._unsaved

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
            model, changes = self._live.latest, list(self._unsaved.values())
        given = {correction.key: correction for correction in model.corrections}
        for document, _, label in changes:
            given.pop(document.key, None)
            if (label := in_order(label, model)) is not None:
                given[document.key] = replace(document, label=label)
        return given

    def document(self, key: str) -> Correction | None:
        """A document as it was first learnt, even if its answer is gone, so that an undo is exact."""
        return self.given().get(key) or self._removed.get(key)

    def change(self, document: Correction, label: str | None) -> None:
        """Give a document this label, or with None take its answer away."""
        key, model = document.key, self._live.latest
        earlier = self.given().get(key)
        change = Change(document, in_order(earlier.label, model) if earlier else None, in_order(label, model))
        pending.append(self._live.location, change)
        if earlier and label is None:
            self._removed[key] = earlier
        with self._settled:
            self._unsaved[key] = change
        self._saver.submit(self._save)

    def statuses(self, labels: dict[str, str | None]) -> dict[str, dict[str, str]]:
        """Say of each answer whether the model's file has it. Wait a moment if none is settled yet."""
        with self._settled:
            self._settled.wait_for(lambda: not labels.keys() <= self._unsaved.keys(), _SECONDS_TO_WAIT)
            unsaved, held = set(self._unsaved), answers_in(model := self._live.latest)
        statuses = {key: {"state": "saving", "remark": ""} for key in labels}
        for key in labels.keys() - unsaved:
            state = "saved" if held.get(key) == in_order(labels[key], model) else "not saved"
            statuses[key] = {"state": state, "remark": self._remarks.get(key, "")}
        return statuses

    def _save(self) -> None:
        with self._settled:
            changes = dict(self._unsaved)
        if not changes:
            return
        try:
            with collected() as causes:
                pending.replay(self._live.location)
            for cause in causes:
                log(cause)
            self._live.current()
        except Exception as error:  # whatever the cause, the user must learn that the model lacks the answers
            logging.getLogger(__name__).exception("Not saved.")
            causes = [str(error)]
        model, remarks = self._live.latest, {}
        held = answers_in(model)
        for key, (document, _, label) in changes.items():
            if held.get(key) != in_order(label, model):
                remarks[key] = causes or ["Another program changed its answer meanwhile."]
            elif label is not None:
                remarks[key] = corrections.shortfalls(model, [replace(document, label=label)])
        with self._settled:
            for key, change in changes.items():
                if self._unsaved[key] is change:
                    del self._unsaved[key]
                    self._remarks[key] = " ".join(remarks.get(key, []))
            self._settled.notify_all()

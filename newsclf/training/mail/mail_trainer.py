"""Fits a spam filter as text whose marks count double, tries it on the newest mail, and draws its lines."""

from concurrent.futures import Executor
from dataclasses import replace
from typing import cast

import numpy as np

from newsclf.assessment.detection import BinaryEvaluation
from newsclf.assessment.rehearsal import Rehearsal
from newsclf.core.arrays import Flags, Integers
from newsclf.core.settings import Settings
from newsclf.model.thresholds import SURE, BinaryThresholds
from newsclf.training.examples import Examples
from newsclf.training.heldout import HeldOut
from newsclf.training.mail.caution import cautious
from newsclf.training.text.text_trainer import TextTrainer

_OLDER_SHARE = 0.75
_FEWEST_OLDER, _FEWEST_NEWER = 10, 5

# Both were chosen by cross-validation. A message's marks say as much as its text, in far fewer terms.
_MARK_WEIGHT = 2.0
_PENALTY = 0.001


class MailTrainer(TextTrainer):
    def __init__(self, examples: Examples, settings: Settings, threads: Executor) -> None:
        documents, answers = examples.documents, examples.answers
        self._is_mail = np.array([bool(marks) for marks in documents.marks])
        # A mix with other text is meant for anyone, and one mailbox's routes would mislead elsewhere.
        self._of_one_mailbox = self._is_mail.mean() > 0.9 and not settings.plain
        if self._of_one_mailbox and settings.penalty is None:
            settings = replace(settings, penalty=_PENALTY)
        super().__init__(examples, settings, threads, _MARK_WEIGHT if self._of_one_mailbox else 1)
        self._is_newer = _newer(documents.fields.get("date", [""] * len(documents)), answers, self._is_mail)
        self._on_newer = (
            threads.submit(self.hold_out_chosen, self._is_newer) if self._is_newer.any() else None
        )

    def draw_lines(self, held_out: HeldOut) -> tuple[BinaryThresholds, Rehearsal | None]:
        """Give the cautious verdict and, for dated mail, the rehearsal that it rests on."""
        budget = self.settings.max_false_positives
        verdict = cast(BinaryThresholds, held_out.thresholds(budget))
        if self._of_one_mailbox:  # known headers are evidence enough, or gibberish would get spam through
            verdict = replace(verdict, plenty_of_phrases=BinaryThresholds().plenty_of_phrases)
        negatives = held_out.rows[held_out.answers == 0]
        scores, is_mail = held_out.negative_scores(), self._is_mail[negatives]
        final = cautious(verdict, scores[is_mail], budget)
        if self._on_newer is None:
            return final, None

        trial = self._on_newer.result()
        newer, older_ham = (
            held_out.tried_on(trial),
            scores[is_mail & ~self._is_newer[negatives]],
        )
        # The newer mail has no say in the lines that it is tried against.
        unset = replace(verdict, threshold=0.5 if budget is None else 0, unsure_below=SURE)
        tried = cast(BinaryEvaluation, newer.under(cautious(unset, older_ham, budget), budget))
        for ham in (older_ham, newer.negative_scores()):
            final = cautious(final, ham, budget)
        return final, Rehearsal(tried, len(self._is_mail) - len(trial.rows), final.unsure_below)


def _newer(dates: list[str], answers: Integers, is_mail: Flags) -> Flags:
    """The newest quarter of each label, as Junk is often emptied and the inbox not. None, if too few."""
    stamps = np.array([date if mail else "" for date, mail in zip(dates, is_mail, strict=True)])
    is_newer = np.zeros(len(answers), np.bool_)
    for label in (0, 1):
        dated = (answers == label) & (stamps != "")
        if dated.sum() >= _FEWEST_OLDER + _FEWEST_NEWER:
            last_older = np.sort(stamps[dated])[int(dated.sum() * _OLDER_SHARE) - 1]
            is_newer |= dated & (stamps > last_older)
    return is_newer if (is_newer & (answers == 0)).sum() >= _FEWEST_NEWER else np.zeros_like(is_newer)

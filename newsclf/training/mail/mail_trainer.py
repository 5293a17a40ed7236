"""Fits a spam filter, tries it on each period of its mail in turn, and draws its lines."""

from concurrent.futures import Executor
from dataclasses import replace
from typing import cast

import numpy as np

from newsclf.assessment.evaluation import BinaryEvaluation
from newsclf.assessment.temporal import TemporalHoldOut
from newsclf.core.arrays import Integers
from newsclf.core.settings import Settings
from newsclf.model.thresholds import SURE, BinaryThresholds
from newsclf.terms.vectorizer import Corpus
from newsclf.training.examples import Examples
from newsclf.training.heldout import HeldOut
from newsclf.training.mail.blend import MailboxObjective
from newsclf.training.mail.caution import FOR_ANYONE, FOR_ITS_OWNER
from newsclf.training.mail.periods import periods
from newsclf.training.text.design import Design
from newsclf.training.text.fitting import Objective
from newsclf.training.text.text_trainer import TextTrainer

_NEARLY_ALL = 0.9


def mail_trainer(examples: Examples, settings: Settings, threads: Executor) -> "MailTrainer":
    """A mix with other text is meant for anyone, and one mailbox's routes would mislead elsewhere."""
    is_one_mailbox = np.mean(list(map(bool, examples.documents.marks))) > _NEARLY_ALL and not settings.plain
    return (MailboxTrainer if is_one_mailbox else MailTrainer)(examples, settings, threads)


class MailTrainer(TextTrainer):
    caution = FOR_ANYONE

    def draw_lines(self, held_out: HeldOut) -> tuple[BinaryThresholds, TemporalHoldOut | None]:
        """Give the cautious lines and, for dated mail, the rehearsal of the newest period."""
        budget = self.settings.max_false_positives
        usual = self._usual_lines(held_out)
        final = self.caution.raised(usual, held_out.among(self._is_mail).negative_scores(), budget)
        newer = held_out.among(self._is_newer)
        if not len(newer.negative_scores()):
            return final, None
        # The newer mail can lower the line that it is tried against, but never raise it to spare itself.
        unset = replace(usual, threshold=0.5 if budget is None else 0, unsure_below=SURE)
        older_ham = held_out.among(self._is_mail & ~self._is_newer).negative_scores()
        older = self.caution.raised(unset, older_ham, budget)
        lower = min(older, final, key=lambda lines: lines.unsure_below)
        tried = cast(BinaryEvaluation, newer.under(lower, budget))
        return final, TemporalHoldOut(tried, len(self.examples) - len(self.folds[-1]), final.unsure_below)

    def _usual_lines(self, held_out: HeldOut) -> BinaryThresholds:
        return cast(BinaryThresholds, held_out.thresholds(self.settings.max_false_positives))

    def _split(self, corpus: Corpus) -> list[Integers]:
        documents = self.examples.documents
        self._is_mail = np.array(list(map(bool, documents.marks)))
        dates = np.where(self._is_mail, documents.fields.get("date", ""), "")
        folds, is_dated = periods(dates, self.examples.answers, corpus.contents, corpus.copies)
        self._is_newer = np.zeros_like(is_dated)
        self._is_newer[folds[-1]] = is_dated[folds[-1]]
        return folds


class MailboxTrainer(MailTrainer):
    caution = FOR_ITS_OWNER
    generalises = False  # Padding is made of just such words, and plain mail gains nothing from them.

    def _usual_lines(self, held_out: HeldOut) -> BinaryThresholds:
        """Known headers are evidence enough, or gibberish would get spam through."""
        return replace(super()._usual_lines(held_out), plenty_of_phrases=BinaryThresholds().plenty_of_phrases)

    def _objective_of(self, design: Design, cost: int) -> Objective:
        return MailboxObjective(design, self.settings, self.penalty, cost, self._vocabulary)

"""Fits a spam filter as text whose marks count double, tries it on the newest mail, and draws its lines."""

from concurrent.futures import Executor
from dataclasses import replace

import numpy as np
from scipy import sparse

from newsclf.arrays import Flags, Floats, Integers
from newsclf.document import Documents
from newsclf.evaluation import Evaluation
from newsclf.learner import Giveaway, Trial
from newsclf.mail.caution import cautious
from newsclf.mail.rehearsal import Rehearsal
from newsclf.numeric.calibration import Calibration
from newsclf.settings import Settings
from newsclf.text.learning import TextLearner
from newsclf.text.scaling import ScaledCounts, presence
from newsclf.text.terms import is_mark
from newsclf.text.weights import TextWeights
from newsclf.verdict import Verdict

_OLDER_SHARE = 0.75
_FEWEST_OLDER, _FEWEST_NEWER = 10, 5

# Both were chosen by cross-validation. A message's marks say as much as its text, in far fewer terms.
_MARK_WEIGHT = 2.0
_PENALTY = 0.001


class MailLearner(TextLearner):
    def __init__(
        self, documents: Documents, answers: Integers, settings: Settings, threads: Executor
    ) -> None:
        super().__init__(documents, answers, 2, settings, threads)
        self._documents = documents
        self._is_mail = np.array([bool(marks) for marks in documents.marks])
        # A mix with other text is meant for anyone, and one mailbox's routes would mislead elsewhere.
        self._of_one_mailbox = self._is_mail.mean() > 0.9 and not settings.plain
        self._emphasis = np.ones(len(self._vocabulary), np.float32)
        if self._of_one_mailbox:
            self.penalty = _PENALTY if settings.penalty is None else settings.penalty
            self._emphasise_marks()
        self._is_newer = _newer(documents.fields.get("date", [""] * len(documents)), answers, self._is_mail)
        self._on_newer = threads.submit(self._hold_out_newer) if self._is_newer.any() else None

    def giveaways(self) -> list[Giveaway]:
        """That only ham has In-Reply-To is no fault in the data, and nothing that a user could remove."""
        return [found for found in super().giveaways() if not any(map(is_mark, found.term.split()))]

    def settle(
        self, verdict: Verdict, held_out: Evaluation, calibration: Calibration | None
    ) -> tuple[Verdict, Rehearsal | None]:
        """Give the cautious verdict and, for dated mail, the rehearsal that it rests on."""
        budget = self._settings.max_false_positives
        if self._of_one_mailbox:  # known headers are evidence enough, or gibberish would get spam through
            verdict = replace(verdict, plenty_of_phrases=Verdict().plenty_of_phrases)
        rows = np.concatenate(self.folds)[: len(held_out.answers)]
        scores, is_ham = held_out.results.scores[:, 0], self._is_mail[rows] & (held_out.answers == 0)
        if self._on_newer is None:
            return cautious(verdict, scores[is_ham], budget), None

        # The newer mail has no say in the lines that it is tried against.
        lowest = verdict if budget is None else verdict.at(0)
        then = cautious(lowest, scores[is_ham & ~self._is_newer[rows]], budget)
        newer, trial = self._on_newer.result()
        inputs = trial.inputs.astype(float)
        results = then.judge(
            held_out.labels, calibration.apply(inputs) if calibration else inputs[0], trial.evidence
        )
        answers = self._answers[newer]
        tried = Evaluation(
            self._documents.take(newer.tolist()), answers, results, results.labels, then.threshold
        )

        now = cautious(verdict, scores[is_ham], budget)
        for ham in (scores[is_ham & ~self._is_newer[rows]], results.scores[answers == 0, 0]):
            now = cautious(now, ham, budget)
        return now, Rehearsal(tried, len(self._answers) - len(newer), budget, now.unsure_below)

    def _emphasise_marks(self) -> None:
        marks = np.array(list(map(is_mark, self._vocabulary.words)))
        self._emphasis[np.append(marks, marks[self._vocabulary.pairs].any(axis=1))] = _MARK_WEIGHT
        for block in self._blocks:
            block.data *= self._emphasis[block.indices]

    def _weights(self, features: ScaledCounts, folded: Floats, used: Flags) -> TextWeights:
        """The emphasis goes into the weights and lengths, so that scoring needs to know nothing of it."""
        emphasis = np.pad(self._emphasis, (0, len(folded) - features.terms), constant_values=1)
        features = replace(features, squares=features.squares * emphasis[:-1] ** 2)
        return super()._weights(features, folded * emphasis[:, None], used)

    def _hold_out_newer(self) -> tuple[Integers, Trial]:
        """The folds' counts serve again, so this costs one fit. Their order is by content, not by file."""
        rows = np.concatenate(self.folds)
        counts, is_newer = sparse.vstack(self._blocks, format="csr"), self._is_newer[rows]
        older, newer = counts[np.flatnonzero(~is_newer)], counts[np.flatnonzero(is_newer)]
        holders = presence(older).T @ np.eye(2, dtype=np.float32)[self._answers[rows[~is_newer]]]
        features, inputs, used, _ = self._fit([older], rows[~is_newer], np.asarray(holders))
        unseen = replace(features, blocks=[newer])
        scores = np.stack([unseen.scores(weights) for weights in inputs])
        return rows[is_newer], Trial(scores, self._evidence(newer, used))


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

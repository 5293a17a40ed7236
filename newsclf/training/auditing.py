"""Finds what is likely wrong with labelled data: mistaken labels, conflicting copies and giveaway terms."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from newsclf.assessment.evaluation import Evaluation
from newsclf.core.document import Documents
from newsclf.core.labels import Tags
from newsclf.core.settings import Settings
from newsclf.core.wording import excerpt
from newsclf.numeric.outputs import Output
from newsclf.training.recipe import Progress, Training, train

Finding = dict[str, Any]

_PENALTY = 0.5


def audit(
    documents: Documents,
    positive: str | None,
    blank_label: str | None,
    jobs: int | None,
    progress: Progress,
    notes: list[str],
) -> list[Finding]:
    # A firmer penalty than training's keeps the fit from learning the very mistakes that we look for.
    settings = Settings(positive, blank_label, penalty=None if documents.rows else _PENALTY)
    training = train(documents, settings, jobs, progress, every_fold=True)
    notes += (
        training.notes
        if training.held_out
        else [*training.notes, "So no label was checked against the others."]
    )
    suspects = _suspect_tags if isinstance(training.model.labelling, Tags) else _suspects
    return [
        *(suspects(training.held_out, training.model.output) if training.held_out else []),
        *_conflicts(training),
        *_giveaways(training),
    ]


def _suspects(held_out: Evaluation, output: Output) -> Iterator[Finding]:
    """List the documents that a fit which never saw them disagrees with, the least likely label first."""
    results = held_out.results
    own = (output.targets(held_out.answers, len(results.labels)) * results.scores).sum(axis=1)
    likelihoods = np.exp(own - output.log_partition(results.scores))
    doubtful = np.flatnonzero(results.judged & held_out.wrong)
    for row in doubtful[np.argsort(likelihoods[doubtful], kind="stable")].tolist():
        others = np.where(
            np.arange(len(results.labels)) == held_out.answers[row], 0, results.probabilities[row]
        )
        yield {
            "kind": "suspect",
            "source": held_out.documents.sources[row],
            "label": held_out.labels[held_out.answers[row]],
            "suggested": results.labels[others.argmax()],
            "probability": float(others.max()),
            "text": excerpt(held_out.documents.texts[row]),
        }


def _suspect_tags(held_out: Evaluation, output: Output) -> Iterator[Finding]:
    """List the documents with a tag that is more likely wrong than right, or missing, the surest first."""
    results, names = held_out.results, np.array(held_out.results.labels, object)
    members = output.memberships(held_out.answers, len(names))
    doubts = np.abs(members - results.probabilities) * (members != results.given) * results.judged[:, None]
    surest = doubts.max(axis=1)
    for row in np.argsort(-surest, kind="stable")[: (surest > 0.5).sum()].tolist():
        yield {
            "kind": "suspect",
            "source": held_out.documents.sources[row],
            "label": names[members[row]].tolist(),
            "suggested": names[members[row] ^ (doubts[row] > 0.5)].tolist(),
            "probability": float(surest[row]),
            "text": excerpt(held_out.documents.texts[row]),
        }


def _conflicts(training: Training) -> Iterator[Finding]:
    """List each group of copies, equal but for case, digits and spacing, that has more than one label."""
    _, groups = np.unique(training.copies, return_inverse=True)
    labels_in_group = np.bincount(np.unique(np.column_stack([groups, training.answers]), axis=0)[:, 0])
    members: dict[int, list[int]] = {}
    for row in np.flatnonzero(labels_in_group[groups] > 1).tolist():
        members.setdefault(int(groups[row]), []).append(row)
    documents, labelling = training.documents, training.model.labelling
    for rows in members.values():
        labels = map(labelling.for_programs, labelling.write(training.answers[rows]))
        yield {
            "kind": "conflict",
            "source": documents.sources[rows[0]],
            "copies": [
                {"source": documents.sources[row], "label": label}
                for row, label in zip(rows, labels, strict=True)
            ],
            "text": excerpt(documents.texts[rows[0]]),
        }


def _giveaways(training: Training) -> Iterator[Finding]:
    for giveaway in training.giveaways:
        yield {
            "kind": "giveaway",
            "source": training.documents.sources[giveaway.example],
            "term": giveaway.term,
            "label": training.model.labels[giveaway.label],
            "share": giveaway.share,
        }

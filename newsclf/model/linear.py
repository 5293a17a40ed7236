"""A trained model: immutable, and safe to share between threads."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from newsclf.core.checks import require
from newsclf.core.document import TAG_BREAK, Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.labels import Labels
from newsclf.core.privacy import PUBLIC, Privacy
from newsclf.model.about import check_about
from newsclf.model.adjustment import Adjustment
from newsclf.model.correction import Correction
from newsclf.model.results import Result, Results
from newsclf.model.table_weights import TableWeights
from newsclf.model.text_weights import TextWeights
from newsclf.model.thresholds import Thresholds
from newsclf.numeric.outputs import Output, output_for

if TYPE_CHECKING:
    from newsclf.model.identity import Identities
    from newsclf.readers import ReadOptions

Weights = TextWeights | TableWeights


@dataclass(frozen=True, eq=False, repr=False)
class LinearModel:
    labelling: Labels
    trained: Weights
    """What training gave. Corrections never change it."""
    thresholds: Thresholds
    about: Mapping[str, Any]
    """The size of the training data, the settings, and how the fit went."""
    corrections: tuple[Correction, ...] = ()
    adjustment: Adjustment | None = None
    """What the corrections add to the trained weights."""
    most_examples: Mapping[str, int] = field(default_factory=dict)
    """For each label that had more in a model that this one replaced: the most that it has had."""
    privacy: Privacy = field(default=PUBLIC, metadata={"stored": False})
    """Of all the text that it holds. Once it is saved, its file's permissions take over."""
    is_shipped: bool = field(default=False, metadata={"stored": False})

    def check(self) -> None:
        require(len(set(self.labels)) == len(self.labels) > 1, self.output is output_for(self.labelling))
        require(len(self.trained.bias) == len(self.labels[self.output.scored]))
        self.thresholds.margins(self.trained.bias[None])  # which raises if they are for other labels
        check_about(self.about, self.labels)
        taught = {label for correction in self.corrections for label in correction.label.split(TAG_BREAK)}
        require(taught <= {"", *self.labels, *self.labelling.folded})
        if self.adjustment is not None:
            require(isinstance(self.trained, TextWeights))
            self.adjustment.check_against(cast(TextWeights, self.trained))

    @property
    def labels(self) -> tuple[str, ...]:
        """Of two, the positive one is second."""
        return self.labelling.names

    @property
    def output(self) -> Output:
        return self.thresholds.output

    @property
    def held_out_accuracy(self) -> float | None:
        """Like the budget, it describes the model as it was trained, and not as it was corrected."""
        return None if self.corrections else self.about["held_out_accuracy"]

    @property
    def promised_budget(self) -> float | None:
        return None if self.corrections else self.budget

    @property
    def budget(self) -> float | None:
        """The share of false positives that the user asked for."""
        return cast(float | None, self.about["settings"]["max_false_positives"])

    @cached_property
    def identities(self) -> "Identities":
        from newsclf.model.identity import Identities

        return Identities(self.corrections)

    @cached_property
    def weights(self) -> Weights:
        if self.adjustment is None or isinstance(self.trained, TableWeights):
            return self.trained
        return self.adjustment.added_to(self.trained)

    @property
    def text_weights(self) -> TextWeights:
        return cast(TextWeights, self.of_text().weights)

    def of_text(self) -> "LinearModel":
        """Give the model, or refuse it if it is for a table of numbers."""
        if isinstance(self.trained, TableWeights):
            raise NewsclfError("This needs a model of text, but the model was trained on a table of numbers.")
        return self

    def suited(self, options: "ReadOptions") -> "ReadOptions":
        """For a model of numbers, every input is a table of its columns."""
        if not isinstance(table := self.trained, TableWeights):
            return options
        names = tuple(column.name for column in table.used if table.named)
        return replace(
            options, numeric_width=len(table.columns), numeric_names=names, numeric_label=table.label_column
        )

    def classify(self, text: str) -> Result:
        return self.classify_many([text])[0]

    def classify_many(self, texts: Iterable[str]) -> list[Result]:
        return list(self.judge(Documents(list(texts)).within_limit()))

    def judge(self, documents: Documents) -> Results:
        has_text = not documents.rows and len(documents.problems) < len(documents)
        if isinstance(self.weights, TableWeights) and not has_text:
            (scores, unusable), evidence = self.weights.score(documents), None
        else:
            (scores, evidence), unusable = self.text_weights.score(documents), {}
        results = self.thresholds.judge(self.labels, scores, evidence)
        results.sources, results.problems = documents.sources, unusable | documents.problems
        if unjudged := (~results.judged).nonzero()[0].tolist():  # only those can be blank
            results.withhold({unjudged[row]: why for row, why in documents.take(unjudged).faults().items()})
        for row, cause in documents.partly_read.items():
            results.notes[row] = f"partly read: {cause}"
        if results.problems:
            results.withhold(results.problems)
        return results

    def at_threshold(self, threshold: float) -> "LinearModel":
        if not 0 <= threshold <= 1:
            raise NewsclfError("A threshold is a probability, from 0 to 1.")
        settings = {**self.about["settings"], "max_false_positives": None, "threshold": float(threshold)}
        about = {**self.about, "settings": settings, "held_out_accuracy": None}  # it was the old threshold's
        return replace(self, thresholds=self.thresholds.at(float(threshold)), about=about)

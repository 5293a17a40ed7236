"""A model's scores on labelled documents, as a program sees them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from newsclf.core import notebook
from newsclf.core.wording import percent


class Evaluation:
    """Has each key of `evaluate --format json` as an attribute, and holds no document."""

    accuracy: float
    documents: int
    errors: int
    headline: str
    """What a user will get, in a sentence or two."""
    scores: dict[str, dict[str, Any]]
    """Each label's precision, recall and F1."""

    def __init__(self, summary: Mapping[str, Any]) -> None:
        vars(self).update(summary)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def summary(self) -> dict[str, Any]:
        """Give all the figures as a dict."""
        return dict(vars(self))

    def __repr__(self) -> str:
        return f"<newsclf.Evaluation: accuracy {percent(self.accuracy)}>"

    def _repr_html_(self) -> str:
        figures = vars(self)
        rows = []
        for label in figures.get("weakest", ()):
            score = self.scores[label]
            shares = (percent(score[name]) for name in ("precision", "recall", "f1"))
            rows.append([label, f"{score['documents']:,}", *shares])
        return notebook.display(
            notebook.line(figures.get("headline", ""), f"Accuracy {percent(self.accuracy)}."),
            notebook.table(["label", "documents", "precision", "recall", "F1"], rows) if rows else "",
            *(notebook.line(warning, "Caution:") for warning in figures.get("warnings", ())),
        )

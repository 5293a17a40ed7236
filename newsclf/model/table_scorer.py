"""A table model's weights, in the table's own units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from newsclf.core.arrays import Floats, require
from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.labels import key
from newsclf.core.wording import listed
from newsclf.model.scorer import Scored, Scorer, Strongest, by_label
from newsclf.model.table_columns import Column, Encoded, encode

if TYPE_CHECKING:
    from newsclf.readers import ReadOptions

NOT_OF_TEXT = "This needs a model of text, but the model was trained on a table of numbers."

_LARGEST_SCORE = 1e300


@dataclass(frozen=True, eq=False, repr=False)
class TableScorer(Scorer):
    """score = bias + Σ value · weight, over a row's numbers and categories."""

    noun = "row"

    columns: tuple[Column, ...]
    """All of the training table's but the label, so that a table without a header can be read by place."""
    bias: Floats
    weights: Floats
    named: bool
    """Whether the training table named the columns in use, so that another's can be matched by name."""
    label_column: tuple[int, str]
    """Where the label stood among the columns, and its name."""

    def check(self) -> None:
        require(self.used, self.bias.ndim == 1, self.weights.shape == (len(self.names), len(self.bias)))

    @property
    def used(self) -> list[Column]:
        return [column for column in self.columns if column.is_used]

    @property
    def names(self) -> list[str]:
        return [name for column in self.columns for name in column.weight_names]

    def encode(self, documents: Documents) -> Encoded:
        rows = documents.rows or [[]] * len(documents)
        places = self._places(documents.header)
        cells = [[row[place] if row else "" for row in rows] for place in places]
        return encode(self.used, cells)

    def read_options(self, options: "ReadOptions") -> "ReadOptions":
        """Every input is a table of these columns."""
        names = tuple(column.name for column in self.used if self.named)
        return replace(
            options, numeric_width=len(self.columns), numeric_names=names, numeric_label=self.label_column
        )

    def check_input(self, documents: Documents) -> None:
        if not documents.rows and len(documents.problems) < len(documents):
            raise NewsclfError(NOT_OF_TEXT)
        width = len(next(filter(None, documents.rows), self.columns))
        if width != len(self.columns) and not (self.named and documents.header):
            names = listed(column.name for column in self.columns)
            raise NewsclfError(f"The model takes the columns {names}, but a row has {width:,}.")

    def score(self, documents: Documents) -> Scored:
        encoded = self.encode(documents)
        scores = np.tile(self.bias, (len(documents), 1))
        with np.errstate(over="ignore", invalid="ignore"):
            for places, values in zip(encoded.places.T, encoded.values.T, strict=True):
                scores += values[:, None] * self.weights[places]
        huge = np.flatnonzero(~(np.abs(scores) < _LARGEST_SCORE).all(axis=1))
        scores[huge] = 0
        problems = dict.fromkeys(huge.tolist(), "a number is too large to score") | encoded.problems
        return Scored(scores, None, problems)

    def strongest(
        self, scored: Sequence[str], labels: Sequence[str], most: int, data: Documents
    ) -> Strongest:
        """Rank the weights by how far they move these rows' scores, so that units don't matter."""
        encoded, names = self.encode(data), self.names
        mean, square = (
            np.bincount(encoded.places.ravel(), encoded.values.ravel() ** power, len(names)) / len(data)
            for power in (1, 2)
        )
        spread = np.sqrt(np.maximum(square - mean**2, 0))
        return {
            label: [(names[at], float(own[at])) for at in np.lexsort([-abs(own), -abs(own) * spread])[:most]]
            for label, own in zip(scored, self.weights.T, strict=True)
            if label in labels
        }

    def describe(self, scored: Sequence[str], labels: Sequence[str]) -> dict[str, Any]:
        return {"kind": "table", "columns": self.names, "weights": by_label(self.weights.T, scored)}

    def _places(self, header: list[str]) -> list[int]:
        """Find each column in use among a table's: by name where both have names, or else by place."""
        theirs = [key(name) for name in header]
        if not (self.named and header) or theirs == [key(column.name) for column in self.columns]:
            return [place for place, column in enumerate(self.columns) if column.is_used]
        from newsclf.readers.tables.columns import match_names  # A model of text needs no reader.

        return match_names([column.name for column in self.used], header)

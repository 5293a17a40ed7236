"""A table model's weights, in the table's own units."""

from dataclasses import dataclass

import numpy as np

from newsclf.core.arrays import Floats
from newsclf.core.checks import require
from newsclf.core.document import Documents
from newsclf.core.labels import key
from newsclf.model.table_columns import Column, Encoded, encode

_LARGEST_SCORE = 1e300


@dataclass(frozen=True, eq=False, repr=False)
class TableWeights:
    """score = bias + Σ value · weight, over a row's numbers and categories."""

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

    def score(self, documents: Documents) -> tuple[Floats, dict[int, str]]:
        """Also say why, for each row that can't be scored."""
        encoded = self.encode(documents)
        scores = np.tile(self.bias, (len(documents), 1))
        with np.errstate(over="ignore", invalid="ignore"):
            for places, values in zip(encoded.places.T, encoded.values.T, strict=True):
                scores += values[:, None] * self.weights[places]
        huge = np.flatnonzero(~(np.abs(scores) < _LARGEST_SCORE).all(axis=1))
        scores[huge] = 0
        return scores, dict.fromkeys(huge.tolist(), "a number is too large to score") | encoded.problems

    def _places(self, header: list[str]) -> list[int]:
        """Find each column in use among a table's: by name where both have names, or else by place."""
        theirs = [key(name) for name in header]
        if not (self.named and header) or theirs == [key(column.name) for column in self.columns]:
            return [place for place, column in enumerate(self.columns) if column.is_used]
        from newsclf.readers.tables.columns import match_names  # A model of text needs no reader.

        return match_names([column.name for column in self.used], header)

"""A table model's weights, in the table's own units."""

from dataclasses import dataclass

import numpy as np

from newsclf.arrays import Floats
from newsclf.document import Documents
from newsclf.errors import NewsclfError
from newsclf.labels import key
from newsclf.table.columns import Column, cells_by_column
from newsclf.wording import listed


@dataclass(frozen=True, eq=False)
class TableWeights:
    """score = bias + Σ value · weight, over a row's numbers and categories."""

    columns: tuple[Column, ...]
    bias: Floats
    weights: Floats
    named: bool
    """Whether the training table had a header, by which another table's columns can be matched."""

    @property
    def names(self) -> list[str]:
        return [name for column in self.columns for name in column.weight_names]

    def values(self, documents: Documents) -> Floats:
        """Give the rows as numbers. A cell that should be one, and isn't, becomes its record's problem."""
        cells = cells_by_column(documents.rows or [[]] * len(documents), len(self.columns))
        if self.named and documents.header:
            cells = [cells[place] for place in self._places(documents.header)]
        return np.hstack(
            [column.encode(cells[place], documents.problems) for place, column in enumerate(self.columns)]
        )

    def score(self, documents: Documents) -> tuple[Floats, None]:
        return self.values(documents) @ self.weights + self.bias, None

    def _places(self, header: list[str]) -> list[int]:
        theirs, ours = [key(name) for name in header], [key(column.name) for column in self.columns]
        if theirs == ours:
            return list(range(len(ours)))
        if missing := [column.name for column in self.columns if key(column.name) not in theirs]:
            raise NewsclfError(
                f"The model needs the column {listed(missing)}, but the table has {listed(header)}."
            )
        return [theirs.index(name) for name in ours]

"""What a model asks of whatever scores its documents: text by its terms, or a table by its columns."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from newsclf.core.arrays import Floats
from newsclf.core.document import Documents
from newsclf.model.evidence import Evidence

if TYPE_CHECKING:
    from newsclf.readers import ReadOptions

Strongest = dict[str, list[tuple[str, float]]]
"""Each label's terms or columns, and their weights."""


class Scored(NamedTuple):
    scores: Floats
    """Documents × the labels that have a score. Of two labels, only the second has."""
    evidence: Evidence | None
    problems: dict[int, str]
    """Why a document could not be scored, by its position."""


class Scorer(ABC):
    """A new kind must also be listed in `storage/schema.py`."""

    noun: ClassVar[str]
    """What to call one of the things that it scores."""
    bias: Floats

    @abstractmethod
    def check_input(self, documents: Documents) -> None:
        """Refuse documents of another kind."""

    @abstractmethod
    def score(self, documents: Documents) -> Scored: ...

    @abstractmethod
    def strongest(
        self, scored: Sequence[str], labels: Sequence[str], most: int, data: Documents
    ) -> Strongest:
        """Give the weights that matter most for some labels. `scored` names the columns of the scores."""

    @abstractmethod
    def describe(self, scored: Sequence[str], labels: Sequence[str]) -> dict[str, Any]:
        """Give what `inspect` says of the weights."""

    def read_options(self, options: "ReadOptions") -> "ReadOptions":
        """Say how files must be read for it."""
        return options


def by_label(values: Floats, scored: Sequence[str]) -> Any:
    """Two labels share one score, so its values need no name."""
    return values[0].tolist() if len(scored) == 1 else dict(zip(scored, values.tolist(), strict=True))

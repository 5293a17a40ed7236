"""How much the latest answers changed the model's guesses. When they change few, labelling can stop.

Agreement alone can't tell: on the closest calls of a large input, even a good model is right half the time.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from newsclf.model.correction import documents_in
from newsclf.model.linear import LinearModel
from newsclf.serving.http.pool import Pool

RECENT = 20
"""How many of the latest answers the model is measured on."""

_SETTLED = 0.01
_SAMPLE_DOCUMENTS = 1000
_SAMPLE_BYTES = 2_000_000


class Shift(NamedTuple):
    answers: int
    share: float
    """Of the documents, those whose guess is no longer what it was before these answers."""
    bar: float
    """The share under which the model has settled. It is lower where all but a few get the same guess."""


class Stability:
    def __init__(self, pool: Pool) -> None:
        self.shift: Shift | None = None
        rows = np.random.default_rng(0).permutation(len(pool))[:_SAMPLE_DOCUMENTS]
        rows = rows[: 1 + np.diff(pool.offsets)[rows].cumsum().searchsorted(_SAMPLE_BYTES)]
        self._sample = documents_in(pool.take(rows.tolist()))
        self._guesses: dict[int, NDArray[np.uint8]] = {}
        """The sample's, as bits, by how many answers the model held."""
        self._labels: tuple[str, ...] = ()

    def note(self, model: LinearModel) -> None:
        if not len(self._sample):
            return
        now, guesses = len(model.corrections), np.packbits(model.judge(self._sample).given, axis=1)
        earlier = self._guesses if model.labels == self._labels else {}
        self._labels, self._guesses = (
            model.labels,
            {n: earlier[n] for n in earlier if n < now} | {now: guesses},
        )
        # Quick answers are learnt together, so the span may be a little longer than asked for.
        if (then := max((n for n in self._guesses if n <= now - RECENT), default=None)) is None:
            self.shift = None
            return
        self._guesses = {n: bits for n, bits in self._guesses.items() if n >= then - RECENT}
        share = float((self._guesses[then] != guesses).any(axis=1).mean())
        uncommon = 1 - np.unique(guesses, axis=0, return_counts=True)[1].max() / len(guesses)
        self.shift = Shift(now - then, share, min(_SETTLED, float(uncommon) / 10))

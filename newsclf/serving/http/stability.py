"""How much the queue's latest answers changed the model's guesses. When they change few, labelling can stop.

Agreement alone can't tell: on the closest calls of a large input, even a good model is right half the time.
The model is compared with itself refitted without those answers, so the figure needs no history.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from newsclf.model.correction import documents_in
from newsclf.model.linear import LinearModel
from newsclf.serving.http.pool import Pool
from newsclf.training import corrections

RECENT = 20
"""How many of the latest answers the model is measured on."""

_SETTLED = 0.01
_SAMPLE_DOCUMENTS = 1000
_SAMPLE_BYTES = 2_000_000


class Shift(NamedTuple):
    share: float
    """Of the documents, those whose guess would be another without these answers."""
    small: bool
    enough: bool


class Stability:
    def __init__(self, pool: Pool) -> None:
        self.shift: Shift | None = None
        """As last measured."""
        rows = np.random.default_rng(0).permutation(len(pool))[:_SAMPLE_DOCUMENTS]
        rows = rows[: 1 + np.diff(pool.offsets)[rows].cumsum().searchsorted(_SAMPLE_BYTES)]
        self._sample = documents_in(pool.take(rows.tolist()))
        self._measurer = ThreadPoolExecutor(1)
        self._job: Future[None] | None = None
        self._asked: tuple[LinearModel, list[str]] | None = None

    def catch_up(self, model: LinearModel, keys: list[str]) -> bool:
        """Say whether `shift` is for this model and these answers. If not, measure it in the background."""
        if self._job and not self._job.done():
            return False
        if self._asked == (model, keys):
            return True
        self._asked, self._job = (model, keys), self._measurer.submit(self._measure, model, keys)
        return False

    def _measure(self, model: LinearModel, keys: list[str]) -> None:
        now, then = (one.judge(self._sample).given for one in (model, corrections.forget(model, keys)))
        share = float((now != then).any(axis=1).mean())
        # Where all but a few get the same guess, even a small share is much of those few.
        uncommon = 1 - np.unique(np.packbits(now, axis=1), axis=0, return_counts=True)[1].max() / len(now)
        self.shift = Shift(share, share < _SETTLED, share < min(_SETTLED, float(uncommon) / 10))

"""Which document to ask about next. A thread keeps the ranking fresh, so that no key press waits for it."""

from collections.abc import Iterator
from itertools import islice
from threading import Event, Thread

import numpy as np

from newsclf.core.arrays import Integers
from newsclf.model.correction import documents_in
from newsclf.serving.http.pool import Pool
from newsclf.serving.live import LiveModel
from newsclf.training.asking import priorities

_BATCH_BYTES = 200_000
_BATCH_PROBABILITIES = 200_000
_FRONT_BATCHES = 5
_SECONDS_BETWEEN_LOOKS = 1


class Ranking:
    """After each change of the model, the front of the queue is scored again, and then all the rest."""

    def __init__(self, pool: Pool, live: LiveModel) -> None:
        self._pool, self._live = pool, live
        self._sizes = np.diff(pool.offsets)
        self._ranks = np.zeros(len(pool))
        self._scored_in = np.zeros(len(pool), np.intp)
        """For each document, the round that last scored it. There is a round for each model."""
        self._changed, self._closing = Event(), False
        self._model = live.current()
        for rows in self._batches(np.arange(len(pool))):
            self._score(rows)
        self._thread = Thread(target=self._follow, daemon=True)
        self._thread.start()

    def first(self, among: Integers) -> int:
        return int(among[self._ranks[among].argmin()])

    def refresh(self) -> None:
        self._changed.set()

    def close(self) -> None:
        self._closing = True
        self._changed.set()
        self._thread.join()

    def _follow(self) -> None:
        round_number = 0
        while not self._closing:
            self._changed.clear()
            if (model := self._live.current()) is self._model:
                self._changed.wait(_SECONDS_BETWEEN_LOOKS)
                continue
            self._model, round_number = model, round_number + 1
            for rows in islice(self._batches(self._ranks.argsort()), _FRONT_BATCHES):
                self._score(rows)
                self._scored_in[rows] = round_number
            # The stalest go first, so that all get their turn however quickly the answers come.
            stale = np.flatnonzero(self._scored_in < round_number)
            for rows in self._batches(stale[self._scored_in[stale].argsort(kind="stable")]):
                if self._closing or self._live.latest is not model:
                    break
                self._score(rows)
                self._scored_in[rows] = round_number

    def _batches(self, rows: Integers) -> Iterator[Integers]:
        most_rows = _BATCH_PROBABILITIES // len(self._model.labels)
        while len(rows):
            count = 1 + int(self._sizes[rows[: most_rows - 1]].cumsum().searchsorted(_BATCH_BYTES))
            yield rows[:count]
            rows = rows[count:]

    def _score(self, rows: Integers) -> None:
        results = self._model.judge(documents_in(self._pool.take(rows.tolist())))
        self._ranks[rows] = priorities(self._model, results)

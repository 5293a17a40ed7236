"""A model that follows its file, so that a server needs no restart."""

import logging
from collections.abc import Callable
from threading import Lock

from newsclf.api import pending
from newsclf.core.atomic import Location
from newsclf.core.errors import NewsclfError
from newsclf.core.notes import redirected
from newsclf.core.wording import visible
from newsclf.model.linear import LinearModel
from newsclf.storage import store


def log(problem: str) -> None:
    logging.getLogger(__name__).warning("%s", visible(problem))


class LiveModel:
    """Safe to share between threads."""

    def __init__(self, location: Location) -> None:
        self.location = location
        self.path = store.locate(location)
        self._loading = Lock()
        self._loaded_stamp = self._stamp()
        self.latest = self._load()
        """The model as last loaded, for a caller that can't wait while a newer one loads."""

    def current(self) -> LinearModel:
        """Give the model in the file or, while that is damaged or gone, the last good one."""
        if self._stamp() != self._loaded_stamp:
            with self._loading:
                if (stamp := self._stamp()) != self._loaded_stamp:
                    try:
                        self.latest = self._load()
                    except NewsclfError as error:
                        log(f"Still serving the last good model. {error}")
                    self._loaded_stamp = stamp
        return self.latest

    def change(self, how: Callable[[LinearModel], LinearModel]) -> tuple[LinearModel, LinearModel]:
        """Give the model as it was and as it is."""
        with redirected(log):
            pending.recover(self.location)
            before_and_after = store.update(self.location, how)
        self.current()  # so that the next request doesn't wait for the load
        return before_and_after

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _load(self) -> LinearModel:
        model = store.load(self.location).of_text()
        model.classify("Scoring builds its tables on first use. 预热")
        return model

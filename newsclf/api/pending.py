"""A write-ahead log of the page's answers, from the moment that each is taken until the model's file has it.

The log is a private folder beside the model, with a file for each answer, so adding one waits for no lock.
Any process may replay it. It is gone when it is empty.
"""

import json
import os
import stat
import time
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

from newsclf.core.atomic import Location
from newsclf.core.document import TAG_BREAK
from newsclf.core.errors import NewsclfError
from newsclf.core.notes import deferred, note
from newsclf.core.privacy import private_opener
from newsclf.core.wording import counted
from newsclf.model.correction import Correction
from newsclf.model.linear import LinearModel
from newsclf.storage import store

_ATTEMPTS = 10  # a replay may clear the folder away at any moment


class Change(NamedTuple):
    document: Correction
    was: str | None
    """The label that the user saw, so that another's answer is never overwritten unseen."""
    to: str | None
    """None takes the answer away."""


def append(location: Location, change: Change) -> None:
    """Once this returns, the change outlives the process."""
    folder, entry = _folder(location), json.dumps([asdict(change.document), *change[1:]], default=list)
    for attempts_left in reversed(range(_ATTEMPTS)):
        temp = folder / f"{time.time_ns()}-{os.getpid()}.part"
        try:
            folder.mkdir(0o700, exist_ok=True)
            _check_owner(folder)
            with open(temp, "x", opener=private_opener) as file:
                print(entry, file=file, flush=True)
                os.fsync(file.fileno())
            temp.rename(temp.with_suffix(".json"))
            return
        except OSError as error:
            if not attempts_left:
                raise NewsclfError(f"Can't write in {folder.parent}: {error.strerror}.") from None


def recover(location: Location) -> None:
    """Put any waiting answers in a model's file. Call it before reading or changing one, outside its lock."""
    if count := replay(location):
        note(f"Saved {counted(count, 'answer')} from the labelling page in {os.fspath(location)}.")


@deferred()
def replay(location: Location) -> int:
    """Give the number of answers that changed. What can't be saved stays in the log, and a note says why."""
    folder, settled, causes = _folder(location), list[Path](), list[str]()
    if not os.path.lexists(folder):
        return 0

    def apply(model: LinearModel) -> LinearModel:
        from newsclf.training import corrections

        held, learnt, forgotten = answers_in(model), [], []
        for key, entries in _read(folder, causes).items():
            document, _, to = entries[max(entries)]
            seen = (to, *(change.was for change in entries.values()))
            if held.get(key) not in (in_order(label, model) for label in seen):
                note(f"{document.source} got another answer meanwhile, which stands.")
            elif to is None:
                forgotten.append(key)
            else:
                excludes = tuple(map(model.labelling.current, document.excludes))
                answer = replace(document, label=to, excludes=excludes)
                try:
                    corrections.check_meaning(model.labelling, [answer])
                except NewsclfError as error:
                    causes.append(str(error))
                    continue
                learnt.append(answer)
            settled.extend(entries)
        model = corrections.forget(model, forgotten)
        return corrections.adopt(model, learnt)

    count = 0
    try:
        _check_owner(folder)
        before, after = map(answers_in, store.update(location, apply))
        count = len({key for key, _ in before.items() ^ after.items()})
        # Oldest first, so that an answer never outlives its undoing. A .part was never acknowledged.
        for path in sorted([*settled, *folder.glob("*.part")]):
            path.unlink(missing_ok=True)
        with suppress(OSError):  # it holds newer answers
            folder.rmdir()
    except FileNotFoundError:
        pass  # another process has just replayed it
    except (NewsclfError, OSError) as error:
        causes.append(str(error))
    if causes:
        note(f"{causes[0]} The page's answers are kept in {folder} until they can be saved.")
    return count


def answers_in(model: LinearModel) -> dict[str, str | None]:
    return {correction.key: in_order(correction.label, model) for correction in model.corrections}


def in_order(label: str | None, model: LinearModel) -> str | None:
    """Write a label or a set of tags in one way, under today's names."""
    return label and TAG_BREAK.join(sorted(set(map(model.labelling.current, label.split(TAG_BREAK)))))


def _read(folder: Path, causes: list[str]) -> dict[str, dict[Path, Change]]:
    """Give each document's changes. The newest are read first, as another process may be deleting them."""
    log: dict[str, dict[Path, Change]] = {}
    for path in sorted(folder.glob("*.json"), reverse=True):
        try:
            values, was, to = json.loads(path.read_bytes())
            for name in (name for name in values if isinstance(values[name], list)):  # JSON's one collection
                values[name] = type(getattr(Correction, name))(values[name])
            change = Change(Correction(**values), was, to)
            log.setdefault(change.document.key, {})[path] = change
        except FileNotFoundError:
            break
        except (ValueError, LookupError, TypeError, AttributeError):
            causes.append(f"{path.name} is damaged.")
    return log


def _folder(location: Location) -> Path:
    """Each account has its own, as none may read another's."""
    model = Path(os.path.realpath(store.locate(location)))
    return model.parent / f".{model.name}.pending-{_account()}"


def _account() -> int:
    return os.geteuid() if os.name == "posix" else 0


def _check_owner(folder: Path) -> None:
    """Where all may write, as in /tmp, anyone could have made it and put answers in it."""
    if folder.parent.stat().st_mode & stat.S_ISVTX and folder.lstat().st_uid != _account():
        raise NewsclfError(f"{folder} belongs to another account.")

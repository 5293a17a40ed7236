"""Which of a user's mail folders are examples of a label: Trash, Drafts, Sent and Junk are no good mail."""

import os
import re
from base64 import b64decode
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

from newsclf.core.notes import note
from newsclf.core.wording import listed
from newsclf.readers.files import File
from newsclf.readers.formats import MAILBOX, MESSAGE, format_of
from newsclf.readers.options import ReadOptions

_SPECIAL = re.compile(
    r"""(?P<trash>trash|bin|deleted(\ \w+)?|papierkorb|gelöschte\ \w+|corbeille|éléments\ supprimés|papelera
      |elementos\ eliminados|cestino|posta\ eliminata|lixeira|itens\ excluídos|prullenbak|verwijderde\ items
      |kosz|корзина|удал[её]нные|已删除\w*|已刪除\w*|废件箱|废纸篓|垃圾桶|ゴミ箱|ごみ箱|휴지통)
    |(?P<drafts>drafts?|templates|outbox|unsent\ messages|entwürfe|brouillons|borradores|bozze|rascunhos
      |concepten|kopie\ robocze|черновики|草稿\w?|下書き|임시보관함)
    |(?P<sent>sent([ -](items|mail|messages)(-[\w-]+)?)?|gesendet(e\ \w+)?|(\w+\ )?(envoyés|enviados)|enviadas
      |(posta\ )?inviata|verzonden(\ items)?|wysłane|отправленные
      |已发送\w*|已傳送\w*|寄件備份|送信済み\w*|보낸\w+)
    |(?P<junk>(junk|spam|bulk)([ _-]?(e-?)?mail)?|spamverdacht|(courrier\ )?indésirables?|correo\ no\ deseado
      |posta\ indesiderata|lixo\ eletrônico|ongewenste\ e-mail|спам|垃圾\w*|迷惑メール|스팸\w*)""",
    re.VERBOSE,
)
_ALSO_JUNK = ("1", "true", "yes", "bad", "unwanted", "phishing", "scam")  # As labels.


def without_special_folders(root: str, files: Iterable[File]) -> Iterator[File]:
    """An input's files, without the mail in its special folders, unless the label names such a folder."""
    taken: Counter[str] = Counter()
    passed_over: dict[str, None] = {}
    for file in files:
        *parts, name = file.path[len(root) :].replace(os.sep, "/").strip("/").split("/")
        folder = "/".join(parts[:-1] if file.in_maildir else parts)
        label = (file.label or "").casefold()
        allowed = {"junk"} if label in _ALSO_JUNK else _kinds(label)
        if _kinds(folder) - allowed and format_of(file, ReadOptions()) in (MESSAGE, MAILBOX):
            passed_over[folder] = None
        elif not file.in_maildir and _kinds(name) - allowed and format_of(file, ReadOptions()) is MAILBOX:
            passed_over["/".join([*parts, name])] = None
        else:
            taken[folder] += file.in_maildir
            yield file
    if any(maildirs := +taken):
        names = (f"{_decoded(folder) or 'the inbox'} ({count:,})" for folder, count in maildirs.items())
        note(f"{root}: took {listed(names)}")
    if passed_over:
        note(f"{root}: passed over {listed(map(_decoded, passed_over))}; to use one, name it as an input")


@lru_cache
def _kinds(path: str) -> set[str]:
    """The kinds of special folder on a path, such as `.INBOX.Sent`, `Trash.sbd/Old` or `[Gmail]/Spam`."""
    names = re.split(r"[/.]", _decoded(path).casefold())
    return {str(found.lastgroup) for name in names if (found := _SPECIAL.fullmatch(name))}


def _decoded(name: str) -> str:
    """IMAP servers spell folders' names in a form of UTF-7."""
    with suppress(ValueError):
        return re.sub(r"&([\w+,]+)-", lambda run: b64decode(run[1] + "==", "+,").decode("utf-16-be"), name)
    return name
